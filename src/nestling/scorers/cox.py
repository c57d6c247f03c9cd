"""Penalised Cox regression, and its fast scorer, which shares a fold's sorted rows."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression

from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, NotCovered, Scores
from nestling.scorers.partial_likelihood import Timeline, maximise


class CoxRegression(BaseEstimator):
    """Cox's proportional hazards model, with Efron's rule for ties. It predicts a log hazard.

    It minimises minus the mean log likelihood, plus `alpha` times the elastic-net penalty
    `l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2`. `y` has the fields `event` and `time`.
    """

    def __init__(self, alpha: float = 0.01, l1_ratio: float = 0.0) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        if not (self.alpha >= 0 and 0 <= self.l1_ratio <= 1):
            raise ValueError("alpha must be 0 or more, and l1_ratio from 0 to 1.")
        X = np.asarray(X, float)
        self.coef_ = _sorted(X, y, sample_weight, self.l1_ratio).solve(self.alpha, self.l1_ratio)
        self.stock_ = LinearRegression()
        self.stock_.coef_, self.stock_.intercept_ = self.coef_, -X.mean(axis=0) @ self.coef_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)


class _SortedRows(NamedTuple):
    X: np.ndarray
    timeline: Timeline
    rotation: np.ndarray | None
    """A ridge fit to more columns than rows lies in the span of the rows, which is smaller."""

    def solve(self, alpha: float, l1_ratio: float) -> np.ndarray:
        found = maximise(self.X, self.timeline, float(alpha), float(l1_ratio))
        return found if self.rotation is None else self.rotation @ found


def _sorted(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, is_sparse: float
) -> _SortedRows:
    timeline = Timeline.of(y, weights)
    centred = X[timeline.order] - X.mean(axis=0)
    if is_sparse or X.shape[1] <= len(X):
        return _SortedRows(centred, timeline, None)
    rotation, rows = np.linalg.qr(centred.T)
    return _SortedRows(np.ascontiguousarray(rows.T), timeline, rotation)


def score(fold: Fold, cache: Cache, alpha: float = 0.01, l1_ratio: float = 0.0) -> Scores:
    if fold.has_gaps:
        raise NotCovered
    rows = cache.get(
        (fold, "cox", bool(l1_ratio)), lambda: _sorted(fold.X_fit, fold.y_fit, None, l1_ratio)
    )
    coefficients = rows.solve(alpha, l1_ratio)[:, None]
    test, train = fold.X_test @ coefficients, fold.X_real @ coefficients
    centre = train.sum() / len(train)
    return Scores(test - centre, train - centre)
