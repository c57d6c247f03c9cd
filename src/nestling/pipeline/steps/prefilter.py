"""Drop columns before the search selects among them, with any scikit-learn selector."""

from typing import Any, Self

import numpy as np
import scipy
from sklearn.base import BaseEstimator

from nestling.pipeline.stage import Stage
from nestling.pipeline.steps.step import Fitting, Step


class Prefilter(Step):
    name = "prefilter"
    ability = "get_support"
    sentence = "Columns were filtered by {}, on the training rows."
    drops_features = True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        selector = fitting.estimator().fit(stage.fold.X_fit.copy(), stage.fold.y_fit)
        return stage.keeping(self.name, np.flatnonzero(selector.get_support()))


class CorrelationFilter(BaseEstimator):
    """Drops a column whose Spearman correlation with an earlier kept one passes `threshold`."""

    def __init__(self, threshold: float = 0.9) -> None:
        self.threshold = threshold

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        if not 0 < self.threshold <= 1:
            raise ValueError(f"The threshold must be above 0 and at most 1, not {self.threshold}.")
        ranks = scipy.stats.rankdata(X, axis=0).T - (len(X) + 1) / 2
        ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)
        # Against the kept columns alone, since a whole matrix of a wide table takes gigabytes.
        kept, n_kept = np.empty_like(ranks, order="C"), 0
        self.support_ = np.zeros(len(ranks), bool)
        for index, column in enumerate(ranks):
            if np.abs(kept[:n_kept] @ column).max(initial=0) <= self.threshold + 1e-12:
                kept[n_kept], self.support_[index] = column, True
                n_kept += 1
        return self

    def get_support(self) -> np.ndarray:
        return self.support_
