"""Where the table lies in a grid of text: under titles, among empty rows, above a totals row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data import wording
from nestling.data.cells.spelling import clean, is_number, key, name_key
from nestling.data.cells.table import Table, make_table
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

TOP_ROWS = 60
"""How far down the header may be."""
_TOTALS = {
    "total", "totals", "grand total", "sum", "count", "mean", "average", "median",
    "sd", "std", "stdev", "std dev", "standard deviation", "min", "max", "minimum", "maximum",
}  # fmt: skip
FOOTER_ROWS = 10

Rows = Sequence[Sequence[str]]


def expected_names(spec: DatasetSpec) -> set[str]:
    names = (spec.target, *spec.features, *spec.columns)
    return {name_key(name) for name in names if name is not None}


def names_found(top: Rows, spec: DatasetSpec) -> list[int]:
    """How many of the expected column names each row holds."""
    expected = expected_names(spec)
    return [len(expected.intersection(map(name_key, row))) for row in top]


def find_start(top: Rows, spec: DatasetSpec) -> tuple[int, Sequence[str] | None]:
    """The index of the first row of data, and the header above it if there is one."""
    filled = [sum(1 for cell in row if cell.strip()) for row in top]
    if not any(filled):
        raise NestlingError("The table has no rows of data.")
    found = names_found(top, spec)
    # A header may leave a column of row numbers unnamed, and still counts as full.
    full = max(max(filled) - 1, 2)
    best = max(range(len(top)), key=lambda row: (found[row], min(filled[row], full)))
    if spec.header and not spec.columns:
        return best + 1, top[best]
    if found[best] >= max(2, min(filled[best], len(expected_names(spec))) / 2):
        return best + 1, top[best]
    titles = (
        size == 0 or (size == 1 and max(filled) > 2 and not any(map(is_number, row)))
        for size, row in zip(filled, top, strict=True)
    )
    return next(index for index, is_title in enumerate(titles) if not is_title), None


def from_grid(
    header: Sequence[str] | None, cells: Sequence[pa.Array], start: int, spec: DatasetSpec
) -> Table:
    """The table in `cells`, the columns of text below the header, from row index `start`."""
    if header is None:
        names, cells = _name_by_position(cells, spec)
    else:
        named = [
            (clean(name) or f"Unnamed: {position}", values)
            for position, (name, values) in enumerate(zip(header, cells, strict=True))
            if clean(name) or not _blank(values).all()
        ]
        names, cells = [name for name, _ in named], [values for _, values in named]
    size = len(cells[0]) if cells else 0
    blank = np.arange(size)
    for values in cells:
        if len(blank):
            blank = blank[_blank(values.take(blank))]
    rows = np.delete(np.arange(size), blank)
    notes = []
    if footer := _footer_size(cells, rows):
        notes.append(f"Left out as totals: {wording.rows(start + 1 + rows[-footer:])}.")
        rows = rows[:-footer]
    if len(rows) and len(inside := blank[(blank > rows[0]) & (blank < rows[-1])]):
        notes.append(f"Left out as empty: {wording.rows(start + 1 + inside)}.")
    if len(rows) < size:
        cells = [values.take(rows) for values in cells]
    return replace(make_table(names, cells, start + 1 + rows, spec), notes=tuple(notes))


def _name_by_position(
    cells: Sequence[pa.Array], spec: DatasetSpec
) -> tuple[list[str], Sequence[pa.Array]]:
    if not spec.columns:
        return [f"c{position + 1}" for position in range(len(cells))], cells
    names = [str(name) for name in spec.columns]
    if len(cells) > len(names):
        cells = [values for values in cells if not _blank(values).all()]
    if len(cells) == len(names) - 1 and spec.target in names:
        names.remove(spec.target)  # New patients have no outcome yet.
    if len(cells) != len(names):
        raise NestlingError(
            f"The file has {len(cells)} columns and no header, but {len(names)} are "
            "expected. Add a header row, or give every column in order."
        )
    return names, cells


def _blank(values: pa.Array) -> np.ndarray:
    return pc.equal(pc.utf8_trim_whitespace(values), "").to_numpy(zero_copy_only=False)


def _footer_size(cells: Sequence[pa.Array], rows: np.ndarray) -> int:
    """How many of the last rows are summary statistics, or footnotes under those."""
    size = 0
    for count, row in enumerate(rows[:1:-1][:FOOTER_ROWS], 1):
        filled = [(each, text) for each in cells if (text := each[row].as_py().strip())]
        (column, label), *others = filled
        # `total` is also a kind of gastrectomy, but then other rows have it, or the row has words.
        if (
            key(label).rstrip(":") in _TOTALS
            and pc.equal(pc.utf8_lower(column), label.lower()).true_count <= 1
            and not any(text[0].isalpha() for _, text in others)
        ):
            size = count
        elif others:
            break
    return size
