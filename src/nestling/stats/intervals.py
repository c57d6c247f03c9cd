"""95% intervals for the performance of the model that would be registered.

Each is a score interval, like Wilson's for a proportion, on a variance taken over whole patients.
docs/intervals.md gives the reasons and the measured coverage.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from nestling.predictions import Predictions
from nestling.results import Estimate, StudySummary
from nestling.stats.metrics import METRICS, Metric, Scored
from nestling.stats.metrics.metric import Headcount

Z = 1.959963984540054
# These four were set by simulation.
CROSSING = 0.6
"""How much of the worst case, which paired tests allow for, shared training rows usually add."""
FEW = 4.0
"""A model of this many patients in the rarest class has twice the variance again."""
UNFORESEEN, DOUBT = 0.5, 0.3
"""The shares of a threshold's variance that its inner folds miss, and of its squared shift that
may be wrong."""


def estimates(
    outer: Predictions,
    factor: float,
    studies: Sequence[StudySummary] = (),
    metrics: Iterable[Metric] = METRICS.values(),
    rate_factor: float = 1.0,
) -> dict[str, Estimate]:
    """Each metric that has a value and an influence.

    The factors are a design's, and are 1 for a fixed model. With the job's `studies`, the final one
    last, the intervals allow for the final model's own threshold. Without them they describe the
    outer models on average.
    """
    scored = Scored.of(outer)
    headcount, split = _headcount(outer, scored.matrix), scored.fold
    visit = np.unique(outer.group * (split.max() + 1) + split, return_inverse=True)[1]
    found, last = {}, {}
    for metric in metrics:
        if metric.influence is None:
            continue
        if math.isnan(value := metric.value(scored)):
            continue
        behind = metric.headcount(outer) if metric.headcount else headcount
        scarcity = 1 + FEW / max(behind.actual.min(), FEW) if factor > 1 else 1.0
        moves, patients = metric.influence(scored), metric.patients(behind)
        variance = _variance(metric, moves, outer, scored, factor, rate_factor) * scarcity
        floor, ceiling = metric.bounds(scored.n_classes)
        if metric.ends:
            low, high = metric.ends(scored, value, variance, patients)
        else:
            low, high = _ends(value, variance, patients, floor, ceiling)
        if metric.unflattered:
            unflattered = metric.unflattered(scored, value)
            low = min(low, _ends(unflattered, variance, patients, floor, ceiling)[0])
        if metric.highest and factor > 1:
            high = max(high, metric.highest(value, high))
        if metric.uses_threshold or metric.follows_tuning:
            shift = _final_shift(metric.name, studies)
            centre = value + shift
            reach = Z * math.sqrt(UNFORESEEN * _wander(moves, split, visit) + DOUBT * shift**2)
            low = min(low, centre - math.hypot(value - low, reach))
            high = max(high, centre + math.hypot(high - value, reach))
        if metric.lowest_from and studies and scored.n_classes == 2:
            last[metric.name] = metric.lowest_from
        low, high = min(max(low, floor), value), max(min(high, ceiling), value)
        found[metric.name] = Estimate(value, low, high)
    for name, lowest_from in last.items():
        found[name] = found[name]._replace(low=min(found[name].low, lowest_from(found)))
    return found


def patients_by_class(outer: Predictions) -> np.ndarray:
    """The patients who hold each class. Unequal shares of its rows count for fewer (Kish 1965)."""
    rows = [
        np.bincount(outer.group, outer.weights * (outer.strata == label))
        for label in range(outer.n_strata)
    ]
    return np.array([each.sum() ** 2 / ((each**2).sum() or 1) for each in rows])


def proportion(value: float, variance: float, patients: float) -> Estimate:
    """Wilson's interval, on the number of independent patients that would give this variance.

    One imagined patient is added to both sides of that ratio. So with no spread to go by, as at 0
    or 1, the number falls back on `patients`.
    """
    size = (value * (1 - value) + 1 / patients) / (variance + 1 / patients**2)
    pull = Z**2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0), value), max(min(centre + half, 1), value))


def _variance(
    metric: Metric,
    moves: np.ndarray,
    outer: Predictions,
    scored: Scored,
    factor: float,
    rate_factor: float,
) -> float:
    """One part comes from how common the classes happen to be, and the rest from within them."""
    crossed = 1 + CROSSING * (factor - 1)
    if metric.model_variance:
        times_tested = outer.weights.sum() / len(np.unique(outer.row))
        least = metric.model_variance(scored) * times_tested
        return crossed * max(_sum_of_squares(moves, outer.group), least)
    if factor == 1:
        return _sum_of_squares(moves, outer.group)
    strata = outer.strata.clip(0)
    means = np.bincount(strata, moves) / np.maximum(np.bincount(strata, outer.weights), 1e-12)
    of_rate = means[strata] * outer.weights
    within = _sum_of_squares(moves - of_rate, outer.group)
    return crossed * within + rate_factor * _sum_of_squares(of_rate, outer.group)


def _ends(
    value: float, variance: float, patients: float, floor: float, ceiling: float
) -> tuple[float, float]:
    """A score interval on the metric's own range."""
    if floor == -math.inf:
        return value - Z * math.sqrt(variance), value + Z * math.sqrt(variance)
    if ceiling == math.inf:
        # With no upper bound, the variance is taken to grow with the mean.
        pull = Z**2 * (variance + 1 / patients**2) / (value + 1 / patients)
        high = value + pull / 2 + math.sqrt(pull * value + pull**2 / 4)
        return value**2 / high, high
    span = ceiling - floor
    share = proportion(min(max((value - floor) / span, 0), 1), variance / span**2, patients)
    return floor + span * share.low, floor + span * share.high


def _headcount(outer: Predictions, matrix: np.ndarray) -> Headcount:
    actual = patients_by_class(outer)
    total = actual.sum()
    if not matrix.any():
        return Headcount(*[np.maximum(actual, 0.5)] * 3)
    # Half a patient keeps the interval finite for a class that is never predicted.
    called = np.clip(total * matrix.sum(axis=0) / matrix.sum(), 0.5, total - 0.5)
    return Headcount(actual, called, np.maximum(total * outer.probabilities.mean(axis=0), 1e-9))


def _final_shift(metric: str, studies: Sequence[StudySummary]) -> float:
    """How far the final model lies from the outer ones. The inner folds' optimism cancels."""
    if not studies or metric not in studies[0].inner:
        return 0.0
    *outer, final = (study.inner[metric] for study in studies)
    return final - sum(outer) / len(outer)


def _wander(moves: np.ndarray, split: np.ndarray, visit: np.ndarray) -> float:
    """The variance between the outer models, beyond what their test patients explain."""
    n_splits = split.max() + 1
    between = n_splits**2 * _sum_of_squares(moves, split) / max(n_splits - 1, 1)
    return max(between - n_splits * _sum_of_squares(moves, visit), 0.0)


def _sum_of_squares(moves: np.ndarray, unit: np.ndarray) -> float:
    totals = np.bincount(unit, moves)
    return float(totals @ totals)
