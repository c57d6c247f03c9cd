"""Models and steps that cannot work together, or on a table, are refused before any work."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from nestling.components.building import build
from nestling.components.estimators import parts_of
from nestling.data.dataset import Dataset
from nestling.pipeline.learner import final_estimator
from nestling.pipeline.steps import steps_of
from nestling.pipeline.templates import settled
from nestling.settings import Method


def refusals(method: Method, dataset: Dataset) -> Iterator[str]:
    model, name = build(method.model), method.model.name
    yield from filter(None, (step.refusal(method, dataset) for step in steps_of(method)))
    if any(isinstance(part, ColumnTransformer) for _, part in parts_of(model)):
        yield (
            f"model {name} picks columns with a ColumnTransformer, but a model gets them encoded "
            "and in another order. Give that part as transform, which gets the columns by name."
        )
    if dataset.weights is not None and not has_fit_parameter(
        final_estimator(model)[1], "sample_weight"
    ):
        yield f"model {name} takes no sample weights. Choose another, or leave out dataset.weight."
    yield from _on_gaps(method, dataset, model)
    for each in (method.model, *method.steps.values()):
        if each.target:  # This refuses a class that the table lacks.
            settled(build(each), 0, dataset.classes)


def _on_gaps(method: Method, dataset: Dataset, model: Any) -> Iterator[str]:
    own_imputer = next(filter(_fills_gaps, (part for _, part in parts_of(model))), None)
    if method.step("impute").target:
        if own_imputer and np.isnan(dataset.X).any():
            yield (
                f"The {type(own_imputer).__name__} in your model would never see a gap, since "
                f"impute={method.step('impute').name} comes first. Set impute=none."
            )
        return
    # Though this table may have no gaps, a new patient will.
    if needy := [step.name for step in steps_of(method) if not step.takes_gaps]:
        yield f"{needy[0]} needs the gaps filled, so it does not go with impute=none."
    if not (own_imputer or get_tags(final_estimator(model)[1]).input_tags.allow_nan):
        yield f"model {method.model.name} cannot take gaps, so it does not go with impute=none."


def _fills_gaps(part: Any) -> bool:
    return any(kind.__module__.startswith("sklearn.impute") for kind in type(part).__mro__)
