"""Put the numeric columns on one scale."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import make_pipeline

from nestling.components.building import build
from nestling.data.dataset import Dataset
from nestling.pipeline.stage import DERIVED, Stage
from nestling.pipeline.steps.step import Fitting, Step
from nestling.scorers.yeo_johnson import fit_powers
from nestling.settings import Method

COLUMN_BY_COLUMN = (
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)


class Scale(Step):
    name = "scale"
    sentence = "Numeric features were scaled by {}."
    takes_gaps = True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        if not stage.n_numeric:
            return replace(stage, is_standardised=True)
        scaler, owners = fitting.estimator(), stage.owners[: stage.n_numeric]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "n_quantiles")  # It takes one for each row instead.
            X = np.array(stage.numeric, order="F")
            if type(scaler) is preprocessing.PowerTransformer:
                fitted = fit_powers(scaler, X)
            else:
                fitted = _standardising(scaler).fit(X, stage.fold.y_fit)
        consulted = frozenset() if type(scaler) in COLUMN_BY_COLUMN else stage.numeric_features
        is_standard = type(scaler) is preprocessing.StandardScaler and scaler.with_std
        return replace(
            stage.with_numeric(self.name, fitted, owners if _keeps_columns(scaler) else None),
            consulted=stage.consulted | consulted,
            is_standardised=is_standard and DERIVED not in owners,
        )

    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        if method.select.method == "none" or _keeps_columns(build(method.step(self.name))):
            return None
        return (
            f"select cannot tell which feature a column of {method.step(self.name).name} comes "
            "from. Give the class scikit-learn's OneToOneFeatureMixin, or use it as reduce."
        )


def _standardising(scaler: Any) -> Any:
    """Standardise after a rank transform, since the spaces' penalties suit a spread of 1."""
    is_ranks = type(scaler) is preprocessing.QuantileTransformer
    return make_pipeline(scaler, preprocessing.StandardScaler()) if is_ranks else scaler


def _keeps_columns(scaler: Any) -> bool:
    return isinstance(scaler, OneToOneFeatureMixin)
