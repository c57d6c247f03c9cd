"""A user's own transformer, on the filled numeric columns in their own units."""

from functools import partial

import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from nestling.components.estimators import fit_transform
from nestling.data.cells.labels import numbered
from nestling.data.dataset import Dataset
from nestling.pipeline.stage import DERIVED, Stage
from nestling.pipeline.steps.step import Fitting, Step
from nestling.settings import Method


class Transform(Step):
    name = "transform"
    sentence = "Numeric features were then transformed by {}."
    takes_gaps = True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        named = FunctionTransformer(partial(pd.DataFrame, columns=_names(stage, fitting.dataset)))
        transformer = fitting.estimator()
        trained = fit_transform(transformer, named.transform(stage.numeric), stage.fold.y_fit)
        # As a function, since a pipeline would take a transformer with no state to be unfitted.
        fitted = make_pipeline(named, FunctionTransformer(transformer.transform))
        return stage.with_numeric(self.name, fitted, trained=trained)

    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        if all(len(dataset.levels.get(name, ())) > 2 for name in dataset.features):
            return f"transform works on numeric features, and {dataset.name} has none."
        if method.select.method != "none" or method.step("prefilter").target:
            return (
                "After transform, a column belongs to no one feature, so select and prefilter "
                "cannot follow it. Give your transformer as reduce, which comes after them."
            )
        return None


def _names(stage: Stage, dataset: Dataset) -> list[str]:
    owners = stage.owners[: stage.n_numeric]
    return numbered(["derived" if each == DERIVED else dataset.features[each] for each in owners])
