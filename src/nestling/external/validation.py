"""A fixed model on an outside cohort: its metrics and its calibration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from nestling.data.blocks import blocks
from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.predictor.fitted import Fitted
from nestling.results import Estimate, Predictions
from nestling.stats.intervals import Z, estimates, proportion

BLOCK_FOLDS = 5
"""Copies of a row count as one patient, up to a fold's worth, as in training."""


class Calibration(NamedTuple):
    """Of one class's probability against the rest."""

    observed: int
    expected: float
    ratio: Estimate
    """Observed over expected. Ideally 1."""
    intercept: Estimate
    """The shift in log odds that would make the totals agree. Ideally 0."""
    slope: Estimate | None
    """Ideally 1. Below that, probabilities are too extreme. None if the classes separate."""


@dataclass(frozen=True)
class Validation:
    estimates: dict[str, Estimate]
    calibration: dict[str, Calibration]
    """For the event or, with more than two classes, for each against the rest."""


def validate(model: Fitted, coded: np.ndarray, cohort: Dataset) -> Validation:
    """`coded` is the cohort as the pipeline takes it. Its classes are in the model's order."""
    counts = np.bincount(cohort.y, minlength=len(cohort.classes))
    if not counts.all():
        raise NestlingError(
            f"The cohort has no row of class '{cohort.classes[counts.argmin()]}', and validation "
            "needs every class. Check dataset.filter, or use nestling predict."
        )
    zeros, patients = np.zeros_like(cohort.y), blocks(cohort, BLOCK_FOLDS)
    predicted, probabilities = model.predict_coded(coded)
    scored = Predictions(cohort.rows, zeros, zeros, patients, cohort.y, predicted, probabilities)
    events = range(len(counts)) if len(counts) > 2 else [1]
    return Validation(
        estimates(scored, factor=1.0),
        {cohort.classes[event]: calibration(scored.against_rest(event)) for event in events},
    )


def calibration(scored: Predictions) -> Calibration:
    y, chance = scored.label, np.clip(scored.probabilities[:, 1], 1e-12, 1 - 1e-12)
    log_odds, ones = special.logit(chance), np.ones((len(y), 1))
    rows = np.bincount(scored.group)
    variance = (np.bincount(scored.group, y - y.mean()) ** 2).sum() / len(y) ** 2
    share = proportion(y.mean(), variance, len(y) ** 2 / float(rows @ rows))
    overlap = (
        log_odds[y == 1].min() < log_odds[y == 0].max()
        and log_odds[y == 0].min() < log_odds[y == 1].max()
    )
    return Calibration(
        int(y.sum()),
        float(chance.sum()),
        Estimate(*(float(each / chance.mean()) for each in share)),
        _last_coefficient(ones, log_odds, scored),
        _last_coefficient(np.column_stack([ones, log_odds]), 0.0, scored) if overlap else None,
    )


def _last_coefficient(X: np.ndarray, offset: np.ndarray | float, scored: Predictions) -> Estimate:
    """Of a logistic regression. Its variance is the model's, or the patients' own if larger."""
    y = scored.label

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = X @ weights + offset
        return (np.logaddexp(0, logits) - y * logits).sum(), X.T @ (special.expit(logits) - y)

    weights = optimize.minimize(loss_and_gradient, np.zeros(X.shape[1]), jac=True).x
    fitted = special.expit(X @ weights + offset)
    inverse = np.linalg.pinv(X.T * (fitted * (1 - fitted)) @ X)
    moves = np.bincount(scored.group, X @ inverse[-1] * (y - fitted))
    half = Z * np.sqrt(max(inverse[-1, -1], moves @ moves))
    return Estimate(*(float(weights[-1] + side * half) for side in (0, -1, 1)))
