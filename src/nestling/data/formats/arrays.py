"""A notebook's X, y and groups as one frame."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


def combine(
    X: Any, y: Any, groups: Any, spec: DatasetSpec, weights: Any = None
) -> tuple[pd.DataFrame, DatasetSpec]:
    """The frame, and the settings that name its target, group and weight columns."""
    indexes = [
        each.index for each in (X, y, groups, weights) if isinstance(each, pd.Series | pd.DataFrame)
    ]
    frame = as_frame(X)
    names = {"target": spec.target, "group": spec.group, "weight": spec.weight}
    given = (("target", "y", y), ("group", "groups", groups), ("weight", "sample_weight", weights))
    for role, argument, values in given:
        if isinstance(values, str):
            names[role] = values
        elif values is not None:
            series = _series(argument, values, len(frame)).set_axis(frame.index)
            frame, name = _attach(frame, series, role)
            # `dataset.group=none` still holds, and the column then says who is split.
            declined = role == "group" and spec.group == "none"
            names[role] = "none" if declined else name
            if declined:
                frame = frame.rename(columns={name: _free_name(frame, "patient id")})
    if any(not index.equals(indexes[0]) for index in indexes[1:]):
        raise NestlingError(
            "X and the arrays beside it have different indexes, so their rows may not match. "
            "Align them, as in y.loc[X.index], or pass y.to_numpy() to match by position."
        )
    return frame, replace(
        spec, target=names["target"], group=names["group"], weight=names["weight"]
    )


def as_frame(X: Any) -> pd.DataFrame:
    if hasattr(X, "toarray"):
        raise NestlingError("X is a sparse matrix. Pass X.toarray().")
    if isinstance(X, list | tuple) and len({np.size(row) for row in X}) > 1:
        raise NestlingError("The rows of X differ in length.")
    try:
        frame = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)
    except (TypeError, ValueError) as error:
        raise NestlingError(f"X must be a table of rows and columns: {error}") from error
    if isinstance(frame.columns, pd.RangeIndex) and not isinstance(X, pd.DataFrame):
        frame.columns = pd.Index([f"c{position + 1}" for position in range(frame.shape[1])])
    return frame.rename(columns=str)


def _series(argument: str, values: Any, size: int) -> pd.Series:
    is_records = getattr(getattr(values, "dtype", None), "names", None)
    if argument == "y" and (is_records or np.shape(values)[1:] == (2,)):
        raise NestlingError(
            "y must hold one value for each row of X. For a time to an event, y is the status, and "
            'dataset={"time": "days"} names the column of X that holds the times.'
        )
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = pd.DataFrame(values).iloc[:, 0]
    if np.ndim(values) != 1:
        raise NestlingError(f"{argument} must hold one value for each row of X.")
    if len(values) != size:
        raise NestlingError(f"X has {size:,} rows, but {argument} has {len(values):,}.")
    return pd.Series(values)


def _attach(frame: pd.DataFrame, series: pd.Series, role: str) -> tuple[pd.DataFrame, str]:
    """The frame with the series in it. A column that already is the series takes its role."""
    for name, column in frame.items():
        # Under another name, a copy of the target is a mistake, which the checks report.
        if (role == "group" or name == series.name) and column.equals(series):
            return frame, str(name)
    name = _free_name(frame, series.name if isinstance(series.name, str) else role)
    return pd.concat([frame, series.rename(name)], axis=1), name


def _free_name(frame: pd.DataFrame, name: str) -> str:
    return _free_name(frame, name + "_") if name in frame else name
