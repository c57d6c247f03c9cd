"""Regressors whose arguments mean the same whatever the outcome's unit, and their fast scorers.

Each is scikit-learn's, as if the outcome had been divided by its standard deviation.
"""

import warnings
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import ElasticNet, enet_path
from sklearn.svm import SVR

from nestling.scorers import svm
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, NotCovered, Scores

MAX_SWEEPS = 5000


def spread_of(y: np.ndarray) -> float:
    return float(np.std(y)) or 1.0


class UnitlessSVR(RegressorMixin, BaseEstimator):
    """`sklearn.svm.SVR`, with `C` and `epsilon` in standard deviations of the outcome."""

    def __init__(
        self,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        max_iter: int = -1,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.max_iter = max_iter

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        unit = spread_of(y)
        in_units = {"C": self.C * unit, "epsilon": self.epsilon * unit, "tol": 1e-3 * unit}
        self.stock_ = SVR(**self.get_params() | in_units).fit(X, y, sample_weight)
        self.fit_status_ = self.stock_.fit_status_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)


class UnitlessElasticNet(RegressorMixin, BaseEstimator):
    """`sklearn.linear_model.ElasticNet`, with `alpha` for an outcome of standard deviation 1."""

    def __init__(self, alpha: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        lasso, ridge = self.l1_ratio * spread_of(y), 1 - self.l1_ratio
        strength = lasso + ridge
        self.stock_ = ElasticNet(
            self.alpha * strength, l1_ratio=lasso / strength, max_iter=MAX_SWEEPS
        ).fit(X, y, sample_weight)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)


def score_svr(fold: Fold, cache: Cache, **params: float) -> Scores:
    y, centre, unit = cache.get((fold, "standard outcome"), lambda: _standardised(fold.y_fit))
    return Scores(centre + unit * svm.regress(fold, cache, y, **params)[:, None], None)


def score_elastic_net(
    fold: Fold, cache: Cache, alpha: float = 0.01, l1_ratio: float = 0.5
) -> Scores:
    """scikit-learn's own solver, without the checks that take most of a small fit."""
    if fold.has_gaps:
        raise NotCovered
    y, centre, unit = cache.get((fold, "standard outcome"), lambda: _standardised(fold.y_fit))
    X, test, shared = cache.get((fold, "centred"), lambda: _centred(fold, y))
    with warnings.catch_warnings(action="ignore"):
        path = enet_path.__wrapped__(
            X, y, l1_ratio=l1_ratio, alphas=[alpha], max_iter=MAX_SWEEPS, **shared
        )
    return Scores(centre + unit * test @ path[1], None)


def _standardised(y: np.ndarray) -> tuple[np.ndarray, float, float]:
    return (y - y.mean()) / spread_of(y), float(y.mean()), spread_of(y)


def _centred(fold: Fold, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict]:
    means = fold.X_fit.mean(axis=0)
    X = np.asfortranarray(fold.X_fit - means)
    products = {"precompute": X.T @ X, "Xy": y @ X} if len(X) > X.shape[1] else {}
    return X, fold.X_test - means, {"check_input": False, "precompute": False} | products
