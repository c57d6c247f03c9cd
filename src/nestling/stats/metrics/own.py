"""A user's own metric: their function on each test set, averaged, as scikit-learn would."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from nestling.components.building import function_of
from nestling.errors import NestlingError
from nestling.settings import OwnMetric
from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.scored import Scored


@lru_cache(maxsize=16)
def own_metric(name: str, own: OwnMetric) -> Metric:
    # A stored job can be ranked and reported without the code, so it is loaded only when called.
    function = cache(lambda: function_of(own.function))

    def value(scored: Scored) -> float:
        folds = (np.flatnonzero(scored.fold == fold) for fold in np.unique(scored.fold))
        # A site, or a bootstrap sample, can leave a test set without some class.
        counted = (rows[scored.weights[rows] > 0] for rows in folds)
        whole = [r for r in counted if len(np.unique(scored.y[r])) >= max(scored.n_classes, 1)]
        with warnings.catch_warnings(action="ignore"):
            values = [_call(function(), own, scored, rows) for rows in whole]
        return float(np.mean(values)) if values else math.nan

    return Metric(
        name=name,
        label=name,
        lower_is_better=own.lower_is_better,
        bounds=lambda n_classes: (-math.inf, math.inf),
        value=value,
        influence=None,
    )


def extremes(metric: Metric, scored: Scored) -> tuple[float, float]:
    """The metric with every row predicted wrongly, and with every row predicted rightly."""
    if scored.n_classes:
        mistaken = (scored.y + 1) % scored.n_classes
    else:  # A number takes that of the row at the other end of the ranking.
        mistaken = np.sort(scored.y)[::-1][np.argsort(np.argsort(scored.y))]
    return metric.value(_predicting(scored, mistaken)), metric.value(_predicting(scored, scored.y))


def try_out(metric: Metric, constant: Scored) -> None:
    """Refuse, before any work, a function that fails, or that would tune for the worst model."""
    try:
        wrong, right = extremes(metric, constant)
        yardstick = metric.value(constant)
    except Exception as error:  # a user's function may raise anything
        weighted = "" if constant.sample_weight is None else ", and sample_weight"
        given = "two classes as 0 and 1 with the event as 1, or more by their labels"
        raise NestlingError(
            f"The metric {metric.name} fails: {type(error).__name__}: {error}. It gets "
            f"{given if constant.n_classes else 'the true and the predicted values'}{weighted}."
        ) from error
    if not math.isfinite(yardstick):
        raise NestlingError(
            f"The metric {metric.name} gives {yardstick} when all rows get one prediction, as they "
            "do from the yardstick. Make it return a number there."
        )
    if metric.sign * right < metric.sign * wrong:
        raise NestlingError(
            f"The metric {metric.name} gives {right:.3g} for perfect predictions and {wrong:.3g} "
            f"for wrong ones. Set metric.lower_is_better={str(right < wrong).lower()}."
        )


def _predicting(scored: Scored, predicted: np.ndarray) -> Scored:
    if not scored.n_classes:
        return replace(scored, predicted=predicted)
    # Short of 0 and 1, at which a logarithm fails.
    chances = np.where(
        np.eye(scored.n_classes)[predicted], 1 - 1e-12, 1e-12 / (scored.n_classes - 1)
    )
    return replace(scored, probabilities=chances, predicted=predicted)


def _call(function: Callable, own: OwnMetric, scored: Scored, rows: np.ndarray) -> float:
    weights = {} if scored.sample_weight is None else {"sample_weight": scored.sample_weight[rows]}
    y, chances, predicted = scored.y[rows], scored.probabilities[rows], scored.predicted[rows]
    classes = np.arange(2)
    if own.labels:  # Our codes go by frequency, which would scramble an ordinal metric.
        labels = np.array(own.labels)
        y, predicted, classes = labels[y], labels[predicted], np.sort(labels)
        chances = chances[:, np.argsort(labels)]
    if own.takes == "estimator":
        from nestling.stats.metrics.replay import Replay

        return float(function(Replay(chances, predicted, classes), rows[:, None], y, **weights))
    if own.takes == "classes":
        return float(function(y, predicted, **weights))
    return float(function(y, chances[:, 1] if scored.n_classes == 2 else chances, **weights))
