"""Fill the gaps in numeric columns."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from nestling.pipeline.stage import Stage
from nestling.pipeline.steps.step import Fitting, Step


class Impute(Step):
    name = "impute"
    sentence = "Any gaps in numeric features were filled by {}."
    takes_gaps = True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        if not stage.n_numeric:
            return stage
        imputer, X = fitting.estimator(), stage.numeric.copy()
        if hasattr(imputer, "keep_empty_features"):  # A fold may lack all of a rare measurement.
            imputer.keep_empty_features = True
        # The iterative imputer warns at its cap on rounds, which is no fault of the classifier.
        with warnings.catch_warnings(action="ignore"):
            is_knn = isinstance(imputer, KNNImputer)
            fitted = _in_even_units(imputer, X) if is_knn else imputer.fit(X, stage.fold.y_fit)
        owners = stage.owners[: stage.n_numeric]
        if flags := getattr(imputer, "indicator_", None):
            owners = np.concatenate([owners, owners[flags.features_]])
        consulted = frozenset() if type(imputer) is SimpleImputer else stage.numeric_features
        filled = stage.with_numeric(self.name, fitted, owners)
        return replace(filled, consulted=stage.consulted | consulted)


def _in_even_units(imputer: KNNImputer, X: np.ndarray) -> Any:
    """Else the feature with the largest units would choose the neighbours alone."""
    is_empty = np.isnan(X).all(axis=0)
    spread = StandardScaler().fit(np.where(is_empty, 0, X)).scale_
    imputer.fit(X / spread)
    n_flags = len(imputer.indicator_.features_) if imputer.add_indicator else 0
    there, back = (
        FunctionTransformer(partial(np.multiply, factors))
        for factors in (1 / spread, np.append(spread, np.ones(n_flags)))
    )
    return make_pipeline(there, imputer, back)
