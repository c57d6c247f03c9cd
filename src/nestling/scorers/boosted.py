"""The fast scorer for boosted trees: LightGBM, on bins that a fold's trials share.

scikit-learn's histogram boosting is the same algorithm, so its trials are ranked here too.
"""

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
    binning: dict[str, Any] = {
        name: params.pop(name) for name in ("max_bin", "min_data_in_bin") if name in params
    }
    rows = cache.get(
        (fold, "lightgbm", class_weight, repr(binning)),
        lambda: _Binned(fold, class_weight, binning),
    )
    params = QUIET | {name: value for name, value in params.items() if value is not None}
    growing = cache.get((rows, repr(sorted(params.items()))), lambda: _Growing(rows, params))
    return Scores(*(growing.raw_scores(X, n_estimators) for X in (fold.X_test, fold.X_real)))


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
    **same: Any,
) -> Scores:
    """HistGradientBoostingClassifier's arguments."""
    if early_stopping == "auto" and len(fold.X_fit) > 10_000:
        raise NotCovered
    # With more than two classes, LightGBM multiplies the curvature of the loss by this.
    n_classes = int(fold.y_fit.max()) + 1
    factor = n_classes / (n_classes - 1) if n_classes > 2 else 1
    return score(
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


class _Binned:
    def __init__(self, fold: Fold, class_weight: str | None, binning: dict[str, Any]) -> None:
        import lightgbm

        counts = np.bincount(fold.y_fit)
        weights = (len(fold.y_fit) / (len(counts) * counts))[fold.y_fit] if class_weight else None
        # Its filter would tie the bins to one trial's leaf size.
        params = QUIET | binning | {"feature_pre_filter": False}
        self.dataset = lightgbm.Dataset(fold.X_fit, fold.y_fit, weight=weights, params=params)
        self.n_classes, self.shape = len(counts), fold.X_fit.shape
        self.nbytes = fold.X_fit.size + 4096 * fold.X_fit.shape[1]


class _Growing:
    """A model that is grown only as far as it is asked, and so scores many sizes from one fit."""

    def __init__(self, rows: _Binned, params: dict[str, Any]) -> None:
        import lightgbm

        task = {"objective": "multiclass", "num_class": rows.n_classes}
        task = {"objective": "binary"} if rows.n_classes == 2 else task
        self._booster = lightgbm.Booster(params | task, rows.dataset)
        self._sizes = [0]
        """The model's size after each round, since a round that finds no split adds nothing."""
        n_rows, n_columns = rows.shape
        histograms = 16 * min(n_rows, 255) * n_columns * params.get("num_leaves", 31)
        self.nbytes = histograms + rows.n_classes * (32 * n_rows + 500_000)

    def raw_scores(self, X: np.ndarray, n_rounds: int) -> np.ndarray:
        while len(self._sizes) <= n_rounds:
            found_no_split = self._booster.update()
            self._sizes.append(self._sizes[-1] + (not found_no_split))
        # The first round is always kept, for the prevalence that it holds.
        size = max(self._sizes[n_rounds], 1)
        raw = self._booster.predict(X, num_iteration=size, raw_score=True, num_threads=1)
        return np.asarray(raw).reshape(len(X), -1)
