"""The fast scorers for scikit-learn's random forests: the same algorithm on binned columns.

LightGBM's forest mode is only 3 to 15 times quicker than scikit-learn, and draws rows otherwise.
Here the test rows go down each tree as it grows, and a branch that none takes is never grown.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from nestling.scorers.cache import Cache
from nestling.scorers.compiled import compiled
from nestling.scorers.fold import Fold, NotCovered, Scores

trailing_zeros: Any = numbers.trailing_zeros

N_BINS = 64
"""One bit each in a word, so that a small node visits only the bins that it fills."""
BLOCK = 25
"""Trees are grown and cached this many at a time, so that a larger forest reuses a smaller one."""
N_PARTS = 1000
"""A number is rounded to a share of its range, and counts that many parts for a second class. The
Gini impurity of those two classes is the number's variance."""


def score(
    fold: Fold,
    cache: Cache,
    n_estimators: int = 100,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    max_features: float | str | None = "sqrt",
    class_weight: str | None = None,
    random_state: int | None = None,
) -> Scores:
    binned = cache.get((fold, "bins"), lambda: _bin(fold))
    n_tried = _n_columns_tried(max_features, fold.X_fit.shape[1])
    shape = (n_tried, min_samples_leaf, min_samples_split, max_depth or 2**31)
    total = np.zeros((len(fold.X_test), max(len(binned[3]) - 1, 2)))
    for first in range(0, n_estimators, BLOCK):
        settings = (*map(int, shape), class_weight is not None, int(random_state or 0), first)
        votes = cache.get((fold, "trees", settings), partial(_grow_block, *binned, *settings))
        total += votes[: n_estimators - first].sum(axis=0)
    shares = total / n_estimators
    return Scores(shares[:, 1:] if shares.shape[1] == 2 else shares, None)


def score_values(fold: Fold, cache: Cache, max_features: Any = 1.0, **params: Any) -> Scores:
    low, span = fold.y_fit.min(), np.ptp(fold.y_fit)
    if not span:
        raise NotCovered
    shares = cache.get((fold, "shares"), lambda: replace(fold, y_fit=(fold.y_fit - low) / span))
    return Scores(low + span * score(shares, cache, max_features=max_features, **params).test, None)


def _n_columns_tried(max_features: float | str | None, n_columns: int) -> int:
    if max_features is None or isinstance(max_features, str):
        named = {"sqrt": math.sqrt(n_columns), "log2": math.log2(n_columns), None: n_columns}
        return max(1, int(named[max_features]))
    return max(
        1, int(max_features * n_columns if isinstance(max_features, float) else max_features)
    )


def _bin(fold: Fold) -> tuple[np.ndarray, ...]:
    """The bins of the fitted and test rows by column, the classes, where each starts, and parts."""
    if fold.has_gaps:
        raise NotCovered
    y, parts = fold.y_fit, np.empty(0, np.int32)
    if y.dtype.kind == "f":  # Shares of the second class.
        y, parts = np.zeros(len(y), np.int64), np.rint(N_PARTS * y).astype(np.int32)
    order = np.argsort(y, kind="stable")
    weights = 1 / np.bincount(y)[y[order]]
    fitted, test = (np.empty(X.T.shape, np.uint8) for X in (fold.X_fit, fold.X_test))
    for index, column in enumerate(fold.X_fit[order].T):
        values, value_of = np.unique(column, return_inverse=True)
        cuts = np.arange(len(values) - 1)
        if len(values) > N_BINS:
            # A rare class gets its share of the bins, and a very common value only one.
            mass = np.minimum(np.bincount(value_of, weights), weights.sum() / N_BINS).cumsum()
            reached = np.searchsorted(mass, np.arange(1, N_BINS) * mass[-1] / N_BINS)
            cuts = np.unique(np.minimum(reached, len(values) - 2))
        edges = (values[cuts] + values[cuts + 1]) / 2
        fitted[index] = np.searchsorted(edges, column)
        test[index] = np.searchsorted(edges, fold.X_test[:, index])
    return fitted, test, y[order], np.append(0, np.bincount(y).cumsum()), parts


@compiled(inner=True)
def _below(state: np.ndarray, limit: int) -> int:
    """A random whole number under `limit`, by SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@compiled(allocates=True)
def _grow_block(
    fitted: np.ndarray,
    test: np.ndarray,
    y: np.ndarray,
    class_starts: np.ndarray,
    parts: np.ndarray,
    n_tried: int,
    min_leaf: int,
    min_split: int,
    max_depth: int,
    is_balanced: bool,
    seed: int,
    first_tree: int,
) -> np.ndarray:
    """Each tree's class shares for each test row."""
    (n_columns, n_rows), n_test = fitted.shape, test.shape[1]
    n_classes = max(len(class_starts) - 1, 2)
    votes = np.zeros((BLOCK, n_test, n_classes), np.float32)
    drawn, rows = np.zeros(n_rows, np.int32), np.zeros(n_rows, np.int32)
    queries, columns = np.zeros(n_test, np.int32), np.zeros(n_columns, np.int32)
    # A bin holds each class's draws, and then its number of distinct rows.
    bins = np.zeros((N_BINS, n_classes + 1), np.int32)
    totals, left = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    stack, state = np.zeros((n_rows + 1, 5), np.int64), np.zeros(1, np.uint64)
    for tree in range(BLOCK):
        state[0] = np.uint64(seed * 1_000_003 + first_tree + tree) << np.uint64(8)
        n_drawn = _bootstrap(state, class_starts, is_balanced, drawn, rows)
        for index in range(n_test):
            queries[index] = index
        for index in range(n_columns):
            columns[index] = index
        _push(stack[0], 0, n_drawn, 0, n_test, 0)
        height = 1
        while height:
            height -= 1
            start, stop, first, last, depth = stack[height]
            node, asking = rows[start:stop], queries[first:last]
            n_draws = _count_classes(node, y, parts, drawn, totals)
            column, cut = -1, 0
            is_mixed = len(parts) > 0 or totals[y[node[0]]] < n_draws
            if is_mixed and depth < max_depth and len(node) >= max(min_split, 2 * min_leaf):
                column, cut = _best_split(
                    fitted,
                    y,
                    parts,
                    drawn,
                    node,
                    totals,
                    columns,
                    n_tried,
                    min_leaf,
                    state,
                    bins,
                    left,
                )
            if column < 0:
                for query in asking:
                    for label in range(n_classes):
                        votes[tree, query, label] = totals[label] / n_draws
                continue
            middle = start + _partition(node, fitted[column], cut)
            between = first + _partition(asking, test[column], cut)
            if between > first:
                _push(stack[height], start, middle, first, between, depth + 1)
                height += 1
            if last > between:
                _push(stack[height], middle, stop, between, last, depth + 1)
                height += 1
    return votes


@compiled(inner=True)
def _push(entry: np.ndarray, start: int, stop: int, first: int, last: int, depth: int) -> None:
    entry[0], entry[1], entry[2], entry[3], entry[4] = start, stop, first, last, depth


@compiled(inner=True)
def _bootstrap(
    state: np.ndarray,
    class_starts: np.ndarray,
    is_balanced: bool,
    drawn: np.ndarray,
    rows: np.ndarray,
) -> int:
    """As in scikit-learn, class weights are the odds of being drawn. Returns the distinct rows."""
    for row in range(len(drawn)):
        drawn[row] = 0
    for _ in range(len(drawn)):
        start, stop = 0, len(drawn)
        if is_balanced:
            label = _below(state, len(class_starts) - 1)
            start, stop = class_starts[label], class_starts[label + 1]
        drawn[start + _below(state, stop - start)] += 1
    n_distinct = 0
    for row in range(len(drawn)):
        rows[n_distinct] = row
        n_distinct += drawn[row] > 0
    return n_distinct


@compiled(inner=True)
def _count_classes(
    node: np.ndarray, y: np.ndarray, parts: np.ndarray, drawn: np.ndarray, totals: np.ndarray
) -> int:
    n_draws = 0
    for label in range(len(totals)):
        totals[label] = 0
    for row in node:
        totals[y[row]] += drawn[row]
        n_draws += drawn[row]
    if len(parts):
        n_draws *= N_PARTS
        for row in node:
            totals[1] += drawn[row] * parts[row]
        totals[0] = n_draws - totals[1]
    return n_draws


@compiled(inner=True)
def _best_split(
    fitted: np.ndarray,
    y: np.ndarray,
    parts: np.ndarray,
    drawn: np.ndarray,
    node: np.ndarray,
    totals: np.ndarray,
    columns: np.ndarray,
    n_tried: int,
    min_leaf: int,
    state: np.ndarray,
    bins: np.ndarray,
    left: np.ndarray,
) -> tuple[int, int]:
    """The column and the last bin on the left, for the least Gini impurity. -1 if there is none."""
    n_classes, best, best_column, best_cut, any_varies = len(totals), 0.0, -1, 0, False
    for tried in range(len(columns)):
        if tried >= n_tried and any_varies:
            break
        pick = tried + _below(state, len(columns) - tried)
        columns[tried], columns[pick] = columns[pick], columns[tried]
        values, filled = fitted[columns[tried]], np.uint64(0)
        for index in range(len(node)):
            row = np.uint32(node[index])
            if len(parts):
                bins[values[row], 0] += drawn[row] * (N_PARTS - parts[row])
                bins[values[row], 1] += drawn[row] * parts[row]
            else:
                bins[values[row], np.uint32(y[row])] += drawn[row]
            bins[values[row], n_classes] += 1
            filled |= np.uint64(1) << np.uint64(values[row])
        n_left = 0
        for label in range(n_classes):
            left[label] = 0
        while filled:
            here = trailing_zeros(filled)
            filled &= filled - np.uint64(1)
            n_left, bins[here, n_classes] = n_left + bins[here, n_classes], 0
            sum_left = sum_right = squares_left = squares_right = 0
            for label in range(n_classes):
                left[label], bins[here, label] = left[label] + bins[here, label], 0
                right = totals[label] - left[label]
                sum_left, squares_left = sum_left + left[label], squares_left + left[label] ** 2
                sum_right, squares_right = sum_right + right, squares_right + right * right
            any_varies |= filled != 0
            # Purity is above / below. Comparing it as a product spares a division for each bin.
            above = float(squares_left) * sum_right + float(squares_right) * sum_left
            below = float(sum_left * sum_right)
            if above > best * below and min_leaf <= n_left <= len(node) - min_leaf:
                best, best_column = above / below, columns[tried]
                best_cut = int((np.int64(here) + np.int64(trailing_zeros(filled)) - 1) // 2)
    return best_column, best_cut


@compiled(inner=True)
def _partition(members: np.ndarray, values: np.ndarray, cut: int) -> int:
    """Moves those at or below the cut to the front, and counts them."""
    n_left = 0
    for index in range(len(members)):
        member = members[index]
        members[index], members[n_left] = members[n_left], member
        n_left += values[np.uint32(member)] <= cut
    return n_left
