"""Learn probabilities and a decision rule from a trial's out-of-fold scores."""

import math

import numpy as np

from nestling.predictor.rule import Rule
from nestling.scorers.compiled import compiled
from nestling.scorers.fold import Scores
from nestling.settings import Threshold

MIN_SLOPE = 1e-3
"""A negative slope would reverse the model, and make chance look like skill."""


def standardisation(train: np.ndarray | None, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre and inverse spread of a model's scores on its own real training rows.

    Tuning for AUC often picks a nearly flat model, whose raw scores do not carry over between
    folds. Probabilities (`train` is None) already do. Scores with no spread get a factor of 0.
    """
    return (np.zeros(n_columns), np.ones(n_columns)) if train is None else _moments(train)


def standardised_tests(folds: list[Scores]) -> np.ndarray:
    parts = []
    for scores in folds:
        centre, inverse_spread = standardisation(scores.train, scores.test.shape[1])
        parts.append((scores.test - centre) * inverse_spread)
    return np.concatenate(parts)


def learn_rule(
    standardised: np.ndarray,
    y: np.ndarray,
    repeats: int,
    threshold: Threshold,
    own_cutoff: float,
    weights: np.ndarray | None = None,
) -> tuple[Rule, np.ndarray]:
    """The rule, and the probabilities it gives. Repeats are stacked, and are not more patients."""
    if weights is not None:
        # Platt's targets add about a row to each class. A heavy row would swamp a light class.
        weights = weights / (np.bincount(y, weights) / np.bincount(y)).min()
    counts = np.bincount(y, weights) / repeats
    width = standardised.shape[1]
    fitted = _fit_scaling(standardised, y, counts, np.ones(len(y)) if weights is None else weights)
    rule = Rule(fitted[:width], fitted[width:], counts / counts.sum())
    probabilities = rule.probabilities(standardised)
    if threshold.rule == "model":
        rule.own_cutoff = own_cutoff
    elif width == 1:
        rule.threshold = choose_threshold(probabilities[:, 1], y, threshold, weights)
    return rule, probabilities


def choose_threshold(
    event: np.ndarray, y: np.ndarray, threshold: Threshold, weights: np.ndarray | None = None
) -> float:
    """The best cut under the rule. A search of the ROC curve would follow its noise.

    On calibrated probabilities, Youden's best cut is the prevalence. A cost's is 1 / (1 + cost).
    """
    wanted = threshold.value or 0.0
    if threshold.rule == "fixed":
        return wanted
    if threshold.rule == "cost":
        return 1 / (1 + wanted)
    if threshold.rule == "youden":
        # The prevalence as the probabilities give it, so that a nearly flat model is cut in two.
        return float(np.average(event, weights=weights))
    order = np.argsort(event)[::-1]
    ranked = event[order]
    # Cut i calls the first `called[i]` rows positive. Tied rows cannot be parted.
    called = np.concatenate(([0], np.flatnonzero(ranked[1:] != ranked[:-1]) + 1, [len(y)]))
    if weights is None:
        tp = np.concatenate(([0], y[order].cumsum()))[called]
        fp = called - tp
    else:
        tp, fp = (np.append(0, (weights * side)[order].cumsum())[called] for side in (y, 1 - y))
    if threshold.rule == "sensitivity":
        cut = np.argmax(tp >= wanted * tp[-1] - 1e-9)
    else:
        cut = np.argmax(np.where(fp <= (1 - wanted) * fp[-1] + 1e-9, tp, -1))
    size = called[cut]  # The threshold lies halfway between two neighbouring probabilities.
    if size == len(y):
        return 0.0
    above = ranked[size - 1] if size else 1.0
    return float(max((above + ranked[size]) / 2, math.nextafter(ranked[size], 2)))


@compiled(allocates=True)
def _moments(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n, width = scores.shape
    centre, inverse = np.zeros(width), np.zeros(width)
    for column in range(width):
        total = squares = 0.0
        for row in range(n):
            total += scores[row, column]
        centre[column] = mean = total / n
        for row in range(n):
            squares += (scores[row, column] - mean) ** 2
        spread = math.sqrt(squares / n)
        if spread > 1e-12 * abs(mean):
            inverse[column] = 1 / spread
    return centre, inverse


@compiled(allocates=True)
def _fit_scaling(
    z: np.ndarray, y: np.ndarray, counts: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Slopes then biases, by projected Newton steps on the cross-entropy.

    This is Platt (1999) scaling for two classes, and a softmax with a slope and a bias a class for
    more. Platt's softened targets keep the slope finite when the classes separate.
    """
    width = z.shape[1]
    point, step = np.ones(2 * width), np.zeros(2 * width)
    for column in range(width):
        point[width + column] = math.log(counts[column + len(counts) - width] / counts[0])
    gradient, hessian = np.zeros(2 * width), np.zeros((2 * width, 2 * width))
    accepted, best, length = point.copy(), math.inf, 1.0
    for _ in range(100):
        loss = _cross_entropy(z, y, counts, weights, point, gradient, hessian)
        if loss < best:
            best, length = loss, 1.0
            for i in range(2 * width):
                accepted[i] = point[i]
                # The small ridge copes with flat scores and the softmax's free shift.
                hessian[i, i] += 1e-9 * len(y)
                if i < width and point[i] <= MIN_SLOPE and gradient[i] > 0:
                    hessian[i, i] = 1e30
            gain = _solve(hessian, gradient, step)
        else:
            length /= 4
        for i in range(2 * width):
            point[i] = accepted[i] - length * step[i]
            if i < width:
                point[i] = max(point[i], MIN_SLOPE)
        if length * gain < 1e-6 * len(y):
            return point
    return accepted


@compiled(allocates=True, inner=True)
def _cross_entropy(
    z: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    point: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
) -> float:
    """The loss. Fills the gradient and the Hessian."""
    n, width = z.shape
    skipped = len(counts) - width  # with two classes, the first has no column and a logit of 0
    for i in range(2 * width):
        gradient[i] = 0
        for j in range(2 * width):
            hessian[i, j] = 0
    p = np.zeros(width)
    loss, product = 0.0, 1.0
    for row in range(n):
        top, mass = 0.0 if skipped else -math.inf, weights[row]
        for a in range(width):
            p[a] = point[a] * z[row, a] + point[width + a]
            top = max(top, p[a])
        total = (math.exp(-top) if top > 0 else 1.0) if skipped else 0.0
        soft, own = 1 / (counts[y[row]] + len(counts)), y[row] - skipped
        for a in range(width):
            target = mass * (soft * (counts[y[row]] + 1) if a == own else soft)
            loss -= target * p[a]
            gradient[a] -= target * z[row, a]
            gradient[width + a] -= target
            p[a] = math.exp(p[a] - top) if p[a] < top else 1.0
            total += p[a]
        if mass == 1:  # One logarithm serves many rows.
            loss, product = loss + top, product * total
        else:
            loss += mass * (top + math.log(total))
        if product > 1e200:
            loss, product = loss + math.log(product), 1.0
        for a in range(width):
            p[a] /= total
        for a in range(width):
            share = mass * p[a]
            gradient[a] += share * z[row, a]
            gradient[width + a] += share
            for b in range(width):
                weight = share * ((a == b) - p[b])
                hessian[a, b] += weight * z[row, a] * z[row, b]
                hessian[a, width + b] += weight * z[row, a]
                hessian[width + a, b] += weight * z[row, b]
                hessian[width + a, width + b] += weight
    return loss + math.log(product)


@compiled(inner=True)
def _solve(matrix: np.ndarray, right: np.ndarray, solution: np.ndarray) -> float:
    """Gaussian elimination in place, and `right @ solution`. np.linalg is slow to compile."""
    size, product = len(right), 0.0
    for i in range(size):
        product += right[i] ** 2 / matrix[i, i]
        for below in range(i + 1, size):
            factor = matrix[below, i] / matrix[i, i]
            right[below] -= factor * right[i]
            for j in range(i, size):
                matrix[below, j] -= factor * matrix[i, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            right[i] -= matrix[i, j] * solution[j]
        solution[i] = right[i] / matrix[i, i]
    return product
