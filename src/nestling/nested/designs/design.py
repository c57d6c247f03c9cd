"""What a way of splitting the rows must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from nestling.data.dataset import Dataset, Levels
from nestling.nested.designs.splits import Split, k_folds
from nestling.predictions import Predictions
from nestling.settings import CrossValidation, Method


class Splittable(NamedTuple):
    dataset: Dataset
    strata: np.ndarray
    blocks: np.ndarray
    """The rows that share a number stay on one side of every split."""


def k_fold_in_words(k: int, repeats: int, kind: str = "") -> str:
    once = f"{kind}{k}-fold cross-validation"
    return f"{repeats} repeats of {once}" if repeats > 1 else once


@dataclass(frozen=True)
class Design(ABC):
    cv: CrossValidation
    column: str | None = None
    """The column that the splits follow, if any does."""

    name: ClassVar[str]
    """Its value of `protocol`."""
    role: ClassVar[str] = "folds"
    """The `dataset.` setting that names its column."""
    tunes_on_test: ClassVar[bool] = False
    """If so, its jobs are optimistic."""
    split_noun: ClassVar[str] = "outer fold"
    repeat_noun: ClassVar[str] = "repeat"
    reads: ClassVar[tuple[str, ...]] = ("outer", "repeats")
    """The `cv` settings of the outer splits that it follows."""
    is_random: ClassVar[bool] = True
    """Whether its test sets differ only by chance."""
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

    def inner_splits(self, rows: Splittable, train: np.ndarray, seed: list[int]) -> list[Split]:
        """The folds that a study tunes on. Raises TooFewError too."""
        repeats = self.cv.inner_repeats_for(len(rows.strata))
        return k_folds(rows.strata, rows.blocks, train, self.cv.inner, repeats, seed)

    def tuning_in_words(self, rows: Splittable) -> str:
        return k_fold_in_words(self.cv.inner, self.cv.inner_repeats_for(len(rows.strata)))

    @property
    def study_noun(self) -> str:
        """What each search of a job, but the last, belongs to."""
        return self.split_noun

    def how_drawn(self, seed: int, strata: str | None) -> str:
        """The end of the methods' sentence on the splits."""
        return f", stratified by {strata} (seed {seed})" if strata else f" (seed {seed})"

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
            if (patients := rows.dataset.groups) is not None:  # One row may stand for them all.
                is_test = np.isin(patients, patients[is_test])
            train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
            outer.append(Split(train, test, int(entries.repeat[0]), int(entries.fold[0])))
        return outer

    @staticmethod
    def variance_factor(tested: Predictions, n_units: int) -> float:
        """Tested rows also train each other's models, which can double the variance."""
        return 1 + len(np.unique(tested.row)) / n_units

    @staticmethod
    def rate_factor(tested: Predictions, n_units: int) -> float:
        """Multiplies the variance that comes from how common the tested classes are."""
        return 1.0

    def coarser(self, n_parts: int) -> dict[str, float]:
        """The `cv` settings that would make only this many outer parts."""
        return {"outer": n_parts}

    def refusal(self, method: Method) -> str | None:
        """Why it cannot run with these other settings."""
        if method.dataset.folds or self.cv.splitter:
            return f"protocol={self.name} draws its own splits. Leave it out to use yours."
        return None


class FollowsColumn(Design):
    """Its test sets are real parts of the cohort, so each gets estimates of its own."""

    is_random = False
    part: ClassVar[Literal["site", "period"]]

    @abstractmethod
    def parts(self, dataset: Dataset, rows: np.ndarray, fold: np.ndarray) -> Levels:
        """The named test set of each prediction, given its row in the dataset and its fold."""

    def how_drawn(self, seed: int, strata: str | None) -> str:
        return f" (seed {seed})"

    def stored_splits(self, rows: Splittable, seed: list[int], tested: Predictions) -> list[Split]:
        return self.outer_splits(rows, seed)

    def coarser(self, n_parts: int) -> dict[str, float]:
        return {}

    def refusal(self, method: Method) -> str | None:
        if self.column is None:
            return f"protocol={self.name} needs dataset.{self.role}, the column of {self.role}s."
        if method.permutations:
            return f"Shuffled labels would not keep each {self.part}'s rate. Set permutations=0."
        return super().refusal(method)
