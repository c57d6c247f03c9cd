"""The numbers behind the curves. Each function takes the predictions of two classes."""

from collections.abc import Iterator

import numpy as np
from sklearn.calibration import calibration_curve

from nestling.results import Predictions

Curve = tuple[np.ndarray, np.ndarray]
GRID = np.linspace(0, 1, 401)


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
    # scikit-learn refuses a probability that rounding has put just outside the range.
    chance = outer.probabilities[:, 1].clip(0, 1)
    observed, predicted = calibration_curve(
        outer.label, chance, n_bins=n_groups, strategy="quantile"
    )
    return predicted, observed


def net_benefit(outer: Predictions, thresholds: np.ndarray) -> np.ndarray:
    """Of acting on every row whose probability reaches the threshold (Vickers and Elkin 2006)."""
    chances = [np.sort(outer.probabilities[outer.label == label, 1]) for label in (0, 1)]
    fp, tp = (len(each) - np.searchsorted(each, thresholds) for each in chances)
    return (tp - fp * thresholds / (1 - thresholds)) / len(outer.label)


def net_benefit_of_all(outer: Predictions, thresholds: np.ndarray) -> np.ndarray:
    return (outer.label.mean() - thresholds) / (1 - thresholds)


def _counts(outer: Predictions) -> Iterator[Curve]:
    """For each test set, the true and false positives at each distinct score, highest first."""
    split = outer.split
    for each in range(split.max() + 1):
        inside = split == each
        rank = np.unique(-outer.probabilities[inside, 1], return_inverse=True)[1]
        tp = np.bincount(rank, outer.label[inside]).cumsum()
        yield tp, np.bincount(rank).cumsum() - tp
