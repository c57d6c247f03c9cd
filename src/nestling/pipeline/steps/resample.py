"""Add or drop training rows. It comes before selection, so that one result serves every mask."""

from dataclasses import replace
from typing import Any

import numpy as np

from nestling.data.dataset import Dataset
from nestling.pipeline.stage import DERIVED, Stage
from nestling.pipeline.steps.step import Fitting, Step
from nestling.settings import Method


class Resample(Step):
    name = "resample"
    ability = "fit_resample"
    sentence = "Training rows were resampled by {}; test rows never were."
    counts = ("k_neighbors",)
    changes_rows = True

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        from imblearn.over_sampling import SMOTE, RandomOverSampler

        X, y = stage.fold.X_fit, stage.fold.y_fit
        # A lone event has no neighbour to move towards, so it can only be repeated.
        if fitting.params.get("k_neighbors") == 0:
            X, y = RandomOverSampler(random_state=fitting.seed).fit_resample(X, y)
        elif type(fitting.template) is SMOTE and (groups := _category_columns(stage, fitting)):
            X, y = _categorical_smote(fitting.estimator(), X, y, groups)
        else:
            X, y = fitting.estimator().fit_resample(X.copy(), y)
        return replace(stage, fold=replace(stage.fold, X_fit=np.ascontiguousarray(X), y_fit=y))

    def most(self, stage: Stage) -> int:
        return int(np.bincount(stage.fold.y_fit).min()) - 1

    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        if dataset.outcome is not None:
            return f"resample evens out classes, and task={method.task} has none. Leave it out."
        if dataset.weights is None:
            return None
        return "A resampled row has no sample weight. Use resample=none with dataset.weight."


def _category_columns(stage: Stage, fitting: Fitting) -> list[np.ndarray]:
    """The columns of each category. Two values count as one, so that 1/0 is as yes/no."""
    groups = []
    for column, owner in enumerate(stage.owners[: stage.n_numeric]):
        values = stage.fold.X_fit[:, column]
        # Before a gap was filled with a third value.
        raw = values if owner == DERIVED else fitting.dataset.X[fitting.train, owner]
        if 2 in (len(np.unique(values)), len(np.unique(raw[~np.isnan(raw)]))):
            groups.append(np.array([column]))
    one_hot = stage.owners[stage.n_numeric :]
    return groups + [
        stage.n_numeric + np.flatnonzero(one_hot == each) for each in np.unique(one_hot)
    ]


def _categorical_smote(
    smote: Any, X: np.ndarray, y: np.ndarray, groups: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """SMOTE-NC, or SMOTE-N with no numbers: a new row takes its neighbours' commonest category."""
    from imblearn.over_sampling import SMOTEN, SMOTENC

    numeric = np.setdiff1d(np.arange(X.shape[1]), np.concatenate(groups))
    coded = [np.unique(X[:, columns], axis=0, return_inverse=True) for columns in groups]
    table = np.column_stack([*(codes for _, codes in coded), X[:, numeric]])
    settings = smote.get_params(deep=False)
    sampler = SMOTENC(list(range(len(groups))), **settings) if len(numeric) else SMOTEN(**settings)
    table, y = sampler.fit_resample(table, y)
    resampled = np.empty((len(table), X.shape[1]))
    resampled[:, numeric] = table[:, len(groups) :]
    for columns, (levels, _), codes in zip(groups, coded, table.T, strict=False):
        resampled[:, columns] = levels[codes.astype(int)]
    return resampled, y
