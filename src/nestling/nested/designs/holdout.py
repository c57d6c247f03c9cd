"""A share of the patients is held out, as often as `cv.repeats` says."""

from collections.abc import Iterator

import numpy as np

from nestling.data.wording import count
from nestling.nested.designs.design import Design, Splittable
from nestling.nested.designs.splits import Split, holdouts
from nestling.predictions import Predictions


class Holdout(Design):
    name = "holdout"
    split_noun = repeat_noun = "split"
    reads = ("outer", "repeats", "test_size")  # `outer` caps the size of a block of copied rows
    is_holdout = True

    def outer_splits(self, rows: Splittable, seed: list[int]) -> list[Split]:
        return holdouts(rows.strata, rows.blocks, self.cv.test_size, self.cv.repeats, seed)

    def studies(self, outer: list[Split]) -> Iterator[tuple[str, list[Split]]]:
        for split in outer:
            yield f"split {split.repeat}", [split]

    @staticmethod
    def rate_factor(tested: Predictions, n_units: int) -> float:
        """Stratified test rows have the classes' shares of the whole table, which vary less."""
        return len(np.unique(tested.row)) / n_units

    def coarser(self, n_parts: int) -> dict[str, float]:
        return {"test_size": 1 / n_parts}

    def in_words(self) -> str:
        cv = self.cv
        return f"{count(cv.repeats, 'holdout split')} with {100 * cv.test_size:.3g}% for testing"

    def in_brief(self) -> str:
        return f"{count(self.cv.repeats, 'holdout')} of {self.cv.test_size:.0%}"


class TuneOnHoldout(Holdout):
    name = "tune_on_holdout"
    tunes_on_test = True
