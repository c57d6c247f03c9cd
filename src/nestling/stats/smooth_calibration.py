"""The observed risk as a smooth function of the predicted one (Van Calster et al. 2016)."""

from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from nestling.predictions import Predictions
from nestling.stats.intervals import Z
from nestling.stats.metrics import Scored
from nestling.stats.regression import log_odds_of, regress

KNOTS = {3: [0.1, 0.5, 0.9], 4: [0.05, 0.35, 0.65, 0.95]}
"""Harrell's quantiles. The fourth knot needs MANY of the rarer class."""
MANY = 100
RIDGE = 1e-3
"""It only keeps the curve finite where the classes do not overlap."""


class SmoothCurve(NamedTuple):
    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


def smooth_curve(tested: Predictions, factor: float) -> SmoothCurve | None:
    """Logistic regression on a natural cubic spline of the log odds, with a pointwise 95% band.

    `tested` has two classes. None if its probabilities have too few values.
    """
    odds = log_odds_of(Scored.of(tested), 1)
    rarest = min(len(np.unique(tested.row[tested.label == label])) for label in (0, 1))
    knots = np.unique(np.quantile(odds, KNOTS[3 if rarest < MANY else 4]))
    if len(knots) < 2:
        return None
    # Entries are weighted down, so that a row which is tested again is no further patient.
    weights = tested.weights / tested.weights.sum() * len(np.unique(tested.row))
    fit = regress(_natural_spline(odds, knots), tested.label == 1, weights, odds, RIDGE)
    by_patient = np.array([np.bincount(tested.group, column) for column in fit.influence.T])
    grid = np.linspace(np.quantile(odds, 0.01), np.quantile(odds, 0.99), 120)
    basis = _natural_spline(grid, knots)
    variances = [
        (basis @ each * basis).sum(axis=1) for each in (by_patient @ by_patient.T, fit.covariance)
    ]
    centre, half = grid + basis @ fit.coefficients, Z * np.sqrt(factor * np.maximum(*variances))
    return SmoothCurve(*special.expit([grid, centre, centre - half, centre + half]))


def _natural_spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A column for each knot. Beyond the outer ones it goes on in a straight line."""
    spline = scipy.interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = x.clip(knots[0], knots[-1])
    return spline(inside) + (x - inside)[:, None] * spline(inside, 1)
