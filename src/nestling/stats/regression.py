"""Logistic regression of the outcome on a few columns made from predictions."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nestling.stats.metrics.scored import Scored

EXTREME = 1e-12


class Regression(NamedTuple):
    coefficients: np.ndarray
    influence: np.ndarray
    """Entries by coefficients: see `Metric.influence`."""
    covariance: np.ndarray
    """The model's own, which takes every entry to be another patient."""


def regress(
    X: np.ndarray,
    is_event: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray | float = 0.0,
    ridge: np.ndarray | float = 0.0,
) -> Regression:
    """By Newton's method. Without a `ridge`, the classes must overlap."""
    penalty = ridge * np.eye(X.shape[1])

    def loss(point: np.ndarray) -> float:
        logits = X @ point + offset
        return weights @ (np.logaddexp(0, logits) - is_event * logits) + point @ penalty @ point / 2

    point = np.zeros(X.shape[1])
    for _ in range(100):
        fitted = special.expit(X @ point + offset)
        inverse = np.linalg.pinv(X.T * (weights * fitted * (1 - fitted)) @ X + penalty)
        residuals = weights * (is_event - fitted)
        step = inverse @ (X.T @ residuals - penalty @ point)
        if np.abs(X @ step).max() < 1e-11:
            break
        before = loss(point)
        while loss(point + step) > before * (1 + 1e-12):
            step /= 2
        point = point + step
    return Regression(point, residuals[:, None] * (X @ inverse), inverse)


def log_odds_of(scored: Scored, event: int) -> np.ndarray:
    return special.logit(scored.probabilities[:, event].clip(EXTREME, 1 - EXTREME))
