"""A fixed model on an outside cohort: its metrics and its calibration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nestling.data.blocks import blocks
from nestling.data.dataset import Dataset, Levels
from nestling.errors import NestlingError
from nestling.nested import units
from nestling.predictions import Predictions
from nestling.predictor.fitted import Fitted
from nestling.results import Breakdown, Estimate
from nestling.settings import Method
from nestling.stats.breakdowns import break_down
from nestling.stats.intervals import Z, estimates
from nestling.stats.metrics import BY_TASK, Scored
from nestling.stats.metrics.reliability import RATIO, SLOPE
from nestling.stats.metrics.scored import events
from nestling.stats.regression import log_odds_of, regress
from nestling.tasks import TASKS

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
    tested: Predictions
    subgroups: list[Breakdown]


def validate(model: Fitted, coded: np.ndarray, cohort: Dataset, method: Method) -> Validation:
    """`coded` is the cohort as the pipeline takes it. Its classes are in the model's order."""
    if refusal := units.refusal(method, cohort):
        raise NestlingError(refusal)
    rows, patients = units.units_of(np.arange(len(cohort.y)), method, cohort)
    task, groups = TASKS[method.task], blocks(cohort, BLOCK_FOLDS)[rows]
    scored = task.predictions(cohort, rows, model.predict_coded(coded, patients), group=groups)
    metrics = [*BY_TASK[method.task].values(), *task.descriptive(model.rule.threshold)]
    classes = events(len(cohort.classes)) if task.has_classes else ()
    return Validation(
        estimates(scored, 1.0, (), metrics),
        {cohort.classes[event]: calibration(scored.against_rest(event)) for event in classes},
        scored,
        [
            break_down("subgroup", name, Levels(codes[rows], labels), scored, 1.0, task.measurable)
            for name, (codes, labels) in cohort.subgroups.items()
        ],
    )


def calibration(tested: Predictions) -> Calibration:
    found, y = estimates(tested, 1.0, (), [RATIO, SLOPE]), tested.label
    fit = regress(np.ones((len(y), 1)), y == 1, tested.weights, log_odds_of(Scored.of(tested), 1))
    moves = np.bincount(tested.group, fit.influence[:, 0])
    half = Z * np.sqrt(max(fit.covariance[0, 0], moves @ moves))
    return Calibration(
        int(y.sum()),
        float(tested.probabilities[:, 1].sum()),
        found[RATIO.name],
        Estimate(*(float(fit.coefficients[0] + side * half) for side in (0, -1, 1))),
        found.get(SLOPE.name),
    )
