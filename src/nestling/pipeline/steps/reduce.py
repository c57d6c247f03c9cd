"""Replace all columns by fewer, as PCA does."""

from dataclasses import replace

from nestling.components.estimators import fit_transform
from nestling.pipeline.stage import Stage
from nestling.pipeline.steps.step import Fitting, Step


class Reduce(Step):
    name = "reduce"
    counts = ("n_components",)

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        reducer = fitting.estimator()
        trained = fit_transform(reducer, stage.fold.X_fit.copy(), stage.fold.y_fit)
        whole = replace(stage, n_numeric=len(stage.owners))
        return whole.with_numeric(self.name, reducer, trained=trained)

    def most(self, stage: Stage) -> int:
        return min(stage.fold.X_fit.shape)
