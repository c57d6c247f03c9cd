"""Whether probabilities can be taken at their word, and what acting on them is worth.

These describe a finished job. Calibration makes the first two 1 in every trial, so none is tuned.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.scored import Scored, events
from nestling.stats.regression import log_odds_of, regress


class _Slope(NamedTuple):
    value: float
    influence: np.ndarray
    variance: float


def _slope(scored: Scored) -> _Slope:
    """With more than two classes, the mean of each against the rest."""
    value, influence, variance = zip(
        *(_slope_for(scored, event) for event in events(scored.n_classes)), strict=True
    )
    size = len(value)
    return _Slope(sum(value) / size, np.mean(influence, axis=0), sum(variance) / size**2)


def _slope_for(scored: Scored, event: int) -> _Slope:
    """NaN if the classes do not overlap, or if each test set has only one probability."""
    odds, is_event = log_odds_of(scored, event), scored.y == event
    sides = [odds[side & (scored.weights > 0)] for side in (is_event, ~is_event)]
    overlaps = max(s.min(initial=np.inf) for s in sides) < min(
        s.max(initial=-np.inf) for s in sides
    )
    if not overlaps or not scored.varies_within_sets(odds):
        return _Slope(math.nan, np.zeros(len(odds)), math.nan)
    spread = odds.std()
    X = np.column_stack([np.ones(len(odds)), (odds - odds.mean()) / spread])
    fit = regress(X, is_event, scored.weights)
    return _Slope(
        float(fit.coefficients[1] / spread),
        fit.influence[:, 1] / spread,
        float(fit.covariance[1, 1] / spread**2),
    )


def _highest_slope(value: float, high: float) -> float:
    """An upper end on a log scale: calibration scales the scores, so its error is a factor."""
    return value * math.exp(min((high - value) / max(value, 0.5), 3))


def _ratios(scored: Scored) -> tuple[float, np.ndarray]:
    chosen = list(events(scored.n_classes))
    observed = scored.weights[:, None] * (scored.y[:, None] == chosen)
    expected = scored.weights[:, None] * scored.probabilities[:, chosen]
    totals = np.maximum(expected.sum(axis=0), 1e-9)
    ratios = observed.sum(axis=0) / totals
    return float(ratios.mean()), ((observed - ratios * expected) / totals).mean(axis=1)


def net_benefit(threshold: float) -> Metric:
    """Of acting from this probability up (Vickers and Elkin 2006), in events for each row."""
    harm = threshold / (1 - threshold)

    def gains(scored: Scored) -> np.ndarray:
        return (scored.probabilities[:, 1] >= threshold) * np.where(scored.y == 1, 1, -harm)

    def value(scored: Scored) -> float:
        return float(np.average(gains(scored), weights=scored.weights))

    return Metric(
        name=NET_BENEFIT,
        label=f"net benefit at a threshold of {threshold:.3g}",
        bounds=lambda n_classes: (-harm, 1.0),
        value=value,
        influence=lambda s: s.weights * (gains(s) - value(s)) / s.weights.sum(),
    )


NET_BENEFIT = "net_benefit"
SLOPE = Metric(
    name="calibration_slope",
    label="calibration slope",
    brief="Slope",
    bounds=lambda n_classes: (-math.inf, math.inf),
    value=lambda scored: scored.shared(_slope).value,
    influence=lambda scored: scored.shared(_slope).influence,
    model_variance=lambda scored: scored.shared(_slope).variance,
    highest=_highest_slope,
)
RATIO = Metric(
    name="observed_expected",
    label="observed over expected",
    brief="O/E",
    bounds=lambda n_classes: (0.0, math.inf),
    value=lambda scored: scored.shared(_ratios)[0],
    influence=lambda scored: scored.shared(_ratios)[1],
    patients=lambda n: n.behind_mean(n.expected),
)
CALIBRATION = {metric.name: metric for metric in (SLOPE, RATIO)}


def _ratio_at_horizon(scored: Scored) -> tuple[float, np.ndarray]:
    """Kaplan-Meier's risk, over the mean predicted for everyone, the censored among them."""
    weights = scored.details.weights * scored.details.is_reached
    observed, expected = scored.weights * scored.y, weights * scored.probabilities[:, 1]
    total = max(expected.sum(), 1e-9)
    return float(observed.sum() / total), (observed - observed.sum() / total * expected) / total


RATIO_AT_HORIZON = replace(
    RATIO,
    value=lambda scored: scored.shared(_ratio_at_horizon)[0],
    influence=lambda scored: scored.shared(_ratio_at_horizon)[1],
)
