"""The files of SPSS, Stata and SAS, with what they say about each variable."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyreadstat

from nestling.data.cells.frames import frame_table
from nestling.data.cells.spelling import clean, key
from nestling.data.cells.table import Table
from nestling.data.checks.identifiers import is_whole
from nestling.data.limits import check_shape


def read_statistical(path: Path, kind: str, decimal: str | None) -> Table:
    read: Any = {"spss": pyreadstat.read_sav, "stata": pyreadstat.read_dta}.get(kind)
    if read is None:
        with path.open("rb") as stream:
            is_transport = stream.read(13) == b"HEADER RECORD"
        read = pyreadstat.read_xport if is_transport else pyreadstat.read_sas7bdat
    _, about = read(path, metadataonly=True)
    check_shape(about.number_rows or 0, about.number_columns or 0)
    frame, about = read(path)
    types = about.readstat_variable_types
    narrow = [name for name in frame.select_dtypes(float) if types[name] == "float"]
    table = frame_table(frame.astype(dict.fromkeys(narrow, "float32")), decimal)
    columns = []
    for name, column in zip(frame.columns, table.columns, strict=True):
        labels = about.variable_value_labels.get(name, {})
        column = replace(
            column,
            value_labels={
                key(code): clean(label)
                for code, label in labels.items()
                if clean(label) and key(label) != key(code)
            },
        )
        # SPSS marks all text as nominal, and a fraction is a measurement whatever its mark.
        if about.variable_measure.get(name) == "nominal" and types[name] != "string":
            column = replace(column, is_marked_nominal=is_whole(column))
        columns.append(column)
    return replace(table, columns=tuple(columns))
