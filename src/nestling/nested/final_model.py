"""What the model that was fitted on all rows takes with it."""

from typing import Any

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.plan import why_optimistic
from nestling.pipeline.families import family_of
from nestling.pipeline.stage import Stage
from nestling.predictor.fitted import Fitted
from nestling.predictor.inputs import Input
from nestling.predictor.model import Predictor
from nestling.predictor.usual import Usual
from nestling.settings import Method
from nestling.tasks import TASKS


def guarded(fitted: Fitted, method: Method, dataset: Dataset) -> Predictor:
    """The model, with what its guard must know of the training rows."""
    used = set(fitted.used)
    inputs = tuple(
        Input(
            name,
            Usual.learn(values, name in dataset.levels),
            dataset.levels.get(name, ()),
            dataset.units.get(name, (1.0, 0.0)),
            dataset.markers.get(name, frozenset()),
            dataset.value_labels.get(name, {}),
        )
        for name, values in zip(dataset.features, dataset.X.T, strict=True)
        if name in used
    )
    parts = (c for m in method.single_methods() for c in (m.model, *m.steps.values()))
    own_files = (each.sources for each in parts)
    return TASKS[method.task].predictor(
        fitted,
        dataset,
        features=dataset.features,
        inputs=inputs,
        decimal=method.dataset.decimal,
        optimistic=why_optimistic(method, dataset),
        sources=list(filter(None, own_files)),
        patient_column=dataset.group_column if method.unit == "patient" else None,
        patient_pattern=method.dataset.group_pattern if method.unit == "patient" else None,
    )


def linear_weights(model: Any, stage: Stage, dataset: Dataset) -> dict[str, list[float]] | None:
    """Each feature's weights per standard deviation, if the model has such a thing."""
    coefficients = family_of(model).coefficients(model)
    if (
        coefficients is None
        or not stage.is_standardised
        or coefficients.shape[1] != len(stage.owners)
    ):
        return None
    weights = {}
    for index in np.unique(stage.owners):
        name, own = dataset.features[index], coefficients[:, stage.owners == index]
        levels = dataset.levels.get(name, ())
        if len(levels) <= 2 and own.shape[1] > 1:
            weights[f"{name} (missing)"] = own[:, 1].tolist()
        if len(levels) > 2:
            # A level whose column was filtered out has a weight of 0.
            if own.shape[1] < len(np.unique(dataset.X[:, index])):
                own = np.column_stack([own, np.zeros(len(own))])
            own = np.ptp(own, axis=1, keepdims=True)
        elif levels and levels != dataset.contrasts[name]:
            own = -own
        weights[name] = own[:, 0].tolist()
    return weights
