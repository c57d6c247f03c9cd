"""The user's own outer splits: from a column of folds, or from a scikit-learn splitter."""

import warnings
from collections.abc import Iterator

import numpy as np

from nestling.components.building import build, seed_splitter
from nestling.data.dataset import Dataset
from nestling.data.wording import count
from nestling.errors import NestlingError
from nestling.nested.designs.design import Design, Splittable
from nestling.nested.designs.splits import Split, class_sizes, purged
from nestling.predictions import Predictions
from nestling.settings import Method

MAX_SPLITS = 1000
OF_FIXED_ROWS = ("RowPairs", "PredefinedSplit")
"""These count the rows of the table as it was given, before any were left out."""


class Given(Design):
    name = "given"
    is_random = False
    reads = ()

    def outer_splits(self, rows: Splittable, seed: list[int]) -> list[Split]:
        splits, repeat, fold = [], 0, 0
        is_tested = np.zeros(len(rows.strata), bool)
        for number, pair in enumerate(self._pairs(rows, seed), 1):
            if number > MAX_SPLITS:
                raise NestlingError(f"There are more than {MAX_SPLITS:,} given splits.")
            train, test = _checked(f"Split {number} of {self._source}", rows, *pair)
            if is_tested[test].any():  # A row's second test begins the next repeat.
                is_tested[:], repeat, fold = False, repeat + 1, 0
            splits.append(Split(train, test, repeat, fold))
            is_tested[test], fold = True, fold + 1
        if not splits:
            raise NestlingError(f"No row is tested by {self._source}.")
        return splits

    def stored_splits(self, rows: Splittable, seed: list[int], tested: Predictions) -> list[Split]:
        """The training rows need not be all the others, so only the source can tell them."""
        return self.outer_splits(rows, seed)

    def coarser(self, n_parts: int) -> dict[str, float]:
        return {}

    def in_words(self) -> str:
        return f"nested validation on the splits of {self._source}"

    def in_brief(self) -> str:
        return f"the splits of {self._source}"

    def how_drawn(self, seed: int, strata: str | None) -> str:
        return f" (seed {seed})"

    def refusal(self, method: Method) -> str | None:
        if bool(self.column) == bool(self.cv.splitter):
            return "Give your splits as one of dataset.folds and cv.splitter."
        if method.permutations:
            return "Shuffled labels may leave a given fold with one class. Set permutations=0."
        return None

    @property
    def _source(self) -> str:
        if not (splitter := self.cv.splitter):
            return f"the column '{self.column}'"
        if splitter.name in OF_FIXED_ROWS and splitter.code:
            return f"the given lists of rows (hash {str(splitter.code)[:7]})"
        arguments = ", ".join(f"{name}={value}" for name, value in splitter.params.items())
        return f"{splitter.name}({arguments})"

    def _pairs(self, rows: Splittable, seed: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if not self.cv.splitter:
            folds = rows.dataset.carried["folds"]
            for fold in range(folds.max() + 1):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            return
        dataset, is_fixed = rows.dataset, self.cv.splitter.name in OF_FIXED_ROWS
        try:
            splitter = build(self.cv.splitter)
            seed_splitter(splitter, seed[0])
            groups = rows.blocks if dataset.group_ranks is None else dataset.group_ranks
            splits = splitter.split(dataset.X, rows.strata, groups)
            while True:
                with warnings.catch_warnings(action="ignore"):  # such as that groups are ignored
                    pair = next(splits, None)
                if pair is None:
                    return
                yield (_kept(dataset, pair[0]), _kept(dataset, pair[1])) if is_fixed else pair
        except Exception as error:  # a user's splitter may raise anything
            raise NestlingError(f"{self._source} fails: {error}") from error


def _kept(dataset: Dataset, given: np.ndarray) -> np.ndarray:
    """Where the given table's rows now are. Those that were left out are passed over."""
    account = dataset.account
    n_given = len(dataset.rows) + (account.n_filtered + account.n_unlabelled if account else 0)
    if len(given) and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= n_given):
        raise ValueError(f"it must give positions among the table's {n_given:,} rows")
    return np.flatnonzero(np.isin(dataset.rows, given))


def _checked(
    where: str, rows: Splittable, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    dataset, train, test = rows.dataset, np.asarray(train), np.asarray(test)
    both, size = np.concatenate([train, test]), len(rows.strata)
    if both.dtype.kind not in "iu" or both.min() < 0 or both.max() >= size:
        raise NestlingError(
            f"{where} must give positions among the {size:,} rows that are left once those with "
            "no target, or outside the filter, are gone. dataset.folds stays with its rows."
        )
    if len(np.unique(both)) < len(both):
        raise NestlingError(f"{where} has a row twice, or on both sides.")
    _refuse_crossing(where, dataset, train, test)
    train = purged(Split(train, test), rows.blocks).train
    for side, part in (("training", train), ("test", test)):
        if not len(part):
            raise NestlingError(f"{where} has no {side} row.")
        counts = class_sizes(rows.strata, part)
        if not counts.all():
            raise NestlingError(
                f"{where} has no {side} row of class '{dataset.classes[counts.argmin()]}', and "
                "both sides need every class. Use fewer, larger folds."
            )
    return np.sort(train), np.sort(test)


def _refuse_crossing(where: str, dataset: Dataset, train: np.ndarray, test: np.ndarray) -> None:
    if dataset.groups is None:
        return
    if n_crossing := len(np.intersect1d(dataset.groups[train], dataset.groups[test])):
        raise NestlingError(
            f"{where} has {count(n_crossing, 'patient')} on both sides, which inflates the result. "
            "Give each patient one fold, as StratifiedGroupKFold does or, to split by row anyway, "
            "use dataset.group=none."
        )
