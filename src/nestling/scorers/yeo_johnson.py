"""Fit scikit-learn's PowerTransformer sooner. SciPy's search takes milliseconds for each column."""

import math

import numpy as np
from sklearn.preprocessing import PowerTransformer

from nestling.scorers.compiled import compiled

WIDEST = 6.0
"""A power beyond this, as for a column far from 0, needs SciPy's care against overflow."""
GOLDEN = (math.sqrt(5) - 1) / 2


def fit_powers(transformer: PowerTransformer, X: np.ndarray) -> PowerTransformer:
    """As `transformer.fit(X)`."""
    careful = transformer._yeo_johnson_optimize

    def quick(column: np.ndarray) -> float:
        known = column[~np.isnan(column)]
        power = _best_power(np.log1p(np.abs(known)), np.where(known < 0, -1.0, 1.0))
        return power if abs(power) < 0.99 * WIDEST else careful(column)

    transformer._yeo_johnson_optimize = quick
    try:
        return transformer.fit(X)
    finally:
        del transformer._yeo_johnson_optimize  # What ships is the stock class alone.


@compiled(allocates=True)
def _best_power(logs: np.ndarray, signs: np.ndarray) -> float:
    """By golden-section search, since the likelihood has one peak (Yeo and Johnson 2000).

    It is NaN if rounding has flattened the column at some power.
    """
    low, high = -WIDEST, WIDEST
    left, right = high - GOLDEN * (high - low), low + GOLDEN * (high - low)
    at_left, at_right = _likelihood(left, logs, signs), _likelihood(right, logs, signs)
    while high - low > 1e-7:
        if not math.isfinite(at_left + at_right):
            return math.nan
        if at_left > at_right:
            high, right, at_right = right, left, at_left
            left = high - GOLDEN * (high - low)
            at_left = _likelihood(left, logs, signs)
        else:
            low, left, at_left = left, right, at_right
            right = low + GOLDEN * (high - low)
            at_right = _likelihood(right, logs, signs)
    return (low + high) / 2


@compiled(allocates=True, inner=True)
def _likelihood(power: float, logs: np.ndarray, signs: np.ndarray) -> float:
    n, mean, squares, stretch = len(logs), 0.0, 0.0, 0.0
    for row in range(n):
        own = power if signs[row] > 0 else 2 - power
        value = signs[row] * (math.expm1(own * logs[row]) / own if own else logs[row])
        step = value - mean
        mean += step / (row + 1)
        squares += step * (value - mean)
        stretch += signs[row] * logs[row]
    if not squares > 1e-12 * n * mean**2:
        return math.nan
    return (power - 1) * stretch - n / 2 * math.log(squares)
