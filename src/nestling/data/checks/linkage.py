"""Find a patient id from the data alone.

Rows with one value of a measurement are alike, and so are rows with neighbouring values. Only an
id makes its own rows alike while those of the next value are strangers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nestling.data.cells.column import Column
from nestling.data.checks.follow_up import is_named_as_time
from nestling.data.checks.identifiers import are_many, is_coded, is_whole
from nestling.data.checks.kinds import holds_dates, means_numbers

MAX_WITNESSES = 40
MAX_PAIRS = 2000
PAIRS_A_VALUE = 4
"""The most pairs of rows from one value, so that a common one, such as 0, cannot dominate."""
MIN_PAIRS = 10
Z_FROM_CHANCE = 4.4
Z_FROM_NEIGHBOURS = 3.0


class Witnesses:
    """The outcome and some features, which say how unlike two rows are: 1 for strangers."""

    def __init__(self, columns: Sequence[Column], y: np.ndarray) -> None:
        self.columns: list[Column | None] = [None]
        values, is_category = [y.astype(float)], [True]
        step = len(columns) // MAX_WITNESSES + 1
        for column in columns[::step]:
            has_words = bool(column.words.any())
            known = (
                np.where(column.codes < 0, np.nan, column.codes) if has_words else column.numbers
            )
            shares = pd.Series(known).value_counts(normalize=True)
            # Nearly everyone agrees on a rare flag, and nobody on free text.
            if 0 < shares.max() < 0.95 and not (has_words and len(shares) > len(y) / 2):
                self.columns.append(column)
                is_category.append(has_words or len(shares) == 2)
                values.append(known if is_category[-1] else pd.Series(known).rank(pct=True))
        self._values, self._is_category = np.column_stack(values), np.array(is_category)
        strangers = np.random.default_rng(0).integers(len(y), size=(2, 5000))
        chance = np.ma.masked_invalid(self._distances(*strangers))
        self._scale = np.maximum(chance.mean(axis=0).filled(1), 1e-9)
        self.variance = np.maximum(chance.var(axis=0).filled(1) / self._scale**2, 1e-3)

    def unlikeness(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A row for each pair, and a column for each witness. A gap says nothing."""
        return np.nan_to_num(self._distances(first, second) / self._scale, nan=1.0)

    def _distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        differences = np.abs(self._values[first] - self._values[second])
        return np.where(self._is_category, np.sign(differences), differences**2)


class Pairs(NamedTuple):
    same: tuple[np.ndarray, np.ndarray]
    """Rows that have one value."""
    neighbours: tuple[np.ndarray, np.ndarray]
    """Rows whose values come next to each other."""
    n_values: int


def likeliest_id(
    candidates: Sequence[Column], features: Sequence[Column], y: np.ndarray, units: np.ndarray
) -> Column | None:
    """The candidate that most evidently links rows of different `units`, if any does.

    A unit is a set of rows that will share a fold anyway.
    """
    found, witnesses = [], None
    shuffled = np.random.default_rng(0).permutation(len(y))
    for position, column in enumerate(candidates):
        if pairs := _pairs(column, units, shuffled):
            witnesses = witnesses or Witnesses(features, y)
            if likeness := _likeness(column, pairs, witnesses, len(y)):
                # A patient's height links their rows too, but also some strangers'.
                found.append((round(likeness, 1), pairs.n_values, -position))
    return candidates[-max(found)[2]] if found else None


def _pairs(column: Column, units: np.ndarray, shuffled: np.ndarray) -> Pairs | None:
    if column.gaps.mean() > 0.02:
        return None
    if not column.words.any():
        if not is_whole(column) or is_named_as_time(column.name):
            return None
        values = column.numbers
    elif holds_dates(column) or (means_numbers(column) and not is_coded(column)):
        return None
    else:
        values = np.argsort(np.argsort(column.labels))[column.codes]
    rows = shuffled[~column.gaps[shuffled]]
    if not MIN_PAIRS <= len(pd.unique(values[rows])) <= len(rows) - MIN_PAIRS:
        return None
    if units.max() + 1 < len(units):
        value_and_unit = pd.factorize(values[rows])[0] * len(units) + units[rows]
        rows = rows[np.sort(np.unique(value_and_unit, return_index=True)[1])]
    rows = rows[np.argsort(values[rows], kind="stable")]
    is_new = np.diff(values[rows], prepend=-np.inf) > 0
    place = np.arange(len(rows)) - np.flatnonzero(is_new)[is_new.cumsum() - 1]
    same = _thinned(np.flatnonzero(~is_new & (place <= PAIRS_A_VALUE)))
    # Only beside values that repeat: where values are sparse, any neighbours are far apart.
    starts = np.flatnonzero(is_new)
    sizes = np.diff(starts, append=len(rows))
    neighbours = _thinned(starts[1:][(sizes[1:] > 1) | (sizes[:-1] > 1)])
    if len(same) < MIN_PAIRS or place.max() > len(rows) / 4:
        return None
    return Pairs(
        (rows[same - 1], rows[same]), (rows[neighbours - 1], rows[neighbours]), int(is_new.sum())
    )


def _thinned(positions: np.ndarray) -> np.ndarray:
    return positions[:: len(positions) // MAX_PAIRS + 1]


def _likeness(column: Column, pairs: Pairs, witnesses: Witnesses, n_rows: int) -> float:
    """How alike the rows of one value are, or 0 unless that marks the column as an id."""
    others = np.array([each is not column for each in witnesses.columns])
    same = witnesses.unlikeness(*pairs.same)[:, others]
    beyond_chance = (1 - same.mean(axis=0)) * np.sqrt(len(same) / witnesses.variance[others])
    if beyond_chance.max() < 2.5:
        return 0.0
    near = witnesses.unlikeness(*pairs.neighbours)[:, others]
    # Many features that each agree a little count as one more witness.
    same, near = (np.column_stack([each, each.mean(axis=1)]) for each in (same, near))
    within, between = same.mean(axis=0), near.mean(axis=0)
    pooled = (1 - within[-1]) * np.sqrt(len(same) / max(same[:, -1].var(), near[:, -1].var(), 1e-9))
    error = np.sqrt(same.var(axis=0) / len(same) + near.var(axis=0) / len(near))
    least_gain = np.append(np.full(len(within) - 1, 0.4), 0.2)
    agrees = (
        (np.append(beyond_chance, pooled - 1) >= Z_FROM_CHANCE)
        & (np.minimum(between, 1) - within >= least_gain)
        & (between - within >= Z_FROM_NEIGHBOURS * error)
        & (between >= 0.6)
    )
    is_fixed = agrees[:-1] & (within[:-1] <= 0.1)
    if (column.words.any() and not is_coded(column)) or not are_many(pairs.n_values, n_rows):
        # A diagnosis, or a hospital, also settles a few things about its rows.
        is_id = is_fixed[0] or is_fixed.sum() >= 3
    elif ((between < 0.6) & (1 - between > 4 * near.std(axis=0) / np.sqrt(len(near)))).any():
        # It varies smoothly with something, which an id does only through when it was given out.
        is_id = is_fixed.any() or agrees[-1]
    else:
        is_id = agrees.any()
    return float(1 - within[-1]) if is_id else 0.0
