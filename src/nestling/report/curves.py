"""The numbers behind the curves. Each function takes the predictions of two classes."""

from collections.abc import Iterator

import numpy as np
from sklearn.calibration import calibration_curve

from nestling.predictions import Predictions

Curve = tuple[np.ndarray, np.ndarray]
GRID = np.linspace(0, 1, 401)
COPIES = 20
"""How often `_by_weight` repeats an entry of average weight."""


def mean_roc(outer: Predictions) -> Curve:
    """Averaged over folds like the AUC, so the area under the curve is the one reported."""
    curves = [
        np.interp(GRID, np.append(0, fp) / fp[-1], np.append(0, tp) / tp[-1])
        for tp, fp in _counts(outer)
    ]
    return np.append(0, GRID), np.append(0, np.mean(curves, axis=0))


def mean_precision_recall(outer: Predictions) -> Curve:
    """Steps, never straight lines between points, so the area is the average precision."""
    recall = GRID[1:]
    curves = [
        (tp / (tp + fp))[np.searchsorted(tp / tp[-1], recall - 1e-12)] for tp, fp in _counts(outer)
    ]
    return recall, np.mean(curves, axis=0)


def calibration(outer: Predictions, n_groups: int) -> Curve:
    """The mean predicted and the observed share of events, in groups of about equal size."""
    rows = _by_weight(outer)
    # scikit-learn refuses a probability that rounding has put just outside the range.
    chance = outer.probabilities[rows, 1].clip(0, 1)
    observed, predicted = calibration_curve(
        outer.label[rows], chance, n_bins=n_groups, strategy="quantile"
    )
    return predicted, observed


def net_benefit(outer: Predictions, thresholds: np.ndarray) -> np.ndarray:
    """Of acting on every row whose probability reaches the threshold (Vickers and Elkin 2006)."""
    order = np.argsort(outer.probabilities[:, 1])
    first = np.searchsorted(outer.probabilities[order, 1], thresholds)
    below = (np.append(0, (outer.weights * (outer.label == k))[order].cumsum()) for k in (0, 1))
    fp, tp = (each[-1] - each[first] for each in below)
    return (tp - fp * thresholds / (1 - thresholds)) / outer.weights.sum()


def net_benefit_of_all(outer: Predictions, thresholds: np.ndarray) -> np.ndarray:
    return (prevalence(outer) - thresholds) / (1 - thresholds)


def prevalence(outer: Predictions) -> float:
    return float(np.average(outer.label, weights=outer.weights))


def _by_weight(outer: Predictions) -> np.ndarray:
    """Each entry as often as its weight asks, for a function that takes no weights."""
    entries = np.lexsort((outer.probabilities[:, 1], outer.label))
    if outer.weight is None:
        return entries
    # Rounding the running total keeps the many light entries from all vanishing.
    times = np.diff(np.round(COPIES * outer.weight[entries].cumsum()), prepend=0)
    return np.repeat(entries, times.astype(int))


def _counts(outer: Predictions) -> Iterator[Curve]:
    """For each test set, the true and false positives at each distinct score, highest first."""
    split = outer.split
    for each in range(split.max() + 1):
        inside = split == each
        rank = np.unique(-outer.probabilities[inside, 1], return_inverse=True)[1]
        weights, is_event = outer.weights[inside], outer.label[inside] == 1
        tp, fp = (np.bincount(rank, weights * side).cumsum() for side in (is_event, ~is_event))
        if tp[-1] and fp[-1]:  # A site may lack a class.
            yield tp, fp
