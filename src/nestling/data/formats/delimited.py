"""Delimited text: CSV, TSV and their relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from nestling.data import wording
from nestling.data.cells.spelling import is_number
from nestling.data.cells.table import Table
from nestling.data.checks.identifiers import named_as_id
from nestling.data.formats.headers import TOP_ROWS, find_header, names_found
from nestling.data.formats.layout import from_grid
from nestling.data.limits import check_shape
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

# A tie goes to the earlier one: commas also turn up in numbers, and spaces anywhere.
_DELIMITERS = "\t;|, "
_SAMPLE_BYTES = 2_000_000
_BATCH_CELLS = 200_000


def read_delimited(data: bytes, spec: DatasetSpec) -> Table:
    """The table in UTF-8 text whose lines end in a line feed."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore").split("\n")[:TOP_ROWS]
    tops = {delimiter: [_fields(line, delimiter) for line in sample] for delimiter in _DELIMITERS}
    delimiter = max(tops, key=lambda each: _fit(tops[each], each, spec))
    n_lines = data.count(b"\n") + (not data.endswith(b"\n"))
    check_shape(n_lines, _usual_width(tops[delimiter])[0])

    records = _records(data, delimiter)
    top = []
    for row in islice(records, TOP_ROWS):
        check_shape(1, len(row))
        top.append(row)
    header = find_header(top, spec)
    start, names = header.start, header.names
    if has_row_names := names is not None and _has_row_names(names, top[start:]):
        header = header._replace(names=(names := ["", *names]))
    width = len(names) if names else _usual_width(top[start:])[0]
    check_shape(n_lines, width)

    needed = max(i + 1 for i, name in enumerate(names) if name.strip()) if names else width
    rows = enumerate(chain(top[start:], records), start + 1)
    cells = to_columns(even_rows(rows, needed, width), width)
    table = from_grid(header, cells, spec)
    if has_row_names:
        first, *others = table.columns
        return replace(table, columns=(replace(first, name="row names", is_index=True), *others))
    return table


def _has_row_names(names: Sequence[str], body: list[list[str]]) -> bool:
    """R writes a name before each row, and nothing above it in the header."""
    rows = [row for row in body if "".join(row).strip()]
    if not rows or any(len(row) != len(names) + 1 for row in rows):
        return False
    first, second = ({row[position].strip() for row in rows} for position in (0, 1))
    are_names = len(first) == len(rows) and not any(
        is_number(x) and not x.isdecimal() for x in first
    )
    # If the header's own id comes first, the extra field lies elsewhere: a decimal comma, say.
    is_shifted = named_as_id(names[0]) and len(second) < len(rows)
    return are_names and not is_shifted and any(row[-1].strip() for row in rows)


def even_rows(
    rows: Iterable[tuple[int, list[str]]], needed: int, width: int
) -> Iterator[list[str]]:
    """Numbered rows cut or padded to `width`, where that loses and invents no value."""
    ragged: dict[int, int] = {}
    for line, row in rows:
        if len(row) == width:
            yield row
        elif (len(row) < needed and "".join(row).strip()) or "".join(row[width:]).strip():
            ragged[line] = len(row)
        else:
            yield row[:width] + [""] * (width - len(row))
    if ragged:
        raise NestlingError(
            f"The table has {wording.count(needed, 'column')}, but not in "
            f"{wording.rows(list(ragged))} ({wording.count(next(iter(ragged.values())), 'field')}"
            "). Add or remove separators there, and put quotes around text that holds one."
        )


def to_columns(rows: Iterable[list[str]], width: int) -> list[pa.Array]:
    """Rows of text as Arrow columns, a batch at a time, since Python strings are large."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    rows = iter(rows)
    while cells := list(chain.from_iterable(islice(rows, _BATCH_CELLS // width + 1))):
        order = np.arange(len(cells)).reshape(-1, width).T
        by_column = pa.array(cells, pa.string()).take(order.ravel())
        for index, column in enumerate(chunks):
            column.append(by_column.slice(index * order.shape[1], order.shape[1]))
    return [pa.chunked_array(column, pa.string()).combine_chunks() for column in chunks]


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fields(line: str, delimiter: str) -> list[str]:
    try:
        return next(_split([line], delimiter))
    except csv.Error:  # Under the wrong delimiter, a wide line is one field past the size limit.
        return [line]


def _records(data: bytes, delimiter: str) -> Iterator[list[str]]:
    stream = io.BytesIO(data)
    done = start = 0
    try:
        for row in _split(map(bytes.decode, stream), delimiter):
            end = stream.tell()
            # A stray quote swallows the lines below it, so a row of several must be well formed.
            if data.find(b"\n", start, end - 1) >= 0:
                next(_split(io.StringIO(data[start:end].decode()), delimiter, strict=True))
            done, start = done + 1, end
            yield row
    except csv.Error as error:
        raise NestlingError(
            f"Row {done + 1} cannot be read ({error}). Look for a stray quote in it."
        ) from error


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _fit(rows: list[list[str]], delimiter: str, spec: DatasetSpec) -> tuple[bool, bool, int]:
    """Whether the delimiter brings out a known column name, then how evenly it splits."""
    split = [row for row in rows if len(row) > 1]
    agreeing = _usual_width(split)[1]
    plausible = 2 * len(split) > sum(1 for row in rows if "".join(row).strip())
    named = plausible and any(names_found(split, spec))
    if delimiter == " ":
        # A single column of words is not a table of several.
        return False, False, agreeing if plausible and (named or not spec.header) else -1
    return named, plausible, agreeing
