"""Metrics of a predicted number. They pool the test sets."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.scored import Scored


def _shares(scored: Scored) -> np.ndarray:
    return scored.weights / scored.weights.sum()


def _errors(scored: Scored) -> np.ndarray:
    return scored.y - scored.predicted


def _mean(scored: Scored, values: np.ndarray) -> float:
    return float(scored.shared(_shares) @ values)


def _moves(scored: Scored, values: np.ndarray) -> np.ndarray:
    """The influences on a mean."""
    return scored.shared(_shares) * (values - _mean(scored, values))


def _squares(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """Of the errors, and of the outcome about its mean."""
    return scored.shared(_errors) ** 2, (scored.y - _mean(scored, scored.y)) ** 2


def _r2(scored: Scored) -> float:
    """As in scikit-learn, it is 0 if the outcome does not vary."""
    left, total = (_mean(scored, each) for each in scored.shared(_squares))
    return 1 - left / total if scored.y.min() < scored.y.max() else 0.0


def _r2_influence(scored: Scored) -> np.ndarray:
    left, total = scored.shared(_squares)
    return -_moves(scored, left - (1 - _r2(scored)) * total) / (_mean(scored, total) or 1)


def _rmse(scored: Scored) -> float:
    return math.sqrt(_mean(scored, scored.shared(_squares)[0]))


def _line(scored: Scored) -> tuple[float, np.ndarray]:
    """The slope of the outcome on the predictions. NaN if each test set has only one of those."""
    one_each = np.empty(scored.fold.max() + 1)
    one_each[scored.fold] = scored.predicted
    if (one_each[scored.fold] == scored.predicted).all():
        return math.nan, np.zeros(len(scored.y))
    x, y = (each - _mean(scored, each) for each in (scored.predicted, scored.y))
    spread = _mean(scored, x * x)
    slope = _mean(scored, x * y) / spread
    return slope, _moves(scored, x * (y - slope * x)) / spread


def _is_covered(scored: Scored) -> np.ndarray:
    low, high = scored.details.T
    # An end is some other patient's error away, so outcomes on a coarse scale do fall right on it.
    slack = 1e-9 * (high - low)
    return 1.0 * ((low - slack <= scored.y) & (scored.y <= high + slack))


def _scaled_chi_squared(mean: float, variance: float) -> tuple[float, float]:
    """The ends for a mean of squares (Satterthwaite 1946).

    If a few large errors carry the mean, it has few degrees of freedom, and may well be far larger.
    """
    if not (mean and variance):
        return mean, mean
    freedom = max(2 * mean**2 / variance, 1.0)
    low, high = mean * freedom / special.chdtri(freedom, [0.025, 0.975])
    return float(low), float(high)


def _rmse_ends(value: float, variance: float) -> tuple[float, float]:
    low, high = _scaled_chi_squared(value**2, 4 * value**2 * variance)
    return math.sqrt(low), math.sqrt(high)


def _r2_ends(value: float, variance: float) -> tuple[float, float]:
    low, high = _scaled_chi_squared(1 - value, variance)
    return 1 - high, 1 - low


def _mean_of(values: Callable[[Scored], np.ndarray], **facts: Any) -> Metric:
    return Metric(
        value=lambda scored: _mean(scored, values(scored)),
        influence=lambda scored: _moves(scored, values(scored)),
        **facts,
    )


_ERROR: dict[str, Any] = {
    "lower_is_better": True,
    "has_unit": True,
    "bounds": lambda n_classes: (0.0, math.inf),
}
METRICS = (
    Metric(
        name="r2",
        label="R²",
        bounds=lambda n_classes: (-math.inf, 1.0),
        value=_r2,
        influence=_r2_influence,
        ends=_r2_ends,
    ),
    Metric(
        name="rmse",
        label="root mean squared error",
        brief="RMSE",
        value=_rmse,
        influence=lambda s: _moves(s, s.shared(_squares)[0]) / (2 * _rmse(s) or 1),
        ends=_rmse_ends,
        **_ERROR,
    ),
    _mean_of(
        lambda scored: np.abs(scored.shared(_errors)),
        name="mae",
        label="mean absolute error",
        brief="MAE",
        ends=_scaled_chi_squared,
        **_ERROR,
    ),
)
DESCRIPTIVE = (
    Metric(
        name="calibration_slope",
        label="calibration slope",
        brief="Slope",
        bounds=lambda n_classes: (-math.inf, math.inf),
        value=lambda scored: scored.shared(_line)[0],
        influence=lambda scored: scored.shared(_line)[1],
    ),
    _mean_of(
        lambda scored: scored.shared(_errors),
        name="mean_error",
        label="mean of observed minus predicted",
        brief="Mean error",
        has_unit=True,
        bounds=lambda n_classes: (-math.inf, math.inf),
    ),
    _mean_of(
        _is_covered, name="coverage", label="coverage of the prediction intervals", brief="Coverage"
    ),
)
