"""One column for each category, placed after the numbers."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import OneHotEncoder

from nestling.pipeline.stage import Stage
from nestling.pipeline.steps.step import Fitting, Step
from nestling.settings import Method


class Encode(Step):
    name = "encode"
    ability = None
    takes_gaps = True

    def is_on(self, method: Method) -> bool:
        return True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        dataset = fitting.dataset
        # Two categories are one number, so that yes/no and 1/0 give the same result.
        sizes = np.array([len(dataset.levels.get(name, ())) for name in dataset.features])
        is_category = (sizes > 0) & (sizes != 2)
        numeric, categorical = np.flatnonzero(~is_category), np.flatnonzero(is_category)
        if not len(categorical):
            return stage
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        widths = list(map(len, one_hot.fit(stage.fold.X_fit[:, categorical]).categories_))
        example = stage.fold.X_fit[:1].copy()

        def stock() -> Any:
            frozen = ("categorical", FrozenEstimator(one_hot), categorical)
            return ColumnTransformer([("numeric", "passthrough", numeric), frozen]).fit(example)

        return stage.mapped(
            lambda X: np.hstack([X[:, numeric], one_hot.transform(X[:, categorical])]),
            (self.name, stock),
            owners=np.concatenate([numeric, np.repeat(categorical, widths)]),
            n_numeric=len(numeric),
        )
