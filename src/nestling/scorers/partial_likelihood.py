"""Cox's partial likelihood, with Efron's (1977) rule for ties, and its penalised maximum."""

import math
from typing import NamedTuple, Self

import numpy as np

from nestling.scorers.compiled import compiled

MAX_STEPS, MAX_SWEEPS = 100, 2000
SMALLEST_GAIN = 1e-9
"""In the mean log likelihood. Newton's method takes that last step too, which squares it."""
N_ADMITTED = 50
"""Columns that may join a lasso at a time, so that a wide table needs no wide Hessian."""


class Timeline(NamedTuple):
    """The rows' follow-up, the longest first."""

    order: np.ndarray
    time: np.ndarray
    event: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """`y` has the fields `event` and `time`."""
        order = np.argsort(-y["time"], kind="stable")
        mass = np.ones(len(y)) if weights is None else np.asarray(weights, float)[order]
        return cls(order, y["time"][order].astype(float), y["event"][order].astype(bool), mass)

    def loss(self, scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Minus the log likelihood, its gradient, and each row's expected number of events.

        All are in the rows' own order.
        """
        gradient, expected = np.empty((2, len(scores)))
        loss, own, _ = _risk_sets(scores[self.order], np.empty((len(scores), 0)), *self[1:])
        gradient[self.order], expected[self.order] = own - self.weights * self.event, own
        return loss, gradient, expected


def log_rank_scores(y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Each row's events, less those that its follow-up would bring at the common hazard."""
    gradient = Timeline.of(y, weights).loss(np.zeros(len(y)))[1]
    return -gradient if weights is None else -gradient / weights


def maximise(X: np.ndarray, timeline: Timeline, alpha: float, l1_ratio: float) -> np.ndarray:
    """The coefficients. `X` is centred, and in the timeline's order. The penalty is glmnet's."""
    total = timeline.weights.sum()
    lasso, ridge = total * alpha * l1_ratio, total * alpha * (1 - l1_ratio)
    coefficients = np.zeros(X.shape[1])
    if not lasso:
        return _newton(X, timeline, 0.0, ridge, coefficients)
    is_admitted = np.zeros(X.shape[1], bool)
    while True:
        expected = _risk_sets(X @ coefficients, np.empty((len(X), 0)), *timeline[1:])[1]
        pull = np.abs((expected - timeline.weights * timeline.event) @ X) * ~is_admitted
        strongest = np.argsort(-pull, kind="stable")[: max(N_ADMITTED, is_admitted.sum())]
        if pull[strongest[0]] <= lasso:
            return coefficients
        is_admitted[strongest[pull[strongest] > lasso / 2]] = True
        columns = np.ascontiguousarray(X[:, is_admitted])
        start = coefficients[is_admitted]
        coefficients[is_admitted] = _newton(columns, timeline, lasso, ridge, start)


def _newton(
    X: np.ndarray, timeline: Timeline, lasso: float, ridge: float, point: np.ndarray
) -> np.ndarray:
    observed, total = timeline.weights * timeline.event, timeline.weights.sum()
    accepted, best, step = point, math.inf, 0 * point
    for _ in range(MAX_STEPS):
        loss, expected, means = _risk_sets(X @ point, X, *timeline[1:])
        loss += ridge * point @ point / 2 + (lasso and lasso * np.abs(point).sum())
        if not loss <= best:
            step /= 2
            point = accepted + step
            continue
        accepted, best = point, loss
        gradient = (expected - observed) @ X + ridge * point
        hessian = (X.T * expected) @ X - means.T @ means
        # The columns of a category sum to a constant, which the likelihood cannot see.
        hessian.flat[:: len(point) + 1] = hessian.diagonal() * (1 + 1e-9) + ridge + 1e-12
        if lasso:
            step = _descend(hessian, gradient, point, lasso) - point
        else:
            step = -np.linalg.solve(hessian, gradient)
        point = accepted + step
        if step @ hessian @ step < SMALLEST_GAIN * total:
            return point
    return accepted


@compiled(allocates=True)
def _descend(
    hessian: np.ndarray, gradient: np.ndarray, start: np.ndarray, lasso: float
) -> np.ndarray:
    """The minimum of a quadratic around `start` plus an L1 penalty, one coordinate at a time."""
    point, slopes = start.copy(), gradient.copy()
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for j in range(len(point)):
            free = hessian[j, j] * point[j] - slopes[j]
            move = math.copysign(max(abs(free) - lasso, 0.0), free) / hessian[j, j] - point[j]
            if move != 0:
                point[j] += move
                largest = max(largest, hessian[j, j] * move * move)
                for k in range(len(point)):
                    slopes[k] += hessian[j, k] * move
        if largest < 1e-11:
            break
    return point


@compiled(allocates=True)
def _risk_sets(
    scores: np.ndarray, X: np.ndarray, time: np.ndarray, event: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The loss, each row's expected events, and for each event the mean of `X` among those at risk.

    A mean is multiplied by the root of its event's weight.
    """
    n, width = X.shape
    top, n_events = -math.inf, 0
    for row in range(n):
        top, n_events = max(top, scores[row]), n_events + event[row]
    risk, jumps, expected = np.empty(n), np.zeros(n), np.zeros(n)
    means, sums, ending = np.empty((n_events, width)), np.zeros(width), np.zeros(width)
    loss, at_risk, start, done = 0.0, 0.0, 0, 0
    while start < n:
        stop, n_tied, tied_risk, tied_weight = start, 0, 0.0, 0.0
        while stop < n and time[stop] == time[start]:
            risk[stop] = weights[stop] * math.exp(max(scores[stop] - top, -600.0))
            at_risk += risk[stop]
            for j in range(width):
                sums[j] += risk[stop] * X[stop, j]
            if event[stop]:
                n_tied, tied_risk = n_tied + 1, tied_risk + risk[stop]
                tied_weight += weights[stop]
                loss -= weights[stop] * (scores[stop] - top)
                for j in range(width):
                    ending[j] += risk[stop] * X[stop, j]
            stop += 1
        spared = 0.0  # Tied events are taken to leave the risk set bit by bit.
        for place in range(n_tied):
            gone, mass = place / n_tied, tied_weight / n_tied
            left = at_risk - gone * tied_risk
            loss += mass * math.log(left)
            jumps[stop - 1] += mass / left
            spared += gone * mass / left
            scale = math.sqrt(mass) / left
            for j in range(width):
                means[done, j] = scale * (sums[j] - gone * ending[j])
            done += 1
        if n_tied:
            for row in range(start, stop):
                expected[row] = -spared * event[row]
            for j in range(width):
                ending[j] = 0
        start = stop
    hazard = 0.0
    for row in range(n - 1, -1, -1):
        hazard += jumps[row]
        expected[row] = risk[row] * (hazard + expected[row])
    return loss, expected, means
