"""Workbooks: `.xlsx`, `.xls` and `.ods`."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from nestling.data import wording
from nestling.data.cells.table import Table
from nestling.data.formats.delimited import to_columns
from nestling.data.formats.headers import TOP_ROWS, find_header, names_found
from nestling.data.formats.layout import from_grid
from nestling.data.limits import check_bytes, check_shape
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError, unknown

_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_excel(path: Path, spec: DatasetSpec, any_sheet: bool) -> Table:
    """With `any_sheet`, a workbook that lacks `spec.sheet` is searched for the table."""
    if zipfile.is_zipfile(path):
        _check_expansion(path)
    with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        names = book.sheet_names
        if spec.sheet is None or (any_sheet and str(spec.sheet) not in names):
            sheet = _only_table(book, spec)
        else:
            sheet = _load(book, _sheet_name(str(spec.sheet), names))
        check_shape(sheet.total_height, sheet.total_width)
        rows = _rows(sheet, spec)
        top = list(islice(rows, TOP_ROWS))
        header = find_header(top, spec)
        cells = to_columns(chain(top[header.start :], rows), len(top[0]))
        table = from_grid(header, _fill_merged(cells, sheet, header.start), spec)
    notes = (f"Read from the sheet '{sheet.name}'.",) if len(names) > 1 else ()
    return replace(table, notes=notes + table.notes)


def _check_expansion(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all the memory."""
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                if corner := _LAST_CELL.search(member.read(4096)):
                    letters = enumerate(reversed(corner[1]))
                    check_shape(int(corner[2]), sum((c - 64) * 26**i for i, c in letters))


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # as in .ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _fill_merged(cells: list[pa.Array], sheet: CalamineSheet, start: int) -> list[pa.Array]:
    """A merged cell fills all its rows. Across columns it is a remark, and stays in the first."""
    sources: dict[int, np.ndarray] = {}
    for (top, left), (bottom, _) in _merged_ranges(sheet):
        position = left - (sheet.start or (0, 0))[1]
        if start <= top < bottom and 0 <= position < len(cells):
            if position not in sources:
                sources[position] = np.arange(len(cells[position]))
            sources[position][top - start : bottom - start + 1] = top - start
    return [each.take(sources[at]) if at in sources else each for at, each in enumerate(cells)]


def _sheet_name(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown("sheet", wanted, names)


def _only_table(book: CalamineWorkbook, spec: DatasetSpec) -> CalamineSheet:
    sheets = [_load(book, name) for name in book.sheet_names]
    sheets = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    found = [0]
    if len(sheets) > 1:
        # A code book names the columns too, but down a column rather than in its fullest row.
        found = [_header_names(sheet, spec) for sheet in sheets]
        sheets = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
    if len(sheets) > 1:
        names = [sheet.name for sheet in sheets]
        lacking = (
            f"No sheet has the column '{spec.target}'. " if spec.target and not max(found) else ""
        )
        raise NestlingError(
            f"{lacking}Several sheets could hold the table: {wording.listing(names)}. "
            f"Choose one, as in {wording.setting('sheet', names[-1])}."
        )
    return sheets[0]


def _header_names(sheet: CalamineSheet, spec: DatasetSpec) -> int:
    top = islice(_rows(sheet, spec), TOP_ROWS)
    wide = [row for row in top if 2 * sum(map(bool, row)) > len(row)]
    return max(names_found(wide[:2], spec), default=0)


def _rows(sheet: CalamineSheet, spec: DatasetSpec) -> Iterator[list[str]]:
    """Cells as text, as in a CSV, since a column may hold both numbers and typed digits."""
    mark = "," if spec.decimal == "comma" else "."
    for row in sheet.iter_rows() if sheet.height else ():
        yield [
            repr(cell).removesuffix(".0").replace(".", mark) if type(cell) is float else str(cell)
            for cell in row
        ]
