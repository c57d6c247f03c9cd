"""Which rows name the columns: one, or two with groups above or units below."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nestling.data.cells.gaps import is_gap, says_unknown
from nestling.data.cells.spelling import clean, is_number, key, name_key
from nestling.data.checks.identifiers import named_as_id
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

TOP_ROWS = 60
"""How far down the header may be."""

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    start: int
    """The index of the first row of data."""
    names: Sequence[str] | None
    notes: tuple[str, ...] = ()


def names_found(top: Rows, spec: DatasetSpec) -> list[int]:
    """How many of the expected column names each row holds."""
    expected = _expected_names(spec)
    return [len(expected.intersection(map(name_key, row))) for row in top]


def find_header(top: Rows, spec: DatasetSpec) -> Header:
    filled = [sum(1 for cell in row if cell.strip()) for row in top]
    if not any(filled):
        raise NestlingError("The table has no rows of data.")
    found = names_found(top, spec)
    # A header may leave a column of row numbers unnamed, and still counts as full.
    full = max(max(filled) - 1, 2)
    best = max(range(len(top)), key=lambda row: (found[row], min(filled[row], full)))
    is_evident = found[best] >= max(2, min(filled[best], len(_expected_names(spec))) / 2)
    if is_evident or (spec.header and not spec.columns):
        return _header_at(best, top, spec)
    titles = (
        size == 0 or (size == 1 and max(filled) > 2 and not any(map(is_number, row)))
        for size, row in zip(filled, top, strict=True)
    )
    return Header(next(index for index, is_title in enumerate(titles) if not is_title), None)


def _expected_names(spec: DatasetSpec) -> set[str]:
    names = (spec.target, *spec.features, *spec.columns)
    return {name_key(name) for name in names if name is not None}


def _header_at(row: int, top: Rows, spec: DatasetSpec) -> Header:
    width = len(top[row])
    above, own, below, *body = (
        [clean(cell) for cell in cells[:width]] + [""] * (width - len(cells))
        for cells in (top[row - 1] if row else (), *top[row:], ())
    )
    if not _has_id(below, own) and _continues_header(below, body, set(map(key, spec.missing))):
        names, rows = _joined(own, below), (row + 1, row + 2)
        if names == own:
            return Header(row + 2, own, (f"Left out as units or notes: row {row + 2}.",))
    elif _completes_header(above, own):
        names, rows = _joined(above, own, lower_leads=True), (row, row + 1)
    else:
        return Header(row + 1, top[row])
    return Header(rows[1], names, (f"Rows {rows[0]} and {rows[1]} were read as one header.",))


def _has_id(cells: list[str], names: list[str]) -> bool:
    pairs = zip(names, cells, strict=True)
    return any(re.search(r"\d", cell) and named_as_id(name) for name, cell in pairs)


def _continues_header(cells: list[str], body: list[list[str]], markers: set[str]) -> bool:
    """Whether a row is no patient: it has words above numbers, and shares no value with others."""
    if any(is_number(cell) or re.match(r"[<>≤≥~]=? ?[\d.]", cell) for cell in cells):
        return False
    above_numbers = False
    for position, cell in enumerate(cells):
        if is_gap(key(cell)) or says_unknown(cell) or key(cell) in markers:
            continue
        others = [row[position] for row in body if not is_gap(key(row[position]))]
        if key(cell) in map(key, others):
            return False
        above_numbers |= bool(others) and all(map(is_number, others))
    return above_numbers


def _completes_header(above: list[str], own: list[str]) -> bool:
    """Whether the row above holds names that the header lacks, or groups that tell its apart."""
    if sum(map(bool, above)) < 2 or any(map(is_number, above)):
        return False
    named = list(filter(None, own))
    has_groups = len(set(named)) < len(named) and len(set(above) - {""}) < len(above)
    return has_groups or any(upper and not lower for upper, lower in zip(above, own, strict=True))


def _joined(upper: list[str], lower: list[str], lower_leads: bool = False) -> list[str]:
    """Columns under one heading go by their lower names, with the heading if those repeat."""
    headings = list(upper)
    for position in range(1, len(upper)):
        # A merged cell holds its text in its first column.
        if not upper[position] and lower[position] and lower[position - 1]:
            headings[position] = headings[position - 1]
    spans = Counter(headings)
    names = [
        name if name and (lower_leads or not heading or spans[heading] > 1) else heading
        for heading, name in zip(headings, lower, strict=True)
    ]
    uses = Counter(names)
    return [
        f"{heading} {name}".strip() if uses[name] > 1 and heading != name else name
        for heading, name in zip(headings, names, strict=True)
    ]
