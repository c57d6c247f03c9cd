"""Columns to report by, and existing scores to compare with. They may be features as well."""

import re
from itertools import pairwise

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import is_number
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.kinds import holds_dates, means_numbers
from nestling.data.checks.measurements import measurements
from nestling.data.checks.unreadable import require_numbers
from nestling.data.dataset import Levels, Score
from nestling.data.roles.carried import sorted_levels
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

MOST_LEVELS = 30
MOST_UNBANDED = 8
MOST_SCORES = 10
MISSING = "(missing)"


def subgroups(
    table: Table, target: Target, ids: tuple[Column, ...], spec: DatasetSpec
) -> dict[str, Levels]:
    found = {}
    for entry in spec.subgroups:
        name, cuts = _name_and_cuts(str(entry), table)
        column = _usable(table[name], "subgroups", target, ids)
        if column.name in found:
            raise NestlingError(f"dataset.subgroups names '{column.name}' twice.")
        is_measured = not column.nominal and means_numbers(column)
        if cuts or (is_measured and len(column.labels) > MOST_UNBANDED):
            numbers = _cleaned(column, column in _kept(table, spec))
            levels, gaps = _bands(numbers, cuts), np.isnan(numbers)
        else:
            levels, gaps = sorted_levels(column), column.gaps
        if len(levels.labels) > MOST_LEVELS:
            raise NestlingError(
                f"dataset.subgroups: '{column.name}' has {len(levels.labels):,} levels, and the "
                f"limit is {MOST_LEVELS}. Merge them into fewer."
            )
        codes = np.where(gaps, len(levels.labels), levels.codes)
        found[column.name] = Levels(codes, (*levels.labels, MISSING))
    return found


def with_values(entries: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """Those of `dataset.subgroups` whose column the table has, and has filled in."""
    names = ((each, _name_and_cuts(str(each), table)[0]) for each in entries)
    return tuple(each for each, name in names if name in table and not table[name].gaps.all())


def scores(
    table: Table, target: Target, ids: tuple[Column, ...], spec: DatasetSpec
) -> dict[str, Score]:
    if len(spec.scores) > MOST_SCORES:
        raise NestlingError(f"dataset.scores takes at most {MOST_SCORES} columns.")
    columns = [_usable(table[name], "scores", target, ids) for name in spec.scores]
    if len(set(columns)) < len(columns):
        raise NestlingError("dataset.scores names a column twice.")
    return {column.name: _score(column, column in _kept(table, spec)) for column in columns}


def _kept(table: Table, spec: DatasetSpec) -> list[Column]:
    return [table[name] for name in spec.keep if name in table]


def _cleaned(column: Column, is_kept: bool) -> np.ndarray:
    """As a feature would be: a code such as -999 is refused, and a wild cell is a gap."""
    numbers, findings = require_numbers(column), Findings()
    cleaned = numbers if is_kept else measurements([column], findings)[column.name]
    for fault in findings.faults:
        raise Refusal(fault.name, fault.message, **fault.remedy)
    return cleaned


def _score(column: Column, is_kept: bool) -> Score:
    """A gap, a code such as -999 or a wild cell would handicap it, and flatter the model."""
    name = column.name
    if column.gaps.any():
        raise Refusal(
            "empty-score",
            f"The score '{name}' is empty in {wording.rows(column.lines[column.gaps])}. A fair "
            "comparison needs it for every row: fill it in, or leave them out.",
            filter=f"{name} != NA",
        )
    if len(column.labels) == 1:
        raise NestlingError(f"The score '{name}' is the same in every row.")
    if column.nominal or not means_numbers(column):
        if len(column.labels) > MOST_LEVELS:
            raise NestlingError(f"The score '{name}' is text with over {MOST_LEVELS} values.")
        return Score(column.codes.astype(float), column.labels)
    numbers = _cleaned(column, is_kept)
    if (is_wild := np.isnan(numbers)).any():
        raise Refusal(
            "wild-score",
            f"The score '{name}' is implausible in {wording.rows(column.lines[is_wild])}. Correct "
            "it or, if it is right, keep it.",
            keep=[name],
        )
    return Score(numbers, ())


def _usable(column: Column, setting: str, target: Target, ids: tuple[Column, ...]) -> Column:
    problems = {
        "the target": column in target.columns,
        "an id": column in ids,
        "a date": column.words.any() and holds_dates(column),
        "empty": column.gaps.all(),
    }
    for what in (what for what, applies in problems.items() if applies):
        raise NestlingError(f"dataset.{setting} cannot take '{column.name}', which is {what}.")
    return column


def _name_and_cuts(entry: str, table: Table) -> tuple[str, list[float]]:
    """`age:50:65` is cut at 50 and at 65."""
    cuts = []
    while entry not in table and (found := re.fullmatch(r"(.+):([^:]+)", entry)):
        if not is_number(found[2].strip()):
            break
        if "," in found[2]:
            raise NestlingError(
                f"Write the cuts of the subgroup '{entry}' with no comma, as in 0.5."
            )
        entry = found[1]
        cuts.append(float(found[2]))
    return entry, sorted(set(cuts))


def _bands(numbers: np.ndarray, cuts: list[float]) -> Levels:
    """With no cuts, at the quartiles, rounded to a tenth or less of the spread."""
    if not cuts:
        known = numbers[~np.isnan(numbers)]
        quartiles = np.quantile(known, [0.25, 0.5, 0.75], method="higher")
        if np.ptp(quartiles) == 0:  # Mostly one value, as with cigarettes a day.
            quartiles = np.quantile(np.unique(known), [0.25, 0.5, 0.75], method="higher")
        decimals = 1 - int(np.floor(np.log10(np.ptp(quartiles))))
        cuts = [cut for cut in np.unique(quartiles.round(decimals)).tolist() if cut > known.min()]
    ends = [f"{cut:.12g}" for cut in cuts]
    between = (f"{low} to under {high}" for low, high in pairwise(ends))
    labels = (f"under {ends[0]}", *between, f"{ends[-1]} and over")
    return Levels(np.searchsorted(cuts, numbers, side="right"), labels)
