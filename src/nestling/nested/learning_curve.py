"""A job's score on its outer test rows, when fitted on fewer of its training patients.

Like permutation importance, it is computed on request from the stored best parameters.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.designs import design_of
from nestling.nested.designs.design import Splittable
from nestling.nested.designs.splits import Split, TooFewError, holdouts
from nestling.nested.plan import StudyPlan, splittable
from nestling.nested.refitting import first_folds, refitted
from nestling.nested.units import units_of
from nestling.predictor.fitted import Fitted
from nestling.results import JobResult
from nestling.stats.metrics import Metric, Scored, metrics_of
from nestling.tasks import TASKS

SHARES = (0.25, 0.5, 0.75, 1.0)


class LearningCurve(NamedTuple):
    sizes: np.ndarray
    """The mean number of training rows."""
    scores: np.ndarray
    """Folds by sizes."""


def learning_curve(result: JobResult, dataset: Dataset, metric: str) -> LearningCurve:
    method, definition = result.method, metrics_of(result.method)[metric]
    rows, folds = splittable(dataset, method.task, method.cv), first_folds(result, dataset)
    sizes, scores = [], []
    for share in SHARES:
        with suppress(TooFewError):  # The small shares may leave too few of a class.
            plans = [_thinned(plan, share, rows, result) for plan, _ in folds]
            fits = (
                refitted(result, dataset, p, params)
                for p, (_, params) in zip(plans, folds, strict=True)
            )
            pairs = zip(fits, plans, strict=True)
            scores.append(
                [_score(fit, p.tests[0], definition, result, dataset) for fit, p in pairs]
            )
            sizes.append(np.mean([len(plan.tests[0].train) for plan in plans]))
    if len(sizes) < 2:
        raise NestlingError("there are too few patients to train on a share of them")
    return LearningCurve(np.array(sizes), np.array(scores).T)


def _thinned(plan: StudyPlan, share: float, rows: Splittable, result: JobResult) -> StudyPlan:
    if share == 1:
        return plan
    (split,), design = plan.tests, design_of(result.method)
    (part,) = holdouts(rows.strata[split.train], rows.blocks[split.train], share, 1, [plan.seed])
    train = split.train[part.test]
    tuning = design.inner_splits(rows, train, [plan.seed])
    return StudyPlan(plan.name, plan.seed, tuning, [split._replace(train=train)])


def _score(
    fitted: Fitted, split: Split, metric: Metric, result: JobResult, dataset: Dataset
) -> float:
    rows, patients = units_of(split.test, result.method, dataset)
    output = fitted.predict_coded(dataset.X[split.test], patients)
    return metric.value(Scored.of(TASKS[result.method.task].predictions(dataset, rows, output)))
