"""Where the table lies in a grid of text: under titles, among empty rows, above a totals row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data import wording
from nestling.data.cells.spelling import clean, key
from nestling.data.cells.table import Table, make_table
from nestling.data.formats.headers import Header
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

_TOTALS = {
    "total", "totals", "grand total", "sum", "count", "mean", "average", "median",
    "sd", "std", "stdev", "std dev", "standard deviation", "min", "max", "minimum", "maximum",
}  # fmt: skip
FOOTER_ROWS = 10


def from_grid(header: Header, cells: Sequence[pa.Array], spec: DatasetSpec) -> Table:
    """The table in `cells`, the columns of text below the header."""
    if header.names is None:
        names, cells = _name_by_position(cells, spec)
    else:
        named = [
            (clean(name) or f"Unnamed: {position}", values)
            for position, (name, values) in enumerate(zip(header.names, cells, strict=True))
            if clean(name) or not _blank(values).all()
        ]
        names, cells = [name for name, _ in named], [values for _, values in named]
    size = len(cells[0]) if cells else 0
    blank = np.arange(size)
    for values in cells:
        if len(blank):
            blank = blank[_blank(values.take(blank))]
    rows = np.delete(np.arange(size), blank)
    first_line, notes = header.start + 1, header.notes
    if footer := _footer_size(cells, rows):
        notes += (f"Left out as totals: {wording.rows(first_line + rows[-footer:])}.",)
        rows = rows[:-footer]
    if len(rows) < size:
        cells = [values.take(rows) for values in cells]
    table = make_table(names, cells, first_line + rows, spec.decimal)
    empty = first_line + blank[blank < rows[-1]]
    return replace(table, notes=notes, empty_lines=tuple(empty.tolist()))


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
