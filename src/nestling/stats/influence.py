"""How far each patient moves each metric: what intervals and paired tests are built from.

A patient's influence is the derivative of the metric by that patient's weight. The squares sum to
the variance that resampling whole patients would give (the infinitesimal jackknife; for AUC it is
DeLong's). A patient is counted once, however many rows and repeats they appear in.
"""

import numpy as np

from nestling.results import Predictions
from nestling.stats.metrics import confusion_metrics

STEP = 1e-4
"""The part of a row by which a confusion count is moved to find a slope."""


def influences(outer: Predictions) -> dict[str, np.ndarray]:
    """For every metric, each entry's influence. They sum to zero, and a patient's add up."""
    return _ranking(outer) | _losses(outer) | _confusion(outer)


def patients_by_class(outer: Predictions) -> np.ndarray:
    """The patients who hold each class. Unequal shares of its rows count for fewer (Kish 1965)."""
    rows = [
        np.bincount(outer.group[outer.label == label]).astype(float)
        for label in range(outer.probabilities.shape[1])
    ]
    return np.array([each.sum() ** 2 / max((each**2).sum(), 1) for each in rows])


def _ranking(outer: Predictions) -> dict[str, np.ndarray]:
    n_classes, split = outer.probabilities.shape[1], outer.split
    parts = [
        _one_ranking(outer.probabilities[:, event], outer.label == event, split)
        for event in (range(n_classes) if n_classes > 2 else [1])
    ]
    return dict(zip(("roc_auc", "average_precision"), np.mean(parts, axis=0), strict=True))


def _one_ranking(scores: np.ndarray, is_event: np.ndarray, split: np.ndarray) -> np.ndarray:
    """Each entry's influence on AUC and on average precision. Every test set holds both classes."""
    # A run is the entries of one test set that share a score. Runs go from the highest score down.
    rank = np.unique(-scores, return_inverse=True)[1]
    keys, run = np.unique(split * len(scores) + rank, return_inverse=True)
    owner = keys // len(scores)
    n_splits = owner[-1] + 1

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values)[owner]

    def running(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(owner, values)
        return values.cumsum() - (sums.cumsum() - sums)[owner]

    def from_here_down(values: np.ndarray) -> np.ndarray:
        return total(values) - running(values) + values

    events, others = np.bincount(run, is_event), np.bincount(run, ~is_event)
    n_events, n_others = total(events), total(others)
    tp, fp = running(events), running(others)
    beaten, beaten_by = 1 - (fp - others / 2) / n_others, (tp - events / 2) / n_events
    precision, share = tp / (tp + fp), events / n_events
    # Centred on the mean of all test sets: one with two events has little spread about its own.
    auc, average = share @ beaten / n_splits, share @ precision / n_splits
    gain = from_here_down(share * (1 - precision) / (tp + fp))
    loss = from_here_down(share * precision / (tp + fp))
    of_event = np.array([(beaten - auc) / n_events, (precision - average) / n_events + gain])
    of_other = np.array([(beaten_by - auc) / n_others, -loss])
    return np.where(is_event, of_event[:, run], of_other[:, run]) / n_splits


def _losses(outer: Predictions) -> dict[str, np.ndarray]:
    chances, size = outer.probabilities, len(outer.label)
    own = chances[np.arange(size), outer.label]
    squared = (chances**2).sum(axis=1) - 2 * own + 1
    losses = {
        "log_loss": -np.log(np.maximum(own, 2.0**-52)),
        "brier": squared if chances.shape[1] > 2 else squared / 2,
    }
    return {name: (each - each.mean()) / size for name, each in losses.items()}


def _confusion(outer: Predictions) -> dict[str, np.ndarray]:
    n_classes = outer.probabilities.shape[1]
    cell = outer.label * n_classes + outer.predicted
    counts = np.bincount(cell, minlength=n_classes**2).astype(float)
    base = confusion_metrics(counts.reshape(n_classes, -1).tolist())
    slopes = np.zeros((len(base), len(counts)))
    for index in np.flatnonzero(counts):
        moved = counts.copy()
        moved[index] += STEP
        after = confusion_metrics(moved.reshape(n_classes, -1).tolist())
        slopes[:, index] = [(after[name] - value) / STEP for name, value in base.items()]
    return dict(zip(base, slopes[:, cell], strict=True))
