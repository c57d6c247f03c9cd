"""A new intercept, and perhaps a slope, for another cohort (Steyerberg et al. 2004)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from nestling.data.wording import count
from nestling.errors import NestlingError
from nestling.external.cohort import OutsideCohort
from nestling.nested.designs.splits import TooFewError, blocks_by_class, k_folds
from nestling.predictions import Predictions
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Rule
from nestling.results import Estimate
from nestling.settings import Method, Threshold
from nestling.stats.intervals import estimates
from nestling.stats.metrics import METRICS
from nestling.stats.metrics.reliability import CALIBRATION
from nestling.tasks.calibration import choose_threshold

FEWEST, FEWEST_FOR_SLOPE = 10, 50
"""Patients in the rarest class. With fewer, a fitted slope adds as much error as it mends."""
SLOPES = (0.05, 100.0)
N_FOLDS, N_REPEATS = 5, 3
OF_ORDER = ("roc_auc", "average_precision")


class Update(NamedTuple):
    intercepts: np.ndarray
    slope: float


class Recalibrated(NamedTuple):
    model: Predictor
    update: Update
    has_slope: bool
    estimates: dict[str, Estimate]
    """Cross-validated: each patient is scored by an update that was fitted to the others."""


def recalibrate(
    model: Predictor, cohort: OutsideCohort, tested: Predictions, method: Method
) -> Recalibrated:
    """`tested` is the model as it is, on the cohort."""
    y, sizes = tested.label, (blocks_by_class(tested.label, tested.group) > 0).sum(axis=0)
    if sizes.min() < FEWEST:
        raise NestlingError(
            f"'{model.classes[sizes.argmin()]}' has {count(sizes.min(), 'patient')} in the cohort, "
            f"and recalibration needs {FEWEST} of each class."
        )
    has_slope = bool(sizes.min() >= FEWEST_FOR_SLOPE)
    raw = model.raw(cohort.coded, cohort.patients(method))
    standardised = model.standardised(raw)

    def learnt(rows: np.ndarray) -> tuple[Update, Rule]:
        update = fit_update(model.rule.logits(standardised[rows]), y[rows], has_slope)
        return update, _updated(model.rule, update, standardised[rows], y[rows], method.threshold)

    everyone, parts = np.arange(len(y)), []
    update, rule = learnt(everyone)
    if update.slope <= SLOPES[0]:
        raise NestlingError(
            "The model's risks do not rise with this cohort's outcome, which no recalibration "
            "mends. Check how the outcome is coded, or train a model on the cohort."
        )
    if update.slope >= SLOPES[1]:
        raise NestlingError("The model's risks part this cohort's classes, so no slope fits them.")
    try:
        splits = k_folds(y, tested.group, everyone, N_FOLDS, N_REPEATS, [method.seed, 5])
    except TooFewError:
        raise NestlingError("The cohort cannot be cut into folds that hold every class.") from None
    for train, test, repeat, fold in splits:
        own = learnt(train)[1]
        chances = own.probabilities(standardised[test])
        parts.append(
            replace(
                tested.take(test),
                repeat=np.full(len(test), repeat),
                fold=np.full(len(test), fold),
                predicted=own.decide(chances, raw[test]),
                probabilities=chances,
            )
        )
    found = estimates(Predictions.join(parts), 1.0, (), [*METRICS.values(), *CALIBRATION.values()])
    if len(model.classes) == 2:  # The patients keep their order, so folds would only add noise.
        found |= estimates(tested, 1.0, (), [METRICS[name] for name in OF_ORDER])
    return Recalibrated(replace(cohort.reader, rule=rule), update, has_slope, found)


def fit_update(logits: np.ndarray, y: np.ndarray, has_slope: bool) -> Update:
    """By maximum likelihood. Two classes have one column of logits, and more have one each."""
    width = logits.shape[1]
    every = np.column_stack([np.zeros(len(y)), logits]) if width == 1 else logits
    is_class = y[:, None] == np.arange(every.shape[1])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        # The first class has no intercept of its own, and the slope takes its place.
        logs = special.log_softmax(point[0] * every + np.append(0, point[1:]), axis=1)
        errors = np.exp(logs) - is_class
        gradient = np.append((errors * every).sum(axis=1).mean(), errors.mean(axis=0)[1:])
        return -logs[is_class].mean(), gradient

    start = np.append(1.0, np.zeros(every.shape[1] - 1))
    bounds = [SLOPES if has_slope else (1, 1), *[(None, None)] * (len(start) - 1)]
    exact = {"ftol": 1e-14, "gtol": 1e-10}
    best = optimize.minimize(loss, start, jac=True, bounds=bounds, options=exact).x
    return Update(np.append(0, best[1:])[-width:], float(best[0]))


def _updated(
    rule: Rule, update: Update, standardised: np.ndarray, y: np.ndarray, threshold: Threshold
) -> Rule:
    """The job's decision rule is applied again, so a required sensitivity holds on this cohort."""
    new = replace(
        rule,
        slope=update.slope * rule.slope,
        bias=update.slope * rule.bias + update.intercepts,
        prevalence=np.bincount(y) / len(y),
    )
    if rule.threshold is not None:
        new.threshold = choose_threshold(new.probabilities(standardised)[:, 1], y, threshold)
    return new
