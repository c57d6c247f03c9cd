"""Columns that go along with the rows, and are never features."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import key, name_key
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.unreadable import require_numbers
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

NEVER_TESTED = -1
_TRAINING_MARKS = ("-1", "train", "training")


def carry(
    table: Table, spec: DatasetSpec, findings: Findings
) -> tuple[dict[str, np.ndarray], Table]:
    """The values of each role that the settings fill, and the table without those columns."""
    carried, taken = {}, []
    for role, (noun, read) in ROLES.items():
        if (name := getattr(spec, role)) is None:
            continue
        column = table[name]
        _require_free(column, role, spec)
        if column.gaps.any():
            raise Refusal(
                f"empty-{role}",
                f"dataset.{role} '{column.name}' is empty in "
                f"{wording.rows(column.lines[column.gaps])}. Fill it in, or leave them out.",
                filter=f"{column.name} != NA",
            )
        carried[role] = read(column)
        findings.left_out[noun].append(column.name)
        taken.append(column)
    # One column may give both the patients and their folds.
    staying = table.named(spec.group) if spec.group in table else []
    rest = tuple(each for each in table.columns if each in staying or each not in taken)
    return carried, replace(table, columns=rest)


def _require_free(column: Column, role: str, spec: DatasetSpec) -> None:
    named = {"target": [spec.target or ""]}
    named |= {each: getattr(spec, each) for each in ("features", "drop", "keep", "categorical")}
    for setting, names in named.items():
        if name_key(column.name) in map(name_key, names):
            raise NestlingError(
                f"'{column.name}' is dataset.{role}, so take it out of dataset.{setting}."
            )


def _weights(column: Column) -> np.ndarray:
    weights = require_numbers(column)
    if (is_bad := ~((weights > 0) & np.isfinite(weights))).any():
        raise Refusal(
            "bad-weight",
            f"A weight must be above 0, and '{column.name}' is not in "
            f"{wording.rows(column.lines[is_bad])}. Correct it, or leave them out.",
            filter=f"{column.name} > 0",
        )
    return weights / weights.mean()


def _folds(column: Column) -> np.ndarray:
    """Numbered from 0, in the order of the values."""
    labels = np.array([key(label) for label in column.labels])[column.codes]
    is_tested = ~np.isin(labels, _TRAINING_MARKS)
    values = labels if column.words.any() else column.numbers
    folds = np.full(len(labels), NEVER_TESTED)
    folds[is_tested] = np.unique(values[is_tested], return_inverse=True)[1]
    return folds


ROLES: dict[str, tuple[str, Callable[[Column], np.ndarray]]] = {
    "weight": ("sample weights", _weights),
    "folds": ("folds", _folds),
}
"""By the `dataset.` setting that names the column: what it holds, and how it is read."""
