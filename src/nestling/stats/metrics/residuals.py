"""Metrics of a predicted number. They pool the test sets."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.scored import Scored

# These three were set by simulation.
UNSEEN = 150.0
"""Among this many patients, a skewness of 1 doubles the variance towards larger errors."""
FEWEST_FREE = 3.5
"""Skewness takes the degrees of freedom no lower than this."""
LUCK = 3.0
"""R² is uncertain by this many patients' worth at the least."""


def _shares(scored: Scored) -> np.ndarray:
    return scored.weights / scored.weights.sum()


def _errors(scored: Scored) -> np.ndarray:
    return scored.y - scored.predicted


def _mean(scored: Scored, values: np.ndarray) -> float:
    return float(scored.shared(_shares) @ values)


def _moves(scored: Scored, values: np.ndarray) -> np.ndarray:
    """Each entry's influence on the mean of `values`."""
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
    if not scored.varies_within_sets(scored.predicted):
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


def _scaled_chi_squared(
    scored: Scored, mean: float, variance: float, patients: float
) -> tuple[float, float]:
    """The ends for a mean of errors (Satterthwaite 1946).

    If a few large errors carry the mean, it has few degrees of freedom, and may well be far larger.
    Skewed errors also tell of larger ones that a small sample has missed.
    """
    if not (mean and variance):
        return mean, mean
    freedom = max(2 * mean**2 / variance, 1.0)
    centred = scored.shared(_errors) - _mean(scored, scored.shared(_errors))
    skew_squared = _mean(scored, centred**3) ** 2 / (_mean(scored, centred**2) ** 3 or 1)
    fewer = max(freedom / (1 + UNSEEN * skew_squared / patients), min(freedom, FEWEST_FREE))
    low, high = (mean * n / special.chdtri(n, p) for n, p in ((freedom, 0.025), (fewer, 0.975)))
    return float(low), float(high)


def _rmse_ends(
    scored: Scored, value: float, variance: float, patients: float
) -> tuple[float, float]:
    low, high = _scaled_chi_squared(scored, value**2, 4 * value**2 * variance, patients)
    return math.sqrt(low), math.sqrt(high)


def _r2_ends(scored: Scored, value: float, variance: float, patients: float) -> tuple[float, float]:
    # A nearly flat model has next to no variance of its own, yet another would do otherwise.
    variance += (LUCK * (1 - value) / patients) ** 2
    low, high = _scaled_chi_squared(scored, 1 - value, variance, patients)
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
    "follows_tuning": True,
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
        follows_tuning=True,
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
        follows_tuning=True,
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
