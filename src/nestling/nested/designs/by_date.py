"""Later patients are tested by models that saw only what was known before they came."""

from collections.abc import Iterator

import numpy as np

from nestling.data.dataset import Dataset, Levels
from nestling.errors import NestlingError
from nestling.nested.designs.design import FollowsColumn, Splittable
from nestling.nested.designs.splits import Split, TooFewError, holds_all
from nestling.predictions import Predictions
from nestling.settings import Method

MOST_TESTED = 0.8
INNER_TESTED = 0.6
"""The shares of the patients in outer periods, at most, and in inner ones. The rest only train."""


class ByDate(FollowsColumn):
    name = "by_date"
    role = "date"
    part = "period"
    reads = ("outer", "repeats", "test_size")  # `outer` caps the size of a block of copied rows

    def outer_splits(self, rows: Splittable, seed: list[int]) -> list[Split]:
        """The earliest periods are passed over if too little came before them to tune on."""
        everything = np.arange(len(rows.strata))
        periods = _periods(rows, everything, self.cv.repeats, self.cv.test_size)
        while periods and not self._inner_periods(rows, periods[0].train):
            periods.pop(0)
        if not periods:
            raise NestlingError(
                f"protocol=by_date cannot cut '{self.column}' into three spans that each hold "
                "every class: one to fit on, a later one to tune on, and the last to test. Give "
                "finer dates, raise cv.test_size, or name your own test rows with dataset.folds."
            )
        return [split._replace(fold=fold) for fold, split in enumerate(periods)]

    def inner_splits(self, rows: Splittable, train: np.ndarray, seed: list[int]) -> list[Split]:
        if not (periods := self._inner_periods(rows, train)):
            raise TooFewError
        return periods

    def studies(self, outer: list[Split]) -> Iterator[tuple[str, list[Split]]]:
        for split in outer:
            yield f"period {split.fold}", [split]

    def parts(self, dataset: Dataset, rows: np.ndarray, fold: np.ndarray) -> Levels:
        """Each is named by when its patients first came."""
        dates, labels = dataset.carried["date"], dataset.carried_labels["date"]
        if dataset.groups is not None:
            dates = _first(dates, dataset.groups)[dataset.groups]
        dates = dates[rows]
        spans = (dates[fold == each] for each in range(fold.max() + 1))
        ends = (dict.fromkeys([labels[span.min()], labels[span.max()]]) for span in spans)
        return Levels(fold, tuple(map(" to ".join, ends)))

    @staticmethod
    def rate_factor(tested: Predictions, n_units: int) -> float:
        """Time is not stratified, so the rate that a model learned varies like the tested one."""
        return 2.0

    def refusal(self, method: Method) -> str | None:
        if self.cv.repeats * self.cv.test_size > MOST_TESTED + 1e-9:
            return (
                "protocol=by_date tests cv.repeats periods, each with cv.test_size of the "
                f"patients. Together they may hold {MOST_TESTED:.0%} at most."
            )
        if self.cv.inner_repeats not in ("auto", 1):
            return "Time gives only one set of inner folds. Leave out cv.inner_repeats."
        return super().refusal(method)

    def tuning_in_words(self, rows: Splittable) -> str:
        return "forward validation in time"

    def in_words(self) -> str:
        return f"testing later patients on models of earlier ones, by “{self.column}”"

    def in_brief(self) -> str:
        return (
            f"later patients by '{self.column}' (cv.repeats={self.cv.repeats}, "
            f"cv.test_size={self.cv.test_size:g})"
        )

    def _inner_periods(self, rows: Splittable, train: np.ndarray) -> list[Split]:
        return _periods(rows, train, self.cv.inner, INNER_TESTED / self.cv.inner)


def _first(dates: np.ndarray, patients: np.ndarray) -> np.ndarray:
    first = np.full(patients.max() + 1, dates.max())
    np.minimum.at(first, patients, dates)
    return first


def _periods(rows: Splittable, among: np.ndarray, n_periods: int, share: float) -> list[Split]:
    """Up to `n_periods` at the end, each with about that share of the patients.

    A patient belongs to the period of their first row. A period that lacks a class joins its
    neighbour. Training stops where the period starts, so an earlier patient's later visits are out.
    """
    dates, blocks = rows.dataset.carried["date"][among], rows.blocks[among]
    first = _first(dates, blocks)
    arrivals, counts = np.unique(first[np.unique(blocks)], return_counts=True)
    if len(arrivals) < 2:
        return []
    # One date is never divided, so each start is the date that comes nearest to its share.
    from_here = 1 - counts.cumsum()[:-1] / counts.sum()
    wanted = share * np.arange(1, n_periods + 1)
    starts = np.unique(arrivals[1:][np.abs(from_here - wanted[:, None]).argmin(axis=1)])
    periods: list[Split] = []
    end = dates.max() + 1
    for start in starts[::-1]:
        split = Split(among[dates < start], among[(first[blocks] >= start) & (first[blocks] < end)])
        if holds_all(rows.strata, split.train) and holds_all(rows.strata, split.test):
            periods.insert(0, split)
            end = start
    return [split._replace(fold=fold) for fold, split in enumerate(periods)]
