"""Tree models for a time to an event, and their fast scorers. `y` has `event` and `time`."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from nestling.scorers import boosted, forest
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, NotCovered, Scores
from nestling.scorers.partial_likelihood import Timeline, log_rank_scores


class _Trees(BaseEstimator):
    stock_: Any

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stock_.predict(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class LogRankForest(_Trees):
    """scikit-learn's regression forest, on each row's log-rank score (Hothorn and Lausen 2003)."""

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: float | str | None = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        from sklearn.ensemble import RandomForestRegressor

        scores = log_rank_scores(y, sample_weight)
        self.stock_ = RandomForestRegressor(**self.get_params()).fit(X, scores, sample_weight)
        return self


class BoostedCox(_Trees):
    """LightGBM's trees, boosted on Cox's partial likelihood. The arguments are LightGBM's."""

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        num_leaves: int = 31,
        max_depth: int = -1,
        min_child_samples: int = 20,
        subsample: float = 1.0,
        subsample_freq: int = 0,
        colsample_bytree: float = 1.0,
        reg_lambda: float = 0.0,
        extra_trees: bool = False,
        max_bin: int = 255,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.max_depth = max_depth
        self.min_child_samples = min_child_samples
        self.subsample = subsample
        self.subsample_freq = subsample_freq
        self.colsample_bytree = colsample_bytree
        self.reg_lambda = reg_lambda
        self.extra_trees = extra_trees
        self.max_bin = max_bin
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        from lightgbm import LGBMRegressor

        timeline, is_flat = Timeline.of(y, sample_weight), _is_flat(X)
        loss = None if is_flat else lambda labels, scores: timeline.loss(scores)[1:]
        settings: dict[str, Any] = {"n_jobs": 1, "verbose": -1, "feature_pre_filter": False}
        self.stock_ = LGBMRegressor(objective=loss, **settings, **self.get_params())
        self.stock_.fit(X, np.zeros(len(X)))
        # The trees need the loss no more, and a saved model may hold no code of ours.
        self.stock_.objective = self.stock_._objective = "regression"
        return self


def _is_flat(X: np.ndarray) -> bool:
    """LightGBM takes a loss of ours only if some column can be cut, with three rows a side."""
    ordered = np.sort(X, axis=0)
    return len(X) < 6 or not (ordered[2] < ordered[-3]).any()


def score_forest(fold: Fold, cache: Cache, **params: Any) -> Scores:
    def regression() -> Fold:
        asked = np.concatenate([fold.X_test, fold.X_real])
        return replace(fold, y_fit=log_rank_scores(fold.y_fit), X_test=asked)

    found = forest.score_values(cache.get((fold, "log rank"), regression), cache, **params).test
    return Scores(found[: len(fold.X_test)], found[len(fold.X_test) :])


def score_boosted(fold: Fold, cache: Cache, n_estimators: int = 100, **params: Any) -> Scores:
    timeline, is_flat = cache.get(
        (fold, "timeline"), lambda: (Timeline.of(fold.y_fit), _is_flat(fold.X_fit))
    )
    if is_flat:
        raise NotCovered
    growing = boosted.grown(
        fold,
        cache,
        params | {"objective": "none"},
        np.zeros(len(fold.X_fit)),
        gradients=lambda scores, rows: timeline.loss(scores)[1:],
    )
    return Scores(*(growing.raw_scores(X, n_estimators) for X in (fold.X_test, fold.X_real)))
