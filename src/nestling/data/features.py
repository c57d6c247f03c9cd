"""The columns that become features, as a matrix of numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.checks.kinds import holds_dates, means_numbers, require_numbers
from nestling.data.limits import MAX_CELLS, MAX_LEVELS
from nestling.data.rules import conversion
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


@dataclass(frozen=True, eq=False)
class Features:
    X: np.ndarray
    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    units: dict[str, tuple[float, float]]


def build_features(
    table: Table, target: Column, ids: Sequence[Column], spec: DatasetSpec, findings: Findings
) -> Features:
    categorical = {column for name in spec.categorical for column in table.named(name)}
    values: dict[str, np.ndarray] = {}
    levels = {}
    for column in _candidates(table, target, ids, spec, findings):
        declared = column.nominal or column in categorical
        try:
            reason, numeric = _classify(column, declared, spec)
        except NestlingError as error:
            findings.refuse("unreadable-column", str(error))
            reason, numeric = "unreadable", False
        if reason:
            findings.left_out[reason].append(column.name)
        elif numeric:
            values[column.name] = column.numbers
        else:
            values[column.name] = np.where(column.codes < 0, np.nan, column.codes)
            levels[column.name] = column.labels
    if not values:
        reasons = "; ".join(f"{k}: {wording.listing(v)}" for k, v in findings.left_out.items())
        raise NestlingError(f"No column is left to be a feature ({reasons or 'only the target'}).")
    _limit_indicators(levels, len(table))
    units = convert_units(values, levels, table, spec)
    return Features(stack(values), tuple(values), levels, units)


def stack(values: dict[str, np.ndarray]) -> np.ndarray:
    return np.ascontiguousarray(np.array(list(values.values()), dtype=float).T)


def convert_units(
    values: dict[str, np.ndarray],
    levels: dict[str, tuple[str, ...]],
    table: Table,
    spec: DatasetSpec,
) -> dict[str, tuple[float, float]]:
    """Convert `values` in place, and return the factor and offset of each converted feature."""
    units = {}
    for text in spec.units:
        wanted, factor, offset = conversion(str(text))
        column = table[wanted]
        if column.name in levels or column.name in units or column is table[spec.target]:
            raise NestlingError(
                f"dataset.units cannot convert '{column.name}': it takes numeric features, once "
                "each. Thresholds and filters are in the file's own units."
            )
        if column.name in values:
            values[column.name] = values[column.name] * factor + offset
            units[column.name] = (factor, offset)
    return units


def _candidates(
    table: Table, target: Column, ids: Sequence[Column], spec: DatasetSpec, findings: Findings
) -> list[Column]:
    dropped = {column for name in spec.drop for column in table.named(name)}
    listed = {table[name] for name in spec.features}
    kept = []
    for column in table.columns:
        if column is target:
            continue
        if column in ids:
            findings.left_out["ids"].append(column.name)
        elif column in dropped or (listed and column not in listed):
            findings.left_out["as asked"].append(column.name)
        else:
            kept.append(column)
    repeated = dict.fromkeys(column.name for column in kept if len(table.named(column.name)) > 1)
    if repeated:
        findings.refuse(
            "repeated-name",
            f"Several columns share a name: {wording.listing(repeated)}. Rename them in the "
            f"file, or leave them out with {wording.setting('drop', [*spec.drop, *repeated])}.",
        )
    return [column for column in kept if column.name not in repeated]


def _classify(column: Column, declared: bool, spec: DatasetSpec) -> tuple[str | None, bool]:
    """Why the column is of no use, if so, and whether it is numeric."""
    if column.gaps.all():
        return "empty", False
    if column.words.any() and len(column.labels) == 1:
        alleles = {text for text in column.spellings[1] if re.fullmatch(r"(?i)(([a-z])\2)+", text)}
        if len(alleles) > 1:
            raise NestlingError(
                f"Column '{column.name}' has {wording.listing(sorted(alleles))}, which differ only "
                "in case and would be one category. Recode them, for example as 0, 1 and 2."
            )
        return "constant", False
    drop = wording.setting("drop", [*spec.drop, column.name])
    if not declared and holds_dates(column):
        raise NestlingError(
            f"Column '{column.name}' holds dates or times, from "
            f"{wording.rows(column.lines[~column.gaps][:1])} on. Leave it out with {drop}, or "
            "replace it with a number, such as an age or the days since admission."
        )
    if not declared and means_numbers(column):
        as_categories = wording.setting("categorical", [*spec.categorical, column.name])
        numbers = require_numbers(column, f". If they are categories, use {as_categories}")
        return "constant" if np.nanmin(numbers) == np.nanmax(numbers) else None, True
    distinct = len(column.labels)
    if not declared and distinct >= 20 and 2 * distinct > (~column.gaps).sum():
        return "free text", False
    if distinct > MAX_LEVELS:
        raise NestlingError(
            f"Column '{column.name}' has {distinct:,} categories, and the limit is "
            f"{MAX_LEVELS:,}. Merge them into fewer, or leave it out with {drop}."
        )
    return "constant" if distinct == 1 else None, False


def _limit_indicators(levels: dict[str, tuple[str, ...]], rows: int) -> None:
    cells = rows * sum(map(len, levels.values()))
    if cells > MAX_CELLS:
        widest = max(levels, key=lambda name: len(levels[name]))
        raise NestlingError(
            f"With a column for each category the table has {cells:,} cells, and the limit is "
            f"{MAX_CELLS:,}. '{widest}' has the most categories: merge them, or drop it."
        )
