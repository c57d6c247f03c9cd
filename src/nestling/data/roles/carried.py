"""Columns that go along with the rows, and are never features."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import key, name_key
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.unreadable import require_numbers
from nestling.data.dataset import Levels
from nestling.data.roles.dates import read_dates
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

NEVER_TESTED = -1
MAX_SITES = 200
_TRAINING_MARKS = ("-1", "train", "training")


def carry(table: Table, spec: DatasetSpec, findings: Findings) -> tuple[dict[str, Levels], Table]:
    """The values of each role that the settings fill, and the table without those columns."""
    if spec.date_order and spec.date is None:
        raise NestlingError("dataset.date_order needs dataset.date, the column of dates.")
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
        carried[role] = read(column, spec)
        findings.left_out[noun].append(column.name)
        taken.append(column)
    # One column may give both the patients and their folds.
    staying = table.named(spec.group) if spec.group in table else []
    rest = tuple(each for each in table.columns if each in staying or each not in taken)
    return carried, replace(table, columns=rest)


def _require_free(column: Column, role: str, spec: DatasetSpec) -> None:
    named = {"target": [spec.target or ""], "time": [spec.time or ""]}
    named |= {each: getattr(spec, each) for each in ("features", "drop", "keep", "categorical")}
    if role == "site":
        named["group"] = [spec.group or ""]
    for setting, names in named.items():
        if name_key(column.name) in map(name_key, names):
            raise NestlingError(
                f"'{column.name}' is dataset.{role}, so take it out of dataset.{setting}."
            )


def sorted_levels(column: Column) -> Levels:
    """Numbers by size, then words by the alphabet. The order of the rows plays no part."""
    sizes = pd.to_numeric(pd.Series(column.labels), errors="coerce").fillna(np.inf).tolist()
    keys = [(size, label.casefold()) for size, label in zip(sizes, column.labels, strict=True)]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return Levels(np.argsort(order)[column.codes], tuple(column.labels[code] for code in order))


def _sites(column: Column, spec: DatasetSpec) -> Levels:
    if not 2 <= len(column.labels) <= MAX_SITES:
        raise NestlingError(
            f"dataset.site '{column.name}' has {wording.count(len(column.labels), 'value')}, and "
            f"must have from 2 to {MAX_SITES}."
        )
    return sorted_levels(column)


def _weights(column: Column, spec: DatasetSpec) -> Levels:
    weights = require_numbers(column)
    if (is_bad := ~((weights > 0) & np.isfinite(weights))).any():
        raise Refusal(
            "bad-weight",
            f"A weight must be above 0, and '{column.name}' is not in "
            f"{wording.rows(column.lines[is_bad])}. Correct it, or leave them out.",
            filter=f"{column.name} > 0",
        )
    return Levels(weights / weights.mean(), ())


def _folds(column: Column, spec: DatasetSpec) -> Levels:
    """Numbered from 0, in the order of the values."""
    labels = np.array([key(label) for label in column.labels])[column.codes]
    is_tested = ~np.isin(labels, _TRAINING_MARKS)
    values = labels if column.words.any() else column.numbers
    folds = np.full(len(labels), NEVER_TESTED)
    folds[is_tested] = np.unique(values[is_tested], return_inverse=True)[1]
    return Levels(folds, ())


ROLES: dict[str, tuple[str, Callable[[Column, DatasetSpec], Levels]]] = {
    "weight": ("sample weights", _weights),
    "folds": ("folds", _folds),
    "site": ("sites", _sites),
    "date": ("dates", lambda column, spec: read_dates(column, spec.date_order)),
}
"""By the `dataset.` setting that names the column: what it holds, and how it is read."""
