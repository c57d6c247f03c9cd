"""Harrell's and Uno's C: how often, of two patients, the one at higher risk has the event first.

Like AUC, they are means over test sets.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from nestling.predictions import Predictions
from nestling.predictions.censoring import EVENT, FollowUp
from nestling.scorers.compiled import compiled
from nestling.stats.metrics.metric import Headcount, Metric
from nestling.stats.metrics.scored import Scored


def concordance(follow_up: FollowUp, risk: np.ndarray) -> float:
    """Harrell's, of any score in one set."""
    one_set = np.zeros(len(risk), np.int64)
    right, pairs = _tally(follow_up.rank, np.argsort(risk), risk, one_set, follow_up.weights)
    mass = follow_up.weights * follow_up.event
    return float(mass @ right / (mass @ pairs)) if mass @ pairs else np.nan


def _risks(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """As odds, which tell apart risks that round to 1. Their order comes first."""
    odds = scored.probabilities[:, 1] / np.maximum(scored.probabilities[:, 0], 1e-300)
    return np.argsort(odds), odds


def _against_later(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    follow_up = scored.details
    return _tally(follow_up.rank, *scored.shared(_risks), scored.fold, follow_up.weights)


def _as_earlier(follow_up: FollowUp, is_uno: bool) -> np.ndarray:
    """An entry's weight as the first of a pair. Uno's (2011) pairs end at the horizon."""
    if is_uno:
        return follow_up.weights * (follow_up.status == EVENT) / follow_up.chance_of_staying**2
    return follow_up.weights * follow_up.event


def _by_set(scored: Scored, is_uno: bool, by_pairs: bool) -> tuple[float, np.ndarray]:
    """The value, and for each test set what one of its pairs counts for."""
    mass = _as_earlier(scored.details, is_uno)
    right, pairs = (np.bincount(scored.fold, mass * each) for each in scored.shared(_against_later))
    if not pairs.any():
        return np.nan, pairs
    each = np.full(len(pairs), pairs.sum()) if by_pairs else pairs * np.count_nonzero(pairs)
    worth = np.divide(1, each, out=np.zeros(len(each)), where=pairs > 0)
    return min(float(right @ worth), 1.0), worth


def _influence(scored: Scored, is_uno: bool, by_pairs: bool) -> np.ndarray:
    follow_up, (order, odds) = scored.details, scored.shared(_risks)
    mass, (value, worth) = _as_earlier(follow_up, is_uno), _by_set(scored, is_uno, by_pairs)
    right, pairs = scored.shared(_against_later)
    backwards = follow_up.rank.max() - follow_up.rank, order[::-1].copy(), odds
    beaten, earlier = _tally(*backwards, scored.fold, mass)
    moves = mass * (right - value * pairs) + follow_up.weights * (beaten - value * earlier)
    return moves * worth[scored.fold]


@compiled(allocates=True)
def _tally(
    rank: np.ndarray, order: np.ndarray, scores: np.ndarray, fold: np.ndarray, mass: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each entry, the mass in its test set with a higher rank: that before it in `order`, with
    ties in `scores` counting half, and all of it. Each set has a Fenwick tree of its own.
    """
    n, n_folds, n_ranks = len(rank), 1, 1
    for row in range(n):
        n_folds, n_ranks = max(n_folds, fold[row] + 1), max(n_ranks, rank[row] + 1)
    size, last, place = np.zeros(n_folds + 1, np.int64), np.zeros(n_folds), np.zeros(n, np.int64)
    for row in order:
        own = fold[row]
        size[own + 1] += size[own + 1] == 0 or scores[row] != last[own]
        place[row], last[own] = size[own + 1], scores[row]
    for own in range(n_folds):
        size[own + 1] += size[own]
    # The entries of each rank, as linked lists.
    first, following = np.zeros(n_ranks, np.int64), np.zeros(n + 1, np.int64)
    for row in range(n):
        following[row + 1], first[rank[row]] = first[rank[row]], row + 1
    tree, tied, totals = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n_folds)
    right, pairs = np.zeros(n), np.zeros(n)
    for level in range(n_ranks - 1, -1, -1):
        link = first[level]
        while link:
            row, link = link - 1, following[link]
            start, at = size[fold[row]], place[row] - 1
            right[row], pairs[row] = tied[start + place[row]] / 2, totals[fold[row]]
            while at:
                right[row] += tree[start + at]
                at -= at & -at
        link = first[level]
        while link:
            row, link = link - 1, following[link]
            start, at = size[fold[row]], place[row]
            tied[start + at] += mass[row]
            totals[fold[row]] += mass[row]
            while start + at <= size[fold[row] + 1]:
                tree[start + at] += mass[row]
                at += at & -at
    return right, pairs


def _headcount(tested: Predictions, is_uno: bool) -> Headcount:
    """The patients with an event that counts."""
    has_event = _as_earlier(tested.details, is_uno) > 0
    return Headcount(*[np.array([max(len(set(tested.group[has_event])), 1.0)])] * 3)


def _metric(name: str, label: str, is_uno: bool, by_pairs: bool = False) -> Metric:
    return Metric(
        name=name,
        label=label,
        value=lambda scored: _by_set(scored, is_uno, by_pairs)[0],
        influence=partial(_influence, is_uno=is_uno, by_pairs=by_pairs),
        headcount=partial(_headcount, is_uno=is_uno),
        # A C of one half has about the variance of a proportion on twice the events.
        patients=lambda n: 2 * n.total,
    )


HARRELL = replace(
    _metric("c_index", "C index", is_uno=False),
    by_pairs=_metric("c_index", "C index", is_uno=False, by_pairs=True),
)
METRICS = (HARRELL, _metric("c_index_uno", "Uno's C", is_uno=True))
