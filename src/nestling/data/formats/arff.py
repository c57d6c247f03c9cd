"""Weka's ARFF. The published readers reject the stray tabs and commas that real files have."""

import csv
import re
from dataclasses import replace

import numpy as np

from nestling.data.cells.table import Table, make_table
from nestling.data.formats.delimited import even_rows, to_columns
from nestling.data.limits import check_shape
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\{?)""", re.I | re.M)
# The `%` of `50%` is part of a value, though ARFF asks for quotes around that.
_QUOTED_OR_COMMENT = re.compile(
    r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\d%(?=\s*(?:[,%]|$)))|%.*"""
)
_DATA = re.compile(r"^[ \t]*@data\b.*", re.I | re.M)


def read_arff(data: bytes, spec: DatasetSpec) -> Table:
    head, *rest = _DATA.split(data.decode(), maxsplit=1)
    attributes = _ATTRIBUTE.findall(head)
    if not rest or not attributes:
        raise NestlingError("An ARFF file needs @attribute lines and then a @data line.")
    body, width = rest[0], len(attributes)
    check_shape(body.count("\n"), width)
    numbered = enumerate(map(_without_comment, body.split("\n")), head.count("\n") + 1)
    lines = {number: line for number, line in numbered if line}
    if any(line.startswith("{") for line in lines.values()):
        raise NestlingError("Sparse ARFF is not supported. Save it as plain ARFF, or as CSV.")
    quote = max("'\"", key=body.count)
    # ARFF writes a gap as `?`, so an empty field can only be a stray comma.
    rows = (
        (number, [cell for cell in _split(line, quote) if cell.strip()])
        for number, line in lines.items()
    )
    cells = to_columns(even_rows(rows, width, width), width)
    table = make_table([name for name, _ in attributes], cells, np.array(list(lines)), spec.decimal)
    columns = zip(table.columns, attributes, strict=True)
    return replace(
        table, columns=tuple(replace(each, nominal=bool(brace)) for each, (_, brace) in columns)
    )


def _without_comment(line: str) -> str:
    return (_QUOTED_OR_COMMENT.sub(r"\1", line) if "%" in line else line).strip()


def _split(line: str, quote: str) -> list[str]:
    return next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True))
