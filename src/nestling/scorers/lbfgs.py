"""L2 logistic regression by limited-memory BFGS (Liu and Nocedal 1989, Math. Program. 45:503)."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from nestling.scorers.compiled import aligned, compiled, log, power_of_two, split_exp
from nestling.scorers.points import Points

MEMORY = 10
"""Steps remembered, as in SciPy."""


class Loss(NamedTuple):
    columns: np.ndarray
    class_starts: np.ndarray
    weights: np.ndarray
    """The weight of one row in each class. Over all rows they sum to 1."""
    penalty: float
    work: np.ndarray
    """A row for each class, and two more."""


def fit(
    points: Points, weights: np.ndarray, C: float, tol: float, max_iter: int, model: np.ndarray
) -> bool:
    """Fits `model` in place, from zero. False if it did not converge."""
    n_fit, work = points.n_fit, aligned(len(weights) + 2, points.test.start)
    objective = Loss(
        points.columns, points.class_starts, weights / n_fit, 1 / (float(C) * n_fit), work
    )
    vectors, scalars = np.zeros((2 * MEMORY + 2, model.size)), np.empty((2, MEMORY))
    return _minimise(objective, model.reshape(-1), vectors, scalars, float(tol), int(max_iter))


def decisions(columns: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Every point's scores. The intercept comes last and in float64, or it drowns tiny slopes."""
    projections = aligned(len(model), columns.shape[1])
    for coefficients, out in zip(model, projections, strict=True):
        _project(columns, coefficients, 0.0, out)
    return projections + model[:, -1:]


@compiled()
def _project(columns: np.ndarray, slopes: np.ndarray, intercept: float, out: np.ndarray) -> None:
    for t in range(len(out)):
        out[t] = intercept
    for f in range(0, len(columns), 4):
        a, b = float32(slopes[f]), float32(slopes[f + 1])
        c, d = float32(slopes[f + 2]), float32(slopes[f + 3])
        for t in range(len(out)):
            total = out[t] + a * columns[f, t] + b * columns[f + 1, t]
            out[t] = total + c * columns[f + 2, t] + d * columns[f + 3, t]


@compiled(inner=True, reorder=True)
def _correlate(columns: np.ndarray, residuals: np.ndarray, out: np.ndarray) -> None:
    for f in range(0, len(columns), 4):
        a = b = c = d = float32(0)
        for t in range(len(residuals)):
            a += residuals[t] * columns[f, t]
            b += residuals[t] * columns[f + 1, t]
            c += residuals[t] * columns[f + 2, t]
            d += residuals[t] * columns[f + 3, t]
        out[f], out[f + 1], out[f + 2], out[f + 3] = a, b, c, d
    out[-1] = _sum(residuals)


@compiled(inner=True, reorder=True)
def _sum(values: np.ndarray) -> float:
    total = 0.0
    for t in range(len(values)):
        total += values[t]
    return total


@compiled(inner=True, reorder=True)
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled(inner=True)
def _add_scaled(out: np.ndarray, scale: float, values: np.ndarray) -> None:
    for t in range(len(out)):
        out[t] += scale * values[t]


@compiled(inner=True)
def _cross_entropy(objective: Loss, first: int) -> float:
    """The loss of the logits in `work`. Those from class `first` on become its derivatives."""
    _, starts, weights, _, work = objective
    top, total, loss = work[-2], work[-1], 0.0
    for t in range(len(top)):
        top[t], total[t] = work[0, t], 0
    for c in range(1, len(weights)):
        for t in range(len(top)):
            top[t] = max(top[t], work[c, t])
    for c in range(len(weights)):
        for t in range(len(top)):
            work[c, t] -= top[t]
        loss -= weights[c] * _sum(work[c, starts[c] : starts[c + 1]])
        for t in range(len(top)):
            n, p = split_exp(max(work[c, t], float32(-40)))
            work[c, t] = power_of_two(n) * (float32(1) + p)
            total[t] += work[c, t]
    for t in range(len(top)):
        top[t] = log(total[t])
    for c in range(len(weights)):
        loss += weights[c] * _sum(top[starts[c] : starts[c + 1]])
        own = top[starts[c] : starts[c + 1]]
        for t in range(len(own)):
            own[t] = weights[c]
    for t in range(starts[-1], len(top)):
        top[t] = 0
    for c in range(first, len(weights)):
        start, stop = np.int32(starts[c]), np.int32(starts[c + 1])
        for t in range(len(top)):
            label = float32((start <= np.int32(t)) & (np.int32(t) < stop))
            work[c, t] = top[t] * (work[c, t] / total[t] - label)
    return loss


@compiled(inner=True)
def _evaluate(objective: Loss, x: np.ndarray, gradient: np.ndarray) -> float:
    columns, _, weights, penalty, work = objective
    size = len(columns) + 1
    # With two classes there is one output, and the first class's logit stays zero.
    first = len(weights) - len(x) // size
    for t in range(first * work.shape[1]):
        work[0, t] = 0
    for c in range(first, len(weights)):
        own = x[(c - first) * size :][:size]
        _project(columns, own, own[-1], work[c])
    loss = _cross_entropy(objective, first)
    for c in range(first, len(weights)):
        slopes, out = x[(c - first) * size :][: size - 1], gradient[(c - first) * size :][:size]
        _correlate(columns, work[c], out)
        _add_scaled(out[:-1], penalty, slopes)
        loss += penalty / 2 * _dot(slopes, slopes)
    return loss


@compiled(inner=True)
def _search_line(
    objective: Loss,
    x: np.ndarray,
    gradient: np.ndarray,
    direction: np.ndarray,
    loss: float,
    length: float,
) -> tuple[float, float]:
    """Moves `x` to meet the strong Wolfe conditions. Returns the length, or 0, and the loss."""
    slope, moved = _dot(gradient, direction), 0.0
    low, low_loss, low_slope = 0.0, loss, slope
    high = high_loss = high_slope = np.inf
    for _ in range(20):
        _add_scaled(x, length - moved, direction)
        moved, new_loss = length, _evaluate(objective, x, gradient)
        new_slope = _dot(gradient, direction)
        # The last steps gain less than float32 can see, so there the slope alone decides.
        lower = new_loss <= loss + 1e-3 * length * slope + 1e-7
        if lower and abs(new_slope) <= -0.9 * slope:
            return length, new_loss
        if lower and new_slope < 0:
            low, low_loss, low_slope = length, new_loss, new_slope
        else:
            high, high_loss, high_slope = length, new_loss, new_slope
        if high == np.inf:
            length *= 5
            continue
        # The minimum of the cubic through both ends, or of the parabola if the losses are noise.
        share = low_slope / (low_slope - high_slope)
        if (high_slope - low_slope) * (high - low) > 1e-5:
            bend = low_slope + high_slope - 3 * (high_loss - low_loss) / (high - low)
            root = np.sqrt(bend * bend - low_slope * high_slope)
            share = 1 - (high_slope + root - bend) / (high_slope - low_slope + 2 * root)
        length = low + (high - low) * (share if 0 < share < 1 else 0.5)
    return 0.0, loss


@compiled()
def _minimise(
    objective: Loss,
    x: np.ndarray,
    vectors: np.ndarray,
    scalars: np.ndarray,
    tol: float,
    max_iter: int,
) -> bool:
    steps, changes = vectors[:MEMORY], vectors[MEMORY:]
    gradient, direction = vectors[-1], vectors[-2]
    curvatures, shares = scalars[0], scalars[1]
    loss, scale = _evaluate(objective, x, gradient), 1.0
    for iteration in range(max_iter):
        steep = 0
        for t in range(len(x)):
            steep += not abs(gradient[t]) <= tol
            direction[t] = -gradient[t]
        if steep == 0:
            return True
        oldest = max(0, iteration - MEMORY)
        for past in range(iteration - 1, oldest - 1, -1):
            k = past % MEMORY
            shares[k] = _dot(steps[k], direction) / curvatures[k]
            _add_scaled(direction, -shares[k], changes[k])
        for t in range(len(x)):
            direction[t] *= scale
        for past in range(oldest, iteration):
            k = past % MEMORY
            _add_scaled(
                direction, shares[k] - _dot(changes[k], direction) / curvatures[k], steps[k]
            )
        k = iteration % MEMORY
        for t in range(len(x)):
            changes[k, t] = -gradient[t]
        length = 1.0 if iteration else 1 / np.sqrt(_dot(direction, direction))
        length, loss = _search_line(objective, x, gradient, direction, loss, length)
        if length == 0:
            return False
        for t in range(len(x)):
            steps[k, t] = length * direction[t]
            changes[k, t] += gradient[t]
        curvatures[k] = _dot(steps[k], changes[k])
        scale = curvatures[k] / _dot(changes[k], changes[k])
    return False
