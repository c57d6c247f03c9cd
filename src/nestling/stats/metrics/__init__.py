"""Every metric, for trials, outer folds and outside cohorts alike."""

from collections.abc import Iterable

import numpy as np

from nestling.errors import NestlingError
from nestling.results import Predictions
from nestling.settings import Method
from nestling.stats.metrics import confusion, losses, ranking
from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.own import own_metric
from nestling.stats.metrics.reliability import CALIBRATION, NET_BENEFIT
from nestling.stats.metrics.scored import Scored

METRICS = {
    metric.name: metric
    for metric in (
        *ranking.METRICS,
        *losses.METRICS,
        *confusion.METRICS,
    )
}


def metrics_of(method: Method) -> dict[str, Metric]:
    """What a job measures: ours, then any of the user's own."""
    if method.own_metric is None:
        return METRICS
    return METRICS | {method.metric: own_metric(method.metric, method.own_metric)}


def refuse_descriptive(name: str | None) -> None:
    if name in (*CALIBRATION, NET_BENEFIT):
        raise NestlingError(
            f"{name} describes a job, but cannot rank jobs or trials. The Brier score (brier) and "
            "log_loss reward sound probabilities."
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
