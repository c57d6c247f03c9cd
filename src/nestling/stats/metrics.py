"""Every metric, for trials, outer folds and outside cohorts alike."""

import math

import numpy as np

from nestling.results import Predictions
from nestling.scorers.compiled import compiled


def measure(
    y: np.ndarray,
    probabilities: np.ndarray,
    predicted: np.ndarray,
    fold: np.ndarray,
    repeats: int = 1,
) -> tuple[dict[str, float], np.ndarray]:
    """The metrics, and the confusion matrix (true class by predicted class) of an average repeat.

    `fold` numbers the test sets from 0, across repeats. AUC and average precision are means over
    folds, since scores from different models do not rank against each other. With more than two
    classes, one-against-the-rest metrics are macro averages.
    """
    n_classes = probabilities.shape[1]
    cells = np.bincount(y * n_classes + predicted, minlength=n_classes**2)
    matrix = cells.reshape(n_classes, n_classes) / repeats
    events = range(n_classes) if n_classes > 2 else [1]
    ranking = [rank_metrics(probabilities[:, event], y == event, fold) for event in events]
    log_loss, brier = _losses(probabilities, y)
    metrics = {
        "roc_auc": sum(each[0] for each in ranking) / len(ranking),
        "average_precision": sum(each[1] for each in ranking) / len(ranking),
        "log_loss": log_loss,
        "brier": brier if n_classes > 2 else brier / 2,
    }
    return metrics | confusion_metrics(matrix.tolist()), matrix


def measure_predictions(outer: Predictions) -> tuple[dict[str, float], np.ndarray]:
    return measure(outer.label, outer.probabilities, outer.predicted, outer.split, outer.n_repeats)


def rank_metrics(scores: np.ndarray, is_event: np.ndarray, fold: np.ndarray) -> tuple[float, float]:
    """ROC AUC and average precision, each a mean over the folds that hold both classes."""
    scores = np.ascontiguousarray(scores)
    return _ranking(scores, np.argsort(scores), is_event, fold)


def confusion_metrics(matrix: list[list[float]]) -> dict[str, float]:
    """As in scikit-learn, a ratio with nothing to count is 0."""
    actual, called = [sum(row) for row in matrix], [sum(c) for c in zip(*matrix, strict=True)]
    right = [row[index] for index, row in enumerate(matrix)]
    total = sum(actual)
    per_class = []
    for event in range(len(matrix)) if len(matrix) > 2 else [1]:
        tp = right[event]
        fn, fp = actual[event] - tp, called[event] - tp
        per_class.append(_against_rest(tp, fp, fn, max(total - tp - fn - fp, 0)))
    chance = sum(a * c for a, c in zip(actual, called, strict=True))
    spread = (total**2 - sum(a * a for a in actual)) * (total**2 - sum(c * c for c in called))
    return {
        "accuracy": sum(right) / total,
        "balanced_accuracy": sum(map(_ratio, right, actual)) / len(matrix),
        **{name: sum(each[name] for each in per_class) / len(per_class) for name in per_class[0]},
        "mcc": _ratio(sum(right) * total - chance, math.sqrt(max(spread, 0))),
    }


def _against_rest(tp: float, fp: float, fn: float, tn: float) -> dict[str, float]:
    sensitivity, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "g_mean": math.sqrt(sensitivity * specificity),
        "precision": _ratio(tp, tp + fp),
        "npv": _ratio(tn, tn + fn),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "fpr": _ratio(fp, fp + tn),
        "fdr": _ratio(fp, fp + tp),
        "fnr": _ratio(fn, fn + tp),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole > 1e-9 else 0.0


@compiled()
def _losses(probabilities: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    log_loss = brier = 0.0
    for row in range(len(y)):
        log_loss -= math.log(max(probabilities[row, y[row]], 2.0**-52))
        for column in range(probabilities.shape[1]):
            brier += (probabilities[row, column] - (column == y[row])) ** 2
    return log_loss / len(y), brier / len(y)


@compiled(allocates=True)
def _ranking(
    scores: np.ndarray, order: np.ndarray, is_event: np.ndarray, fold: np.ndarray
) -> tuple[float, float]:
    """One walk down the ranking serves every fold. Each keeps its own open run of tied scores."""
    n_folds = 1
    for each in fold:
        n_folds = max(n_folds, each + 1)
    tp, fp, tied_tp = np.zeros(n_folds), np.zeros(n_folds), np.zeros(n_folds)
    tied_fp, last = np.zeros(n_folds), np.zeros(n_folds)
    area, precision = np.zeros(n_folds), np.zeros(n_folds)
    # The steps past the last row close each fold's last run.
    for place in range(len(order) - 1, -1 - n_folds, -1):
        row = order[max(place, 0)]
        f = fold[row] if place >= 0 else -1 - place
        if (place < 0 or scores[row] != last[f]) and tied_tp[f] + tied_fp[f] > 0:
            area[f] += tied_fp[f] * (tp[f] + tied_tp[f] / 2)
            tp[f], fp[f] = tp[f] + tied_tp[f], fp[f] + tied_fp[f]
            precision[f] += tied_tp[f] * tp[f] / (tp[f] + fp[f])
            tied_tp[f] = tied_fp[f] = 0
        last[f] = scores[row]
        tied_tp[f] += is_event[row]
        tied_fp[f] += not is_event[row]
    auc = average_precision = counted = 0.0
    for f in range(n_folds):
        if tp[f] * fp[f] > 0:
            auc += area[f] / (tp[f] * fp[f])
            average_precision += precision[f] / tp[f]
            counted += 1
    return auc / counted, average_precision / counted
