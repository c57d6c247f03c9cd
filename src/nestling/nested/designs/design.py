"""What a way of splitting the rows must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.designs.splits import Split
from nestling.results import Predictions
from nestling.settings import CrossValidation, Method


class Splittable(NamedTuple):
    dataset: Dataset
    strata: np.ndarray
    blocks: np.ndarray
    """The rows that share a number stay on one side of every split."""


@dataclass(frozen=True)
class Design(ABC):
    cv: CrossValidation
    column: str | None = None
    """The column that the splits follow, if any does."""

    name: ClassVar[str]
    """Its value of `protocol`."""
    tunes_on_test: ClassVar[bool] = False
    """If so, its jobs are optimistic."""
    split_noun: ClassVar[str] = "outer fold"
    repeat_noun: ClassVar[str] = "repeat"
    reads: ClassVar[tuple[str, ...]] = ("outer", "repeats")
    """The `cv` settings of the outer splits that it follows."""
    is_holdout: ClassVar[bool] = False
    """Each test set is a draw of its own, so their spread is worth showing."""

    @abstractmethod
    def outer_splits(self, rows: Splittable, seed: list[int]) -> list[Split]:
        """Raises TooFewError if some stratum cannot be in every part."""

    @abstractmethod
    def in_words(self) -> str:
        """As it follows "estimated by"."""

    @abstractmethod
    def in_brief(self) -> str:
        """For the title of a table."""

    @property
    def study_noun(self) -> str:
        """What each search of a job, but the last, belongs to."""
        return self.split_noun

    def how_drawn(self, seed: int) -> str:
        """The end of the methods' sentence on the splits."""
        return f", stratified by class (seed {seed})"

    def studies(self, outer: list[Split]) -> Iterator[tuple[str, list[Split]]]:
        """The name of each search, and the splits on which its best point is tested."""
        for split in outer:
            yield f"repeat {split.repeat} fold {split.fold}", [split]

    def stored_splits(self, rows: Splittable, seed: list[int], tested: Predictions) -> list[Split]:
        """A finished job's, from the rows that it tested: releases may draw them differently."""
        outer, numbers = [], tested.split
        for number in np.unique(numbers):
            entries = tested.take(numbers == number)
            is_test = np.isin(rows.dataset.rows, entries.row)
            train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
            outer.append(Split(train, test, int(entries.repeat[0]), int(entries.fold[0])))
        return outer

    @staticmethod
    def variance_factor(tested: Predictions, n_rows: int) -> float:
        """Tested rows also train each other's models, which can double the variance."""
        return 1 + len(np.unique(tested.row)) / n_rows

    def coarser(self, n_parts: int) -> dict[str, float]:
        """The `cv` settings that would make only this many outer parts."""
        return {"outer": n_parts}

    def refusal(self, method: Method) -> str | None:
        """Why it cannot run with these other settings."""
        if self.column or self.cv.splitter:
            return f"protocol={self.name} draws its own splits. Leave it out to use yours."
        return None
