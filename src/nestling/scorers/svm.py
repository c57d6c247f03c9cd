"""The fast scorers for SVC and SVR."""

from dataclasses import replace
from functools import cache as once
from itertools import combinations
from math import isfinite
from typing import Any

import numpy as np

from nestling.scorers import smo
from nestling.scorers.cache import Cache
from nestling.scorers.compiled import aligned, on_cache_line
from nestling.scorers.fold import FitError, Fold, Scores
from nestling.scorers.kernel import RBF, Kernel, Pair, expand
from nestling.scorers.points import Points, lay_out, points_of

UNCAPPED = 10_000_000
"""The cap when `max_iter` sets none, since float32 rounding could keep a fit going for ever."""
_NO_TARGETS = np.empty(0)


def score(
    fold: Fold,
    cache: Cache,
    C: float = 1.0,
    kernel: str = "rbf",
    degree: int = 3,
    gamma: float | str = "scale",
    coef0: float = 0.0,
    class_weight: str | None = None,
    tol: float = 1e-3,
    max_iter: int = -1,
) -> Scores:
    points = points_of(fold, cache)
    function = _kernel(fold, cache, points, kernel, degree, gamma, coef0)
    max_iter = max_iter if max_iter > 0 else UNCAPPED
    bounds = (C * points.class_weights(class_weight)).tolist()
    decisions = _decide_pairs(function, points, cache, bounds, float(tol), int(max_iter))
    scores = -decisions if len(bounds) == 2 else _one_against_rest(decisions, len(bounds))
    return Scores(scores[:, points.test].T, scores.take(points.real, axis=1).T)


def regress(
    fold: Fold,
    cache: Cache,
    y: np.ndarray,
    C: float = 1.0,
    epsilon: float = 0.1,
    kernel: Any = "rbf",
    degree: Any = 3,
    gamma: float | str = "scale",
    coef0: float = 0.0,
    max_iter: float = -1,
) -> np.ndarray:
    """For the test rows. Each fitted row is two members: one at each edge of the tube."""
    points = cache.get(
        (fold, "points"), lambda: lay_out(replace(fold, y_fit=np.zeros(len(y), np.int64)))
    )
    function = _kernel(fold, cache, points, kernel, degree, gamma, coef0)
    n, width, start = len(y), points.columns.shape[1], points.test.start
    coefficients, outputs = np.zeros((1, n)), np.zeros((1, width))
    memory = on_cache_line(cache.scratch(*smo.work_space(2 * n)))
    problem = function, Pair(0, n, 0, n), (float(C), float(C)), 1e-3
    cap, edges = int(max_iter if max_iter > 0 else UNCAPPED), np.append(y - epsilon, y + epsilon)
    steps, intercept = smo.solve(*problem, cap, memory, coefficients[0], outputs[0], edges)
    _require_solved(steps, cap, intercept)
    # The solver's kernel is less a constant, which cancels since the coefficients sum to zero.
    expand(function, coefficients, start, np.empty(width - start), outputs)
    return outputs[0, points.test] + intercept


def _require_solved(steps: int, max_iter: int, intercept: float) -> None:
    if steps >= max_iter:
        raise FitError(f"The fit did not converge in {max_iter} iterations.")
    if not isfinite(intercept):
        raise FitError("The fit overflowed.")


def _decide_pairs(
    kernel: Kernel, points: Points, cache: Cache, bounds: list[float], tol: float, max_iter: int
) -> np.ndarray:
    """Every point's decision for each pair of classes, positive for the first."""
    pairs = list(combinations(range(len(bounds)), 2))
    starts, width = points.class_starts.tolist(), points.columns.shape[1]
    coefficients, outputs = np.zeros((len(pairs), starts[-1])), np.zeros((len(pairs), width))
    memory = on_cache_line(cache.scratch(*smo.work_space(starts[-1])))
    intercepts = np.empty((len(pairs), 1))
    for index, (a, b) in enumerate(pairs):
        pair = Pair(starts[a], starts[a + 1] - starts[a], starts[b], starts[b + 1] - starts[b])
        limits = bounds[a], bounds[b]
        results = coefficients[index], outputs[index], _NO_TARGETS
        steps, intercept = smo.solve(kernel, pair, limits, tol, max_iter, memory, *results)
        _require_solved(steps, max_iter, intercept)
        if abs(intercept) < 1e-6 and kernel.degree == RBF and pair.first_count == pair.second_count:
            intercept = _rounding_remnant(kernel, pair, limits[0], tol)
        intercepts[index] = intercept
    # With two classes, the solver has scored every fitted row already.
    start = points.test.start if len(pairs) == 1 else 0
    outputs[:, start:] = 0
    expand(kernel, coefficients, start, np.empty(width - start), outputs)
    return outputs + intercepts


def _rounding_remnant(kernel: Kernel, pair: Pair, C: float, tol: float) -> float:
    """libsvm's own intercept, for classes of equal size whose intercept is all but zero.

    At large gamma the test rows' terms are tinier still, so its rounding decides ties and votes.
    """
    from sklearn.svm import SVC

    members = np.add.outer([pair.first_start, pair.second_start], np.arange(pair.first_count))
    X, y = kernel.columns[:, members.ravel()].T, np.repeat([0, 1], pair.first_count)
    return -SVC(C=C, gamma=kernel.gamma, tol=tol).fit(X, y).intercept_[0]


def _one_against_rest(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's votes, with its summed confidence squeezed in as the tie-break."""
    signs = _pair_signs(n_classes)
    votes = signs @ (decisions >= 0) + np.arange(n_classes)[:, None]
    confidence = np.einsum("cp,pt->ct", signs, decisions)
    return votes + confidence / (3 * (np.abs(confidence) + 1))


@once
def _pair_signs(n_classes: int) -> np.ndarray:
    """A row for each class: 1 in the pairs where it comes first, and -1 where it comes second."""
    return np.transpose([first - second for first, second in combinations(np.eye(n_classes), 2)])


def _kernel(
    fold: Fold, cache: Cache, points: Points, name: str, degree: int, gamma: Any, coef0: float
) -> Kernel:
    if name == "linear":
        degree, gamma, coef0 = 1, 1.0, 0.0
    elif gamma == "auto":
        gamma = 1 / points.n_features
    elif gamma == "scale":
        variance = fold.X_fit.var()
        gamma = 1 / (points.n_features * variance) if variance else 1.0
    degree = RBF if name == "rbf" else int(degree)
    n_fit, width = points.n_fit, points.columns.shape[1]
    measures, known = cache.get_if_kept(
        (fold, "distances" if degree == RBF else "dot products"),
        n_fit * (4 * width + 1),
        lambda: (aligned(n_fit, width), np.zeros(n_fit, bool)),
    ) or (aligned(1, width), np.zeros(0, bool))
    return Kernel(points.columns, measures, known, degree, float(gamma), float(coef0))
