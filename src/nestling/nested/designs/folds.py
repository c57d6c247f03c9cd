"""Repeated k-fold cross-validation."""

from collections.abc import Iterator

import numpy as np

from nestling.data.wording import count
from nestling.nested.designs.design import Design, Splittable, k_fold_in_words
from nestling.nested.designs.splits import Split, k_folds


class Nested(Design):
    name = "nested"

    def outer_splits(self, rows: Splittable, seed: list[int]) -> list[Split]:
        everything = np.arange(len(rows.strata))
        return k_folds(rows.strata, rows.blocks, everything, self.cv.outer, self.cv.repeats, seed)

    def in_words(self) -> str:
        return k_fold_in_words(self.cv.outer, self.cv.repeats, "nested ")

    def in_brief(self) -> str:
        return f"{self.cv.outer} folds x {count(self.cv.repeats, 'repeat')}"


class TuneOnFolds(Nested):
    name = "tune_on_folds"
    tunes_on_test = True

    @property
    def study_noun(self) -> str:
        return "repeat"

    def studies(self, outer: list[Split]) -> Iterator[tuple[str, list[Split]]]:
        for repeat in range(self.cv.repeats):
            yield f"repeat {repeat}", [split for split in outer if split.repeat == repeat]

    def in_words(self) -> str:
        return k_fold_in_words(self.cv.outer, self.cv.repeats)
