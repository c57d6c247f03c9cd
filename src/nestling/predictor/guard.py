"""Which new rows the model can judge, and what was unusual in each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nestling.data import wording
from nestling.predictor.inputs import Cells, Input

MAX_REMARKS = 6


class Remark(NamedTuple):
    rows: np.ndarray
    texts: list[str]
    withholds: bool = False


def judge_rows(columns: list[tuple[Input, Cells]]) -> tuple[np.ndarray, np.ndarray]:
    """Which rows cannot be judged, and a note for each row. The gravest remarks come first."""
    is_blank = np.logical_and.reduce([np.isnan(cells.values) for _, cells in columns])
    remarks = [_remark(is_blank, "no feature has a value", withholds=True)]
    for feature, cells in columns:
        remarks += (_on_levels if feature.levels else _on_numbers)(feature, cells)
    remarks.sort(key=lambda remark: not remark.withholds)
    for feature, cells in columns:
        remarks.append(_remark(np.isnan(cells.values) & ~is_blank, f"{feature.name} is missing"))

    is_withheld = np.zeros(len(is_blank), bool)
    notes, n_remarks = np.full(len(is_blank), "", dtype=object), np.zeros(len(is_blank), int)
    for rows, texts, withholds in remarks:
        is_withheld[rows] |= withholds
        has_room = n_remarks[rows] < MAX_REMARKS
        notes[rows[has_room]] += "; " + np.array(texts, dtype=object)[has_room]
        n_remarks[rows] += 1
    for row in np.flatnonzero(n_remarks):
        more = n_remarks[row] - MAX_REMARKS
        notes[row] = notes[row].removeprefix("; ") + (f"; and {more} more" if more > 0 else "")
    return is_withheld, notes


def usual_values(feature: Input) -> str:
    usual = feature.usual
    if feature.levels:
        return wording.listing(feature.levels)
    if usual.is_two_valued:
        return " or ".join(map(feature.in_file_units, usual.shares))
    if usual.mean is not None:
        return f"values around {feature.in_file_units(usual.mean)}"
    return f"{feature.in_file_units(usual.low)} to {feature.in_file_units(usual.high)}"


def _remark(where: np.ndarray, text: str, withholds: bool = False) -> Remark:
    rows = np.flatnonzero(where)
    return Remark(rows, [text] * len(rows), withholds)


def _on_levels(feature: Input, cells: Cells) -> Iterator[Remark]:
    indices, texts, _ = cells.column.spellings
    rows, known = np.flatnonzero(cells.values < 0), usual_values(feature)
    notes = [
        f"{feature.name} '{wording.shorten(texts[index])}' is not one of the usual {known}"
        for index in indices[rows]
    ]
    yield Remark(rows, notes, withholds=len(feature.levels) == 2)
    rows = np.flatnonzero(cells.is_respelt)
    pairs = ((texts[indices[row]], feature.levels[int(cells.values[row])]) for row in rows)
    yield Remark(rows, [f"{feature.name} '{text}' was read as '{level}'" for text, level in pairs])


def _on_numbers(feature: Input, cells: Cells) -> Iterator[Remark]:
    usual, values, span = feature.usual, cells.values, usual_values(feature)
    is_implausible = usual.is_implausible(values)
    rounding = 1e-7 * max(abs(usual.low), abs(usual.high))
    is_outside = (values < usual.low - rounding) | (values > usual.high + rounding)
    grave = "not one of" if usual.is_two_valued else "far outside"
    for where, how in ((is_implausible, grave), (is_outside & ~is_implausible, "outside")):
        rows = np.flatnonzero(where)
        shown = map(feature.in_file_units, values[rows])
        notes = [f"{feature.name} {value} is {how} the usual {span}" for value in shown]
        yield Remark(rows, notes, withholds=how == grave)
