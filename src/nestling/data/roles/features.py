"""The columns that become features, as a matrix of numbers."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.follow_up import check_follow_up
from nestling.data.checks.kinds import holds_dates, may_be_codes, means_numbers
from nestling.data.checks.measurements import measurements
from nestling.data.checks.unreadable import require_numbers
from nestling.data.copies import copy_numbers
from nestling.data.limits import MAX_CELLS, MAX_LEVELS
from nestling.data.roles.rules import conversion
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

MOST_MARKED = 24
"""SPSS marks variables as nominal unasked, so past this many values the mark is in doubt."""


@dataclass(frozen=True, eq=False)
class Features:
    X: np.ndarray
    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    units: dict[str, tuple[float, float]]


def build_features(
    table: Table, target: Target, ids: Sequence[Column], spec: DatasetSpec, findings: Findings
) -> Features:
    kept, categorical, numeric = (
        {column for name in names for column in table.named(name)}
        for names in (spec.keep, spec.categorical, spec.numeric)
    )
    usable, levels = [], {}
    for column in _candidates(table, target.column, ids, spec, findings):
        try:
            if column in numeric:
                require_numbers(column)
            is_settled = column in categorical or column in numeric
            reason, is_numeric = _classify(column, is_settled, column in kept)
        except Refusal as refusal:
            findings.faults.append(refusal.fault)
            reason, is_numeric = "unreadable", False
        if reason:
            findings.left_out[reason].append(column.name)
            continue
        usable.append(column)
        if not is_numeric:
            levels[column.name] = column.labels
    guarded = [each for each in usable if each.name not in levels and each not in kept]
    measured = measurements(guarded, findings)
    # A time is no less a follow-up for being read as categories.
    coded = [each for each in usable if each.name in levels and each not in kept]
    times = {each.name: each.numbers for each in coded if not each.words.any()}
    if target.ends_follow_up:
        check_follow_up(measured | times, target.y, findings, has_time=bool(target.time))
    values = {
        each.name: _category_codes(each)
        if each.name in levels
        else measured.get(each.name, each.numbers)
        for each in usable
    }
    if names := [column.name for column in usable if column in kept]:
        findings.notes.append(f"Used unchecked, as dataset.keep asks: {wording.listing(names)}.")
    if not values:
        reasons = "; ".join(f"{k}: {wording.listing(v)}" for k, v in findings.left_out.items())
        raise NestlingError(f"No column is left to be a feature ({reasons or 'only the target'}).")
    _limit_indicators(levels, len(table))
    units = unit_conversions(table, spec, values, levels)
    for name, (factor, offset) in units.items():
        values[name] = values[name] * factor + offset
    X = np.ascontiguousarray(np.array(list(values.values()), dtype=float).T)
    return Features(X, tuple(values), levels, units)


def record_copies(table: Table, features: Features, findings: Findings) -> np.ndarray | None:
    """The copies among the rows, had the user left out no column that could be a feature."""
    extra = []
    left_out = set(findings.left_out.get("as asked", ()))
    for column in (each for each in table.columns if each.name in left_out):
        with suppress(NestlingError):
            reason, is_numeric = _classify(column, False, False)
            if not reason:
                extra.append(column.numbers if is_numeric else _category_codes(column))
    return copy_numbers(np.column_stack([features.X, *extra])) if extra else None


def unit_conversions(
    table: Table, spec: DatasetSpec, features: Collection[str], categorical: Collection[str]
) -> dict[str, tuple[float, float]]:
    """The factor and offset of each feature that `dataset.units` converts."""
    names = {table[name]: name for name in features if name in table}
    units: dict[str, tuple[float, float]] = {}
    for text in spec.units:
        wanted, factor, offset = conversion(str(text))
        column = table[wanted]
        if names.get(column) in (*categorical, *units) or column is table[spec.target]:
            raise NestlingError(
                f"dataset.units cannot convert '{column.name}': it takes numeric features, once "
                "each. Thresholds and filters are in the file's own units."
            )
        if column in names:
            units[names[column]] = (factor, offset)
    return units


def _category_codes(column: Column) -> np.ndarray:
    return np.where(column.gaps, np.nan, column.codes)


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
            "file, or leave them out.",
            drop=list(repeated),
        )
    return [column for column in kept if column.name not in repeated]


def _classify(column: Column, is_settled: bool, is_kept: bool) -> tuple[str | None, bool]:
    """Why the column is of no use, if so, and whether it is numeric.

    `is_settled` means that the user has said which kind it is.
    """
    name = column.name
    if column.gaps.all():
        return "empty", False
    if column.words.any() and len(column.labels) == 1:
        alleles = {text for text in column.spellings[1] if re.fullmatch(r"(?i)(([a-z])\2)+", text)}
        if len(alleles) > 1:
            raise Refusal(
                "unreadable",
                f"Column '{name}' has {wording.listing(sorted(alleles))}, which differ only in "
                "case and would be one category. Recode them as 0, 1 and 2, or leave it out.",
                drop=[name],
            )
        return "constant", False
    if not column.nominal and holds_dates(column) and (column.words.any() or not is_kept):
        raise Refusal(
            "unreadable",
            f"Column '{name}' holds dates or times. Replace it with a number, such as an age or "
            "the days since admission, or leave it out.",
            drop=[name],
        )
    if not column.nominal and means_numbers(column):
        numbers = require_numbers(column, is_feature=True)
        if not (is_settled or is_kept) and may_be_codes(column):
            raise Refusal(
                "unreadable",
                f"Column '{name}' has leading zeros, as codes do. If it holds measurements, name "
                "it in dataset.numeric instead.",
                categorical=[name],
            )
        return "constant" if np.nanmin(numbers) == np.nanmax(numbers) else None, True
    distinct, is_declared = len(column.labels), column.nominal or is_kept
    if not is_declared and distinct >= 20 and 2 * distinct > (~column.gaps).sum():
        return "free text", False
    if (
        column.is_marked_nominal
        and not (is_settled or is_kept or column.shows_labels)
        and distinct > MOST_MARKED
    ):
        raise Refusal(
            "unreadable",
            f"The file marks '{name}' as nominal, but it has {distinct:,} different numbers. If "
            "they are categories, name it in dataset.categorical. If not, read it as numbers.",
            numeric=[name],
        )
    if distinct > MAX_LEVELS:
        raise Refusal(
            "unreadable",
            f"Column '{name}' has {distinct:,} categories, and the limit is {MAX_LEVELS:,}. Merge "
            "them into fewer, or leave it out.",
            drop=[name],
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
