"""Every metric, for trials, outer folds and outside cohorts alike."""

from collections.abc import Iterable

import numpy as np

from nestling.errors import NestlingError
from nestling.predictions import Predictions
from nestling.settings import Method
from nestling.stats.metrics import concordance, confusion, losses, ranking, residuals
from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.own import own_metric
from nestling.stats.metrics.reliability import CALIBRATION, NET_BENEFIT
from nestling.stats.metrics.scored import Scored


def _by_name(*metrics: Metric) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics}


METRICS = _by_name(*ranking.METRICS, *losses.METRICS, *confusion.METRICS)
BY_TASK = {
    "classification": METRICS,
    "survival": _by_name(*concordance.METRICS) | METRICS,
    "regression": _by_name(*residuals.METRICS),
}
"""The first of each is its default."""
DESCRIPTIVE = _by_name(*residuals.DESCRIPTIVE) | CALIBRATION
EVERY_METRIC = BY_TASK["survival"] | BY_TASK["regression"] | DESCRIPTIVE
"""The built-in metrics of all tasks, to look up a label or a unit by name."""


def metrics_of(method: Method) -> dict[str, Metric]:
    """What a job measures: ours, then any of the user's own."""
    if method.own_metric is None:
        return BY_TASK[method.task]
    return BY_TASK[method.task] | {method.metric: own_metric(method.metric, method.own_metric)}


def usual_metric(task: str) -> Metric:
    return next(iter(BY_TASK[task].values()))


def refuse_descriptive(name: str | None) -> None:
    if name in (*DESCRIPTIVE, NET_BENEFIT):
        raise NestlingError(
            f"{name} describes a job, but cannot rank jobs or trials. The Brier score (brier) and "
            "log_loss reward sound probabilities, and rmse sound values."
        )


def tuned_metric(method: Method) -> Metric:
    return metrics_of(method)[method.metric]


def measure(
    scored: Scored, metrics: Iterable[Metric] = METRICS.values()
) -> tuple[dict[str, float], np.ndarray]:
    """The metrics, and the confusion matrix of an average repeat."""
    return {metric.name: metric.value(scored) for metric in metrics}, scored.matrix


def measure_predictions(
    outer: Predictions, metrics: Iterable[Metric] = METRICS.values()
) -> tuple[dict[str, float], np.ndarray]:
    return measure(Scored.of(outer), metrics)
