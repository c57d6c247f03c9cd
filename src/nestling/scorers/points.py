"""A fold laid out for vector loops, and distances between its points."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from nestling.scorers.cache import Cache
from nestling.scorers.compiled import aligned, compiled, padded
from nestling.scorers.fold import Fold, NotCovered

SQUARED_DISTANCE, MANHATTAN_DISTANCE, DOT_PRODUCT = range(3)


class Points(NamedTuple):
    """The fitted rows, then the test rows, then the real ones if they differ."""

    columns: np.ndarray
    """float32, a row for each feature and a column for each point. Padding is zero."""
    class_starts: np.ndarray
    """With rows sorted by class: where each class starts, and where the last one ends."""
    n_features: int
    test: slice
    real: np.ndarray
    """The positions of the real training rows."""

    @property
    def n_fit(self) -> int:
        return int(self.class_starts[-1])

    def class_weights(self, class_weight: str | None) -> np.ndarray:
        counts = self.class_starts[1:] - self.class_starts[:-1]
        return self.n_fit / (len(counts) * counts) if class_weight else np.ones(len(counts))


def points_of(fold: Fold, cache: Cache) -> Points:
    return cache.get((fold, "points"), lambda: lay_out(fold))


def lay_out(fold: Fold, order: np.ndarray | None = None) -> Points:
    """The fitted rows are put in `order`, or else sorted by class."""
    n_fit, n_features = fold.X_fit.shape
    n_real = len(fold.X_real)
    test = slice(padded(n_fit), padded(n_fit) + len(fold.X_test))
    width = padded(test.stop)
    class_starts = np.zeros(fold.y_fit.max() + 2, np.int64)
    np.bincount(fold.y_fit).cumsum(out=class_starts[1:])
    if order is None:
        order = fold.y_fit.astype(np.int16).argsort(kind="stable")
    parts = [(fold.X_fit, order, 0), (fold.X_test, np.arange(len(fold.X_test)), test.start)]
    # Oversamplers append their rows, so the real ones are there already.
    if fold.X_real is fold.X_fit or np.array_equal(fold.X_real, fold.X_fit[:n_real]):
        real = np.empty(n_fit, np.int64)
        real[order] = np.arange(n_fit)
    else:
        real = np.arange(width, width + n_real)
        parts.append((fold.X_real, np.arange(n_real), width))
        width += padded(n_real)
    columns = aligned(-(-n_features // 4) * 4, width)
    columns.fill(0)
    for X, rows, start in parts:
        _transpose(X, rows, start, columns)
    if not _suits_float32(fold.X_fit, columns.ravel()):
        raise NotCovered
    return Points(columns, class_starts, n_features, test, real[:n_real])


@compiled()
def _transpose(X: np.ndarray, rows: np.ndarray, start: int, columns: np.ndarray) -> None:
    # Sixteen rows at a time fill whole cache lines.
    for first in range(0, len(rows), 16):
        block = rows[first : first + 16]
        for feature in range(X.shape[1]):
            for t in range(len(block)):
                columns[feature, np.uint64(start + first + t)] = X[np.uint64(block[t]), feature]


@compiled()
def _suits_float32(X_fit: np.ndarray, values: np.ndarray) -> bool:
    """False for NaN, for huge values, and for a column whose offset would drown its spread."""
    wild = 0
    for t in range(len(values)):
        wild += not abs(values[t]) < float32(1e9)
    for feature in range(X_fit.shape[1]):
        first, spread = X_fit[0, feature], 0.0
        for row in range(len(X_fit)):
            spread = max(spread, abs(X_fit[row, feature] - first))
            if spread > abs(first) * 1e-3:
                break
        wild += 0 < spread < abs(first) * 1e-3
    return wild == 0


@compiled(inner=True)
def measure_from(
    columns: np.ndarray, point: int, start: int, measure: int, out: np.ndarray
) -> None:
    """Fills `out` with a measure between one point and those from `start` on."""
    # Four features a pass save most of the loads and stores of `out`.
    for f in range(0, len(columns), 4):
        a, b = columns[f, point], columns[f + 1, point]
        c, d = columns[f + 2, point], columns[f + 3, point]
        for j in range(len(out)):
            k = np.uint64(start + j)
            total = _add(out[j] if f else float32(0), a, columns[f, k], measure)
            total = _add(total, b, columns[f + 1, k], measure)
            total = _add(total, c, columns[f + 2, k], measure)
            out[j] = _add(total, d, columns[f + 3, k], measure)


@compiled(inner=True)
def _add(total: float32, a: float32, b: float32, measure: int) -> float32:
    if measure == SQUARED_DISTANCE:
        return total + (a - b) * (a - b)
    return total + abs(a - b) if measure == MANHATTAN_DISTANCE else total + a * b
