"""The fast scorer for boosted trees: LightGBM, on bins that a fold's trials share.

scikit-learn's histogram boosting is the same algorithm, so its trials are ranked here too.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, NotCovered, Scores

QUIET = {"verbose": -1, "num_threads": 1, "force_col_wise": True}
SKLEARN_BINS = 63
"""Fewer than scikit-learn's 255. On small tables, scanning the bins is most of a fit."""


def score(
    fold: Fold,
    cache: Cache,
    n_estimators: int = 100,
    class_weight: str | None = None,
    **params: Any,
) -> Scores:
    """LGBMClassifier's arguments, which LightGBM also knows by those names."""
    counts = np.bincount(fold.y_fit)
    weights = (len(fold.y_fit) / (len(counts) * counts))[fold.y_fit] if class_weight else None
    loss: dict[str, Any] = {"objective": "multiclass", "num_class": len(counts)}
    loss = {"objective": "binary"} if len(counts) == 2 else loss
    growing = grown(fold, cache, params | loss, fold.y_fit, weights)
    return Scores(*(growing.raw_scores(X, n_estimators) for X in (fold.X_test, fold.X_real)))


def score_values(fold: Fold, cache: Cache, n_estimators: int = 100, **params: Any) -> Scores:
    growing = grown(fold, cache, params | {"objective": "regression"}, fold.y_fit)
    return Scores(growing.raw_scores(fold.X_test, n_estimators), None)


def grown(
    fold: Fold,
    cache: Cache,
    params: dict[str, Any],
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    gradients: Callable | None = None,
) -> Growing:
    """`gradients` gives those of a loss that LightGBM lacks, and its curvature."""
    binning: dict[str, Any] = {
        name: params.pop(name) for name in ("max_bin", "min_data_in_bin") if name in params
    }
    rows = cache.get(
        (fold, "lightgbm", weights is None, repr(binning)),
        lambda: _Binned(fold, labels, weights, binning),
    )
    params = QUIET | {name: value for name, value in params.items() if value is not None}
    return cache.get((rows, repr(sorted(params.items()))), lambda: Growing(rows, params, gradients))


def score_as_sklearn(
    fold: Fold,
    cache: Cache,
    learning_rate: float = 0.1,
    max_iter: int = 100,
    max_leaf_nodes: int = 31,
    max_depth: int | None = None,
    min_samples_leaf: int = 20,
    l2_regularization: float = 0.0,
    max_features: float = 1.0,
    early_stopping: bool | str = "auto",
    scorer: Callable[..., Scores] = score,
    **same: Any,
) -> Scores:
    """The arguments of scikit-learn's histogram boosting."""
    if early_stopping == "auto" and len(fold.X_fit) > 10_000:
        raise NotCovered
    # With more than two classes, LightGBM multiplies the curvature of the loss by this.
    n_classes = int(fold.y_fit.max()) + 1 if scorer is score else 1
    factor = n_classes / (n_classes - 1) if n_classes > 2 else 1
    return scorer(
        fold,
        cache,
        n_estimators=max_iter,
        num_leaves=max_leaf_nodes,
        max_depth=max_depth,
        min_child_samples=min_samples_leaf,
        learning_rate=factor * learning_rate,
        reg_lambda=factor * l2_regularization,
        feature_fraction_bynode=max_features,
        max_bin=SKLEARN_BINS,
        min_data_in_bin=1,
        **same,
    )


score_values_as_sklearn = partial(score_as_sklearn, scorer=score_values)


class _Binned:
    def __init__(
        self, fold: Fold, labels: np.ndarray, weights: np.ndarray | None, binning: dict[str, Any]
    ) -> None:
        import lightgbm

        # Its filter would tie the bins to one trial's leaf size.
        params = QUIET | binning | {"feature_pre_filter": False}
        self.dataset = lightgbm.Dataset(fold.X_fit, labels, weight=weights, params=params)
        self.shape = fold.X_fit.shape
        self.nbytes = fold.X_fit.size + 4096 * fold.X_fit.shape[1]


class Growing:
    """A model that is grown only as far as it is asked, and so scores many sizes from one fit."""

    def __init__(self, rows: _Binned, params: dict[str, Any], gradients: Callable | None) -> None:
        import lightgbm

        self._booster, self._gradients = lightgbm.Booster(params, rows.dataset), gradients
        self._sizes = [0]
        """The model's size after each round, since a round that finds no split adds nothing."""
        n_rows, n_columns = rows.shape
        histograms = 16 * min(n_rows, 255) * n_columns * params.get("num_leaves", 31)
        self.nbytes = histograms + params.get("num_class", 2) * (32 * n_rows + 500_000)

    def raw_scores(self, X: np.ndarray, n_rounds: int) -> np.ndarray:
        while len(self._sizes) <= n_rounds:
            found_no_split = self._booster.update(fobj=self._gradients)
            self._sizes.append(self._sizes[-1] + (not found_no_split))
        # The first round is always kept, for the prevalence that it holds.
        size = max(self._sizes[n_rounds], 1)
        raw = self._booster.predict(X, num_iteration=size, raw_score=True, num_threads=1)
        return np.asarray(raw).reshape(len(X), -1)
