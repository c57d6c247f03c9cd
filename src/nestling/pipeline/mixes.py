"""Models and steps that cannot work together, or on a table, are refused before any work."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from nestling.components.building import build
from nestling.components.estimators import parts_of
from nestling.data.dataset import Dataset
from nestling.data.wording import listing
from nestling.pipeline.families import family_of
from nestling.pipeline.learner import final_estimator
from nestling.pipeline.steps import steps_of
from nestling.pipeline.templates import BY_CLASS, settled
from nestling.settings import Method

BY_COLUMN_POSITION = (
    "categorical_features",
    "cat_features",
    "monotonic_cst",
    "monotone_constraints",
    "interaction_cst",
    "interaction_constraints",
)
BY_CLASS_POSITION = ("priors", "class_prior", "class_weights")


def refusals(method: Method, dataset: Dataset) -> Iterator[str]:
    names = ["model", *(step.name for step in steps_of(method) if step.ability)]
    # Settling refuses a weight for a class that the table lacks.
    built = {name: settled(build(method.step(name)), 0, dataset.classes) for name in names}
    yield from filter(None, (step.refusal(method, dataset) for step in steps_of(method)))
    for name, estimator in built.items():
        tuned = method.space.steps.get(name, {})
        for prefix, part in parts_of(estimator):
            own = {key.removeprefix(prefix) for key in tuned if key.startswith(prefix)}
            yield from filter(None, [family_of(part).refusal(part, own, len(dataset.classes))])
            yield from _on_columns(name, part, method, dataset)
            yield from _on_classes(part, dataset)
    if dataset.weights is not None:
        yield from _on_weights(built["model"])
    yield from _on_gaps(method, dataset, built)


def _on_columns(name: str, part: Any, method: Method, dataset: Dataset) -> Iterator[str]:
    """Positions in the user's table are not those of the array that a part gets."""
    if isinstance(part, ColumnTransformer) and name != "transform":
        yield (
            f"{name} picks columns with a ColumnTransformer, but gets them encoded and in another "
            "order. Give that part as transform, which gets the columns by name."
        )
    params = part.get_params(deep=False)
    positional = [key for key in BY_COLUMN_POSITION if params.get(key) not in (None, "from_dtype")]
    for _, _, columns in params["transformers"] if isinstance(part, ColumnTransformer) else ():
        picked = list(columns) if isinstance(columns, list | tuple) else [columns]
        positional += ["columns" for each in picked if isinstance(each, int | slice)]
        for column in (
            c for c in picked if isinstance(c, str) and len(dataset.levels.get(c, ())) > 2
        ):
            yield f"transform gets only numeric columns, and '{column}' is a category."
    if positional and not _keeps_positions(method, dataset):
        yield (
            f"{type(part).__name__} gives {positional[0]} by position, but here columns are "
            "dropped, added or reordered before it. Leave that out or, in transform, use names."
            " Gap flags are added columns too, and impute=median has none."
        )


def _keeps_positions(method: Method, dataset: Dataset) -> bool:
    is_whole = not (dataset.account and dataset.account.left_out)
    has_flags = method.step("impute").params.get("add_indicator") and np.isnan(dataset.X).any()
    is_numeric = all(len(levels) == 2 for levels in dataset.levels.values())
    steps = {step.name for step in steps_of(method)} - {"encode", "impute", "scale", "resample"}
    return is_whole and is_numeric and not steps and not has_flags


def _on_classes(part: Any, dataset: Dataset) -> Iterator[str]:
    """A part sees the classes as codes, in Nestling's order."""
    params, values = part.get_params(deep=False), list(dataset.class_values or dataset.classes)
    for key in (
        key for key in BY_CLASS_POSITION if isinstance(params.get(key), list | tuple | np.ndarray)
    ):
        if values != sorted(values):
            yield (
                f"{key} lists the classes in sorted order, but the model sees them as "
                f"{listing(dataset.classes)}. Leave it out, or weight them with a dictionary."
            )
    grids = params.get("param_grid") or params.get("param_distributions") or []
    for grid in grids if isinstance(grids, list) else [grids]:
        for key in (key for key in grid if key.endswith(BY_CLASS)):
            if any(isinstance(each, dict) for each in grid[key]):
                yield f"The {key} in your grid would go by Nestling's codes. Set it on the model."
    if params.get("decision_function_shape") == "ovo" and len(values) > 2:
        yield "decision_function_shape=ovo scores pairs of classes, not classes. Use ovr."


def _on_weights(model: Any) -> Iterator[str]:
    """A wrapper takes weights whether or not what it wraps does."""
    parts = [part for _, part in parts_of(final_estimator(model)[1]) if hasattr(part, "predict")]
    resamplers = [
        part
        for _, part in parts_of(model)
        if hasattr(part, "sampling_strategy") and not hasattr(part, "predict")
    ]
    for part in [*resamplers, *parts]:
        arguments = inspect.signature(part.fit).parameters.values()
        takes = any(
            each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in arguments
        )
        if not takes or isinstance(part, Pipeline) or part in resamplers:
            yield (
                f"{type(part).__name__} takes no sample weights here. Choose another model, or "
                "leave out dataset.weight."
            )


def _on_gaps(method: Method, dataset: Dataset, built: dict[str, Any]) -> Iterator[str]:
    imputers = {
        name: part
        for name in ("model", "transform")
        for _, part in (parts_of(built[name]) if name in built else ())
        if any(kind.__module__.startswith("sklearn.impute") for kind in type(part).__mro__)
    }
    if "impute" in built:
        for name, imputer in imputers.items() if np.isnan(dataset.X).any() else ():
            yield (
                f"The {type(imputer).__name__} in your {name} would never see a gap, since "
                f"impute={method.step('impute').name} comes first. Set impute=none."
            )
    elif "transform" not in imputers:  # Though this table may have no gaps, a new patient will.
        if needy := [step.name for step in steps_of(method) if not step.takes_gaps]:
            yield f"{needy[0]} needs the gaps filled, so it does not go with impute=none."
        if not (imputers or get_tags(final_estimator(built["model"])[1]).input_tags.allow_nan):
            yield f"model {method.model.name} cannot take gaps, so it does not go with impute=none."
