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
from nestling.scorers.fold import Fold

FEWEST_FLAGGED = 10


class Impute(Step):
    name = "impute"
    sentence = "Any gaps in numeric features were filled by {}."
    takes_gaps = True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        if not stage.n_numeric:
            return stage
        imputer, fold = fitting.estimator(), stage.fold
        if _is_median(imputer) and not _has_gaps(fold):
            # It changes nothing here, so only a model that ships has to fit it. One row will do.
            row = np.median(fold.X_fit, axis=0, keepdims=True)
            medians = replace(stage, fold=Fold(row, fold.y_fit[:1], row, row))
            link = self.name, lambda: _filled(self.name, medians, imputer).links[-1][1]()
            return replace(stage, links=(*stage.links, link), is_standardised=False)
        return _filled(self.name, stage, imputer)


def _is_median(imputer: Any) -> bool:
    is_simple = type(imputer) is SimpleImputer
    return is_simple and imputer.strategy == "median" and imputer.missing_values is np.nan


def _has_gaps(fold: Fold) -> bool:
    return any(np.isnan(X).any() for X in (fold.X_fit, fold.X_real, fold.X_test))


def _filled(name: str, stage: Stage, imputer: Any) -> Stage:
    X = stage.numeric.copy()
    if hasattr(imputer, "keep_empty_features"):  # A fold may lack all of a rare measurement.
        imputer.keep_empty_features = True
    # The iterative imputer warns at its cap on rounds, which is no fault of the classifier.
    with warnings.catch_warnings(action="ignore"):
        if isinstance(imputer, KNNImputer):
            fitted = _in_even_units(imputer, X)
        else:
            fitted = imputer.fit(X, stage.fold.y_fit)
            _drop_rare_flags(imputer, stage.numeric)
    owners = stage.owners[: stage.n_numeric]
    consulted = frozenset() if type(imputer) is SimpleImputer else stage.numeric_features
    if flags := getattr(imputer, "indicator_", None):
        filled = stage.with_numeric(name, fitted, np.append(owners, owners[flags.features_]))
        # They stay 0 or 1, as categories do. Scaled, a rare one would outweigh every feature.
        filled = replace(filled, n_numeric=stage.n_numeric)
    else:
        filled = stage.with_numeric(name, fitted, owners)
    return replace(filled, consulted=stage.consulted | consulted)


def _drop_rare_flags(imputer: Any, X: np.ndarray) -> None:
    """With a rare flag, a patient or two would decide for every new one with that gap."""
    if flags := getattr(imputer, "indicator_", None):
        n_gaps = np.isnan(X[:, flags.features_]).sum(axis=0)
        flags.features_ = flags.features_[n_gaps >= FEWEST_FLAGGED]


def _in_even_units(imputer: KNNImputer, X: np.ndarray) -> Any:
    """Fit on scaled columns, or the one with the largest units would choose the neighbours."""
    is_empty = np.isnan(X).all(axis=0)
    spread = StandardScaler().fit(np.where(is_empty, 0, X)).scale_
    imputer.fit(X / spread)
    _drop_rare_flags(imputer, X)
    n_flags = len(imputer.indicator_.features_) if imputer.add_indicator else 0
    there, back = (
        FunctionTransformer(partial(np.multiply, factors))
        for factors in (1 / spread, np.append(spread, np.ones(n_flags)))
    )
    return make_pipeline(there, imputer, back)
