"""Penalised additive models, and their fast scorers: a linear model on a shared basis."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import SplineTransformer

from nestling.scorers import cox, logistic, ridge
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, Scores

MAX_ITER = 1000


class SplineClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on each column, and on a quadratic spline of each that has many values.

    Both share one L2 penalty, of strength 1 / `C`. The splines are multiplied by `curvature`, so a
    small one shrinks the model towards straight lines. Beyond the training range a spline is flat.
    """

    def __init__(
        self, C: float = 1.0, curvature: float = 1.0, n_knots: int = 4, class_weight: Any = None
    ) -> None:
        self.C = C
        self.curvature = curvature
        self.n_knots = n_knots
        self.class_weight = class_weight

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        linear = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=MAX_ITER)
        self.stock_ = Pipeline(
            [("basis", basis(X, self.n_knots, self.curvature)), ("linear", linear)]
        )
        self.classes_ = self.stock_.fit(X, y, linear__sample_weight=sample_weight).classes_
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.decision_function(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)


class SplineRegressor(RegressorMixin, BaseEstimator):
    """Ridge regression with the penalty `alpha`, on the columns of a `SplineClassifier`."""

    def __init__(self, alpha: float = 1.0, curvature: float = 1.0, n_knots: int = 4) -> None:
        self.alpha = alpha
        self.curvature = curvature
        self.n_knots = n_knots

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        parts = [("basis", basis(X, self.n_knots, self.curvature)), ("linear", Ridge(self.alpha))]
        self.stock_ = Pipeline(parts).fit(X, y, linear__sample_weight=sample_weight)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)


class SplineCox(BaseEstimator):
    """`CoxRegression` with the ridge penalty `alpha`, on the columns of a `SplineClassifier`."""

    def __init__(self, alpha: float = 0.01, curvature: float = 1.0, n_knots: int = 4) -> None:
        self.alpha = alpha
        self.curvature = curvature
        self.n_knots = n_knots

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        columns = basis(X, self.n_knots, self.curvature)
        linear = cox.CoxRegression(self.alpha).fit(columns.fit_transform(X), y, sample_weight)
        self.stock_ = Pipeline([("basis", columns), ("linear", linear.stock_)])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)


def basis(X: np.ndarray, n_knots: int, curvature: float) -> ColumnTransformer:
    """Unfitted. The columns as they are come first."""
    distinct = [np.unique(column) for column in X.T]
    curved = [index for index, values in enumerate(distinct) if len(values) > n_knots]
    parts: list[tuple] = [("straight", "passthrough", slice(X.shape[1]))]
    if not curved:
        return ColumnTransformer(parts)
    # Among distinct values, so that a column of mostly zeros has distinct knots too.
    shares = np.linspace(0, 1, n_knots)
    knots = np.array([_quantiles(distinct[index], shares) for index in curved]).T
    parts.append(("curved", SplineTransformer(degree=2, knots=knots), curved))
    return ColumnTransformer(parts, transformer_weights={"curved": curvature})


def _quantiles(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """As `np.quantile`, which is ten times slower for sorting them again."""
    return np.interp(shares * (len(ordered) - 1), np.arange(len(ordered)), ordered)


def score(
    fold: Fold,
    cache: Cache,
    C: float = 1.0,
    curvature: float = 1.0,
    n_knots: int = 4,
    class_weight: str | None = None,
) -> Scores:
    curved = _curved(fold, cache, curvature, n_knots)
    return logistic.score(curved, cache, C=C, class_weight=class_weight, max_iter=MAX_ITER)


def score_values(
    fold: Fold, cache: Cache, alpha: float = 1.0, curvature: float = 1.0, n_knots: int = 4
) -> Scores:
    return ridge.score_values(_curved(fold, cache, curvature, n_knots), cache, alpha)


def score_hazards(
    fold: Fold, cache: Cache, alpha: float = 0.01, curvature: float = 1.0, n_knots: int = 4
) -> Scores:
    return cox.score(_curved(fold, cache, curvature, n_knots), cache, alpha)


def _curved(fold: Fold, cache: Cache, curvature: float, n_knots: int) -> Fold:
    expanded = cache.get((fold, "splines", n_knots), lambda: _expand(fold, n_knots))
    factors = np.where(np.arange(expanded.X_fit.shape[1]) < fold.X_fit.shape[1], 1.0, curvature)
    return cache.get((expanded, curvature), lambda: _changed(expanded, lambda X: X * factors))


def _expand(fold: Fold, n_knots: int) -> Fold:
    # In one call, since each has a fixed cost for every column.
    rows = [fold.X_fit, fold.X_test, *([] if fold.X_real is fold.X_fit else [fold.X_real])]
    whole = basis(fold.X_fit, n_knots, 1.0).fit_transform(np.concatenate(rows))
    X, test, real = np.split(np.ascontiguousarray(whole), np.cumsum([len(rows[0]), len(rows[1])]))
    return replace(fold, X_fit=X, X_test=test, X_real=real if len(real) else X)


def _changed(fold: Fold, change: Any) -> Fold:
    X = change(fold.X_fit)
    real = X if fold.X_real is fold.X_fit else change(fold.X_real)
    return replace(fold, X_fit=X, X_real=real, X_test=change(fold.X_test))
