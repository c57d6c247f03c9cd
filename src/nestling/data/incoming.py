"""A file of new patients, and the columns by which its rows can be found again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nestling.data.cells.column import Column
from nestling.data.cells.table import Table
from nestling.data.checks.identifiers import is_whole, looks_like_id, named_as_id
from nestling.data.formats.read import format_of, read_table
from nestling.data.spec import DatasetSpec

SOURCE_ROW = "source_row"


def read_patients(path: Path, spec: DatasetSpec, features: Sequence[str], width: int) -> Table:
    """`width` is the training table's, which places the columns of a file with no header."""
    if not spec.header and not spec.columns:
        spec = replace(spec, columns=tuple(f"c{position + 1}" for position in range(width)))
    # The new file need not be in the training file's format.
    kind = spec.format if spec.format == "wfdb" and format_of(path) is None else None
    spec = replace(spec, features=tuple(features), format=kind)
    table = read_table(path.expanduser(), spec, any_sheet=True)
    if table.empty_lines and not _identify(_ids(table, spec, features)):
        # With no id, an empty row may be a patient, and rows are matched by their order.
        return _with_empty_rows(table)
    return table


def row_names(table: Table, spec: DatasetSpec, features: Sequence[str]) -> pd.DataFrame:
    """The file's ids as written and, unless they tell all rows apart, each row's number in it."""
    ids = _ids(table, spec, features)
    names: dict[str, object] = {} if _identify(ids) else {SOURCE_ROW: table.lines}
    if not ids:
        spare = (each for each in _spare(table, spec, features) if _identify([each]))
        ids = [each for each in spare if each.words.any() or is_whole(each)][:1]
    return pd.DataFrame(names | {column.name: column.text.to_pylist() for column in ids})


def _spare(table: Table, spec: DatasetSpec, features: Sequence[str]) -> list[Column]:
    taken = {
        each for name in (*features, spec.target) if name in table for each in table.named(name)
    }
    return [
        column
        for column in table.columns
        if column not in taken and column.name not in (SOURCE_ROW, "predicted", "note")
    ]


def _ids(table: Table, spec: DatasetSpec, features: Sequence[str]) -> list[Column]:
    group = table.named(spec.group) if spec.group in table else []
    return [
        column
        for column in _spare(table, spec, features)
        if column in group or named_as_id(column.name) or looks_like_id(column)
    ]


def _identify(columns: list[Column]) -> bool:
    return any(len(column.labels) == len(column.lines) for column in columns)


def _with_empty_rows(table: Table) -> Table:
    lines = np.union1d(table.lines, table.empty_lines)
    sources = pa.array(np.searchsorted(table.lines, lines), mask=np.isin(lines, table.empty_lines))
    columns = (replace(each, cells=each.cells.take(sources), lines=lines) for each in table.columns)
    return Table(tuple(columns), np.arange(len(lines)), table.notes)
