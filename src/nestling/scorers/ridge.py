"""The fast scorers for RidgeClassifier and Ridge: one decomposition serves every alpha."""

import numpy as np

from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, NotCovered, Scores
from nestling.scorers.points import points_of

Decomposed = tuple[np.ndarray, ...]


def score(fold: Fold, cache: Cache, alpha: float = 1.0, class_weight: str | None = None) -> Scores:
    def decomposed() -> Decomposed:
        weights = points_of(fold, cache).class_weights(class_weight)
        signs = (2 * np.eye(len(weights)) - 1)[fold.y_fit, int(len(weights) == 2) :]
        return _decompose(fold.X_fit, signs, weights[fold.y_fit])

    slopes, intercept = _solve(cache.get((fold, "ridge", class_weight), decomposed), alpha)
    return Scores(fold.X_test @ slopes + intercept, fold.X_real @ slopes + intercept)


def score_values(fold: Fold, cache: Cache, alpha: float = 1.0) -> Scores:
    if fold.has_gaps:
        raise NotCovered
    X, y = fold.X_fit, fold.y_fit[:, None]
    parts = cache.get((fold, "ridge"), lambda: _decompose(X, y, np.ones(len(y))))
    slopes, intercept = _solve(parts, alpha)
    return Scores(fold.X_test @ slopes + intercept, None)


def _decompose(X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Decomposed:
    centre, offset = (weights @ each / weights.sum() for each in (X, targets))
    roots = np.sqrt(weights)[:, None]
    left, singular, right = np.linalg.svd(roots * (X - centre), full_matrices=False)
    return centre, offset, singular[:, None], left.T @ (roots * (targets - offset)), right.T


def _solve(parts: Decomposed, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    centre, offset, singular, targets, directions = parts
    slopes = directions @ (singular / (singular**2 + alpha) * targets)
    return slopes, offset - centre @ slopes
