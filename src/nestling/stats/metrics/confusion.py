"""Metrics of the confusion matrix. As in scikit-learn, a ratio with nothing to count is 0."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nestling.results import Estimate
from nestling.stats.metrics.metric import Metric, behind_mean
from nestling.stats.metrics.scored import Scored, events

STEP = 1e-4
"""The part of a row by which a count is moved to find a slope."""


class Counts:
    """The sums of a confusion matrix, as plain floats, which are quicker than small arrays."""

    def __init__(self, matrix: np.ndarray) -> None:
        rows = matrix.tolist()
        self.actual = [sum(row) for row in rows]
        self.called = [sum(column) for column in zip(*rows, strict=True)]
        self.right = [row[index] for index, row in enumerate(rows)]
        self.total = sum(self.actual)
        self.against_rest = []
        """Each event's true positives, false positives, false negatives and true negatives."""
        for event in events(len(rows)):
            tp = self.right[event]
            fn, fp = self.actual[event] - tp, self.called[event] - tp
            self.against_rest.append((tp, fp, fn, max(self.total - tp - fn - fp, 0)))


def of_counts(formula: Callable[[Counts], float], **facts: Any) -> Metric:
    """A metric of the whole matrix."""

    def influence(scored: Scored) -> np.ndarray:
        cell, base, moved = scored.shared(_moved_counts)
        slopes, value = np.zeros(scored.n_classes**2), formula(base)
        slopes[list(moved)] = [(formula(counts) - value) / STEP for counts in moved.values()]
        return scored.weights * slopes[cell]

    return Metric(
        value=lambda scored: formula(scored.shared(_counts)),
        influence=influence,
        uses_threshold=True,
        **facts,
    )


def against_rest(formula: Callable[[float, float, float, float], float], **facts: Any) -> Metric:
    """A metric of `tp, fp, fn, tn`. With more than two classes, it is the mean over them."""

    def mean(counts: Counts) -> float:
        return sum([formula(*each) for each in counts.against_rest]) / len(counts.against_rest)

    return of_counts(mean, **facts)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 1e-9 else 0.0


def _counts(scored: Scored) -> Counts:
    return Counts(scored.matrix)


def _moved_counts(scored: Scored) -> tuple[np.ndarray, Counts, dict[int, Counts]]:
    """Each entry's cell, the counts of all entries, and those with each cell moved by STEP."""
    size = scored.n_classes
    cell = scored.y * size + scored.predicted
    matrix = np.bincount(cell, scored.weights, size**2).reshape(size, size)
    cells = np.arange(size**2).reshape(size, size)
    moved = {int(i): Counts(np.where(cells == i, matrix + STEP, matrix)) for i in np.unique(cell)}
    return cell, Counts(matrix), moved


def _matthews(counts: Counts) -> float:
    actual, called, total = counts.actual, counts.called, counts.total
    chance = sum(a * c for a, c in zip(actual, called, strict=True))
    spread = (total**2 - sum(a * a for a in actual)) * (total**2 - sum(c * c for c in called))
    return ratio(sum(counts.right) * total - chance, math.sqrt(max(spread, 0)))


def _lopsided_g_mean(found: dict[str, Estimate]) -> float:
    """The G-mean if the threshold strays either way. It is concave, so both ways lower it."""
    caught, cleared = found["sensitivity"], found["specificity"]
    return math.sqrt(min(caught.low * cleared.high, caught.high * cleared.low))


METRICS = (
    of_counts(lambda c: sum(c.right) / c.total, name="accuracy", label="accuracy", brief="Acc."),
    of_counts(
        lambda c: sum(map(ratio, c.right, c.actual, strict=True)) / len(c.right),
        name="balanced_accuracy",
        label="balanced accuracy",
        brief="Bal. acc.",
        patients=lambda n: behind_mean(n.actual),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(tp, tp + fn),
        name="sensitivity",
        label="sensitivity",
        brief="Sens.",
        patients=lambda n: n.behind_mean(n.actual),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(tn, tn + fp),
        name="specificity",
        label="specificity",
        brief="Spec.",
        patients=lambda n: n.behind_mean(n.rest),
    ),
    against_rest(
        lambda tp, fp, fn, tn: math.sqrt(ratio(tp, tp + fn) * ratio(tn, tn + fp)),
        name="g_mean",
        label="G-mean",
        patients=lambda n: n.behind_mean(4 * (n.actual * n.rest / n.total)),
        lowest_from=_lopsided_g_mean,
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(tp, tp + fp),
        name="precision",
        label="precision",
        brief="Prec.",
        patients=lambda n: n.behind_mean(n.called),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(tn, tn + fn),
        name="npv",
        label="negative predictive value",
        brief="NPV",
        patients=lambda n: n.behind_mean(n.total - n.called),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(2 * tp, 2 * tp + fp + fn),
        name="f1",
        label="F1 score",
        brief="F1",
        patients=lambda n: n.behind_mean(n.actual),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(fp, fp + tn),
        name="fpr",
        label="false positive rate",
        brief="FPR",
        lower_is_better=True,
        patients=lambda n: n.behind_mean(n.rest),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(fp, fp + tp),
        name="fdr",
        label="false discovery rate",
        brief="FDR",
        lower_is_better=True,
        patients=lambda n: n.behind_mean(n.called),
    ),
    against_rest(
        lambda tp, fp, fn, tn: ratio(fn, fn + tp),
        name="fnr",
        label="false negative rate",
        brief="FNR",
        lower_is_better=True,
        patients=lambda n: n.behind_mean(n.actual),
    ),
    of_counts(
        _matthews,
        name="mcc",
        label="Matthews correlation",
        brief="MCC",
        bounds=lambda n_classes: (-1.0, 1.0),
        patients=lambda n: behind_mean(n.actual),
    ),
)
