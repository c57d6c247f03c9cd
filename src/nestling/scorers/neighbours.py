"""The fast scorers for k nearest neighbours: one ordering serves every k and both weightings.

Of rows tied at the k-th distance, the first in the fold's neutral order are taken. scikit-learn
may take others of them, but also blindly, so a trial is scored with the noise that would ship.
"""

from dataclasses import replace

import numpy as np
from numpy import float32, int32

from nestling.scorers.cache import Cache
from nestling.scorers.compiled import LANES, aligned, compiled, padded, reinterpret
from nestling.scorers.fold import Fold, NotCovered, Scores
from nestling.scorers.points import (
    MANHATTAN_DISTANCE,
    SQUARED_DISTANCE,
    lay_out,
    measure_from,
)

FAR = 0x7F800000
"""The bits of infinity. A distance's bits rank as it does, and integer loops vectorise."""
BATCH = 8
"""Test rows measured together. It divides LANES, so the last batch ends within the padding."""


def score(
    fold: Fold,
    cache: Cache,
    n_neighbors: int = 5,
    weights: str = "uniform",
    p: float = 2,
    metric: str = "minkowski",
) -> Scores:
    nearest, is_squared = _nearest(fold, cache, n_neighbors, p, metric)
    shares = np.zeros((len(nearest), fold.y_fit.max() + 1))
    _vote(nearest, int(n_neighbors), weights == "distance", is_squared, shares)
    return Scores(shares[:, 1:] if shares.shape[1] == 2 else shares, None)


def score_values(
    fold: Fold,
    cache: Cache,
    n_neighbors: int = 5,
    weights: str = "uniform",
    p: float = 2,
    metric: str = "minkowski",
) -> Scores:
    values, labelled = cache.get((fold, "labelled"), lambda: _labelled_by_rank(fold))
    nearest, is_squared = _nearest(labelled, cache, n_neighbors, p, metric)
    means = np.empty((len(nearest), 1))
    _average(nearest, int(n_neighbors), weights == "distance", is_squared, values, means)
    return Scores(means, None)


def _labelled_by_rank(fold: Fold) -> tuple[np.ndarray, Fold]:
    values, ranks = np.unique(fold.y_fit, return_inverse=True)
    return values, replace(fold, y_fit=ranks)


def _nearest(fold: Fold, cache: Cache, k: int, p: float, metric: str) -> tuple[np.ndarray, bool]:
    """The ordering, and whether its distances are squared."""
    if k > len(fold.X_fit):
        raise NotCovered
    manhattan = metric == "manhattan" or (metric == "minkowski" and p == 1)
    measure = MANHATTAN_DISTANCE if manhattan else SQUARED_DISTANCE
    depth = min(max(64, 1 << (int(k) - 1).bit_length()), len(fold.X_fit))
    nearest = cache.get((fold, "neighbours", measure, depth), lambda: _order(fold, measure, depth))
    return nearest, not manhattan


def _order(fold: Fold, measure: int, depth: int) -> np.ndarray:
    """Each test row's nearest rows, the closest first: a distance's bits above a label."""
    points, labels = lay_out(fold, fold.neutral_order), fold.y_fit[fold.neutral_order]
    width = points.test.start
    # One spare place lets the search write before it knows whether a row counts.
    nearest = np.empty((len(fold.X_test), depth + 1), np.int64)
    distances, minima = aligned(BATCH, width), aligned(min(padded(4 * depth), width)).view(int32)
    work = distances, distances.view(int32), minima, np.empty((3, width + 1), int32)
    _search(points.columns, len(labels), measure, *work, nearest)
    # The search leaves a row's position under its distance, so that ties sort by position.
    nearest[:, depth] = np.iinfo(np.int64).max
    nearest.sort(axis=1)
    _swap_in_labels(nearest, labels)
    return nearest


@compiled()
def _swap_in_labels(nearest: np.ndarray, labels: np.ndarray) -> None:
    for query in range(len(nearest)):
        for t in range(nearest.shape[1] - 1):
            position = np.uint32(nearest[query, t])
            nearest[query, t] += labels[position] - position


@compiled(inner=True)
def _measure_batch(columns: np.ndarray, first: int, measure: int, out: np.ndarray) -> None:
    """Measures from several points, a stretch at a time that stays in the processor's cache."""
    stretch = max(128, 6144 // len(columns) & -LANES)
    for start in range(0, out.shape[1], stretch):
        for row in range(len(out)):
            measure_from(columns, first + row, start, measure, out[row, start : start + stretch])


@compiled(inner=True)
def _cutoff(bits: np.ndarray, fewest: int, most: int) -> int32:
    """A value with `fewest` to `most` items at or below it. If ties forbid that, the tied one."""
    low, high = int32(FAR), int32(0)
    for t in range(len(bits)):
        low, high = min(low, bits[t]), max(high, bits[t])
    while low < high:
        middle, count = int32((low + high) >> 1), int32(0)
        for t in range(len(bits)):
            count = int32(count + (bits[t] <= middle))
        if count < fewest:
            low = int32(middle + 1)
        elif count > most:
            high = middle
        else:
            return middle
    return high


@compiled()
def _search(
    columns: np.ndarray,
    n_fit: int,
    measure: int,
    distances: np.ndarray,
    distance_bits: np.ndarray,
    minima: np.ndarray,
    found: np.ndarray,
    nearest: np.ndarray,
) -> None:
    width, n_groups = distances.shape[1], len(minima)
    depth = nearest.shape[1] - 1
    groups, members, member_bits = found[0], found[1], found[2]
    for query in range(len(nearest)):
        if query % BATCH == 0:
            _measure_batch(columns, width + query, measure, distances)
        bits = distance_bits[query % BATCH]
        for t in range(n_fit, width):
            bits[t] = FAR
        # Rows are dealt into groups. The nearest of each gives a bound that few rows are within.
        for g in range(n_groups):
            minima[g] = bits[g]
        for start in range(n_groups, width, n_groups):
            dealt = bits[start : start + n_groups]
            for g in range(len(dealt)):
                minima[g] = min(minima[g], dealt[g])
        bound = int32(_cutoff(minima[:n_fit], depth, depth + depth // 8))
        n_near = count = np.uint64(0)
        for g in range(n_groups):
            groups[n_near] = g
            n_near += np.uint64(minima[g] <= bound)
        for start in range(0, n_fit, n_groups):
            dealt = bits[start : start + n_groups]
            for g in groups[:n_near]:
                if g >= len(dealt):
                    break
                members[count] = start + g
                count += np.uint64(dealt[np.uint32(g)] <= bound)
        for t in range(count):
            member_bits[t] = bits[np.uint32(members[t])]
        radius = _cutoff(member_bits[:count], depth, depth)
        taken = np.uint64(0)
        for t in range(count):
            nearest[query, taken] = (np.int64(member_bits[t]) << 32) | members[t]
            taken += np.uint64(member_bits[t] < radius)
        for t in range(count):
            if member_bits[t] == radius and taken < depth:
                nearest[query, taken] = (np.int64(radius) << 32) | members[t]
                taken += np.uint64(1)


@compiled(inner=True)
def _weight(bits: int, closest: int, by_distance: bool, squared: bool) -> float:
    if not by_distance:
        return 1.0
    if closest == 0:
        # As in scikit-learn, exact matches take all the weight.
        return 1.0 if bits == 0 else 0.0
    distance = np.float64(reinterpret(int32(bits), float32))
    return 1 / (np.sqrt(distance) if squared else distance)


@compiled()
def _vote(
    nearest: np.ndarray, k: int, by_distance: bool, squared: bool, shares: np.ndarray
) -> None:
    for query in range(len(nearest)):
        keys, votes = nearest[query], shares[query]
        for t in range(k):
            votes[np.uint32(keys[t])] += _weight(keys[t] >> 32, keys[0] >> 32, by_distance, squared)
        total = 0.0
        for c in range(len(votes)):
            total += votes[c]
        for c in range(len(votes)):
            votes[c] /= total


@compiled()
def _average(
    nearest: np.ndarray,
    k: int,
    by_distance: bool,
    squared: bool,
    values: np.ndarray,
    means: np.ndarray,
) -> None:
    for query in range(len(nearest)):
        keys, total, mass = nearest[query], 0.0, 0.0
        for t in range(k):
            weight = _weight(keys[t] >> 32, keys[0] >> 32, by_distance, squared)
            total, mass = total + weight * values[np.uint32(keys[t])], mass + weight
        means[query, 0] = total / mass
