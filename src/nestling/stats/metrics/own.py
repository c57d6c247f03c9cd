"""A user's own metric: their function on each test set, averaged, as scikit-learn would."""

import math
import warnings
from collections.abc import Callable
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
        whole = [rows for rows in folds if len(np.unique(scored.y[rows])) == scored.n_classes]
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
    wrong, right = (_predicting(scored, (scored.y + shift) % scored.n_classes) for shift in (1, 0))
    return metric.value(wrong), metric.value(right)


def try_out(metric: Metric, y: np.ndarray, weights: np.ndarray | None) -> None:
    """Refuse, before any work, a function that fails, or that would tune for the worst model."""
    shares = np.tile(np.bincount(y) / len(y), (len(y), 1))
    constant = Scored(y, shares, shares.argmax(axis=1), np.zeros_like(y), 1, weights)
    try:
        wrong, right = extremes(metric, constant)
        yardstick = metric.value(constant)
    except Exception as error:  # a user's function may raise anything
        weighted = "" if weights is None else ", and sample_weight"
        raise NestlingError(
            f"The metric {metric.name} fails: {type(error).__name__}: {error}. It gets two classes "
            f"as 0 and 1 with the event as 1, or more by their labels{weighted}."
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
    # Short of 0 and 1, at which a logarithm fails.
    chances = np.where(
        np.eye(scored.n_classes)[predicted], 1 - 1e-12, 1e-12 / (scored.n_classes - 1)
    )
    return Scored(scored.y, chances, predicted, scored.fold, scored.repeats, scored.sample_weight)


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
