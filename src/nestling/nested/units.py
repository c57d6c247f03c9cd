"""What the metrics count: rows or, with `unit=patient`, patients."""

from typing import NamedTuple

import numpy as np

from nestling.data.dataset import Dataset
from nestling.data.wording import count
from nestling.settings import Method


class Units(NamedTuple):
    rows: np.ndarray
    """The row that stands for each unit: a patient's first."""
    patients: np.ndarray | None
    """The unit of each of the given rows, from 0. None if every row is one."""


def units_of(rows: np.ndarray, method: Method, dataset: Dataset) -> Units:
    if method.unit == "row" or dataset.groups is None:
        return Units(rows, None)
    _, first, patients = np.unique(dataset.groups[rows], return_index=True, return_inverse=True)
    return Units(rows[first], patients)


def refusal(method: Method, dataset: Dataset) -> str | None:
    if method.unit == "row":
        return None
    if dataset.groups is None or dataset.group_column is None:
        return "unit=patient needs dataset.group, the column that names each row's patient."
    first = np.unique(dataset.groups, return_index=True)[1][dataset.groups]
    constant = {"outcome": dataset.truth, "weight": dataset.weights}
    if method.protocol == "by_site":  # A patient at two sites would be decided on twice.
        constant["site"] = dataset.carried.get("site")
    for name, values in constant.items():
        if values is not None and (varies := values != values[first]).any():
            patients = count(len(np.unique(dataset.groups[varies])), "patient")
            return (
                f"unit=patient needs one {name} for each patient, and it changes between the rows "
                f"of {patients}. Give all of a patient's rows the same, or use unit=row."
            )
    return None
