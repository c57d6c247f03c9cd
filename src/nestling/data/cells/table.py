"""A table as it was read: named columns whose cells are not yet interpreted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from nestling.data.cells.column import Column
from nestling.data.cells.decimals import decimal_mark
from nestling.data.cells.spelling import clean, is_number, name_key
from nestling.data.limits import check_shape
from nestling.errors import NestlingError, unknown


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    rows: np.ndarray
    """Each row's position among the source's data rows."""
    notes: tuple[str, ...] = ()
    """What the reader decided, for the summary."""
    empty_lines: tuple[int, ...] = ()
    """The wholly empty rows between the others, which are no part of the table."""

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: object) -> bool:
        return name_key(name) in self._by_key

    def __getitem__(self, name: object) -> Column:
        first, *others = self.named(name)
        if others:
            raise NestlingError(
                f"{len(others) + 1} columns are named '{first.name}'. Rename them in the file."
            )
        return first

    def named(self, name: object) -> list[Column]:
        """The columns of this name. Case matters only where it tells two of them apart."""
        if name in self:
            alike = self._by_key[name_key(name)]
            return [column for column in alike if column.name == clean(str(name))] or alike
        names = [column.name for column in self.columns]
        if 2 * sum(map(is_number, names)) > len(names):
            raise NestlingError(
                f"Unknown column '{name}': the first row holds numbers, not names. With "
                f"dataset.header=false the columns are c1 to c{len(names)}."
            )
        raise unknown("column", name, names)

    @property
    def lines(self) -> np.ndarray:
        return self.columns[0].lines

    def keep(self, wanted: np.ndarray) -> Table:
        if wanted.all():
            return self
        rows = np.flatnonzero(wanted)
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, rows=self.rows[rows])

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        columns = defaultdict(list)
        for column in self.columns:
            columns[name_key(column.name)].append(column)
        return dict(columns)


def make_table(
    names: Sequence[str], cells: Sequence[pa.Array], lines: np.ndarray, decimal: str | None
) -> Table:
    check_shape(len(lines), len(names))
    if not len(lines) or not names:
        raise NestlingError("The table has no rows of data.")
    mark = decimal_mark(cells, decimal)
    columns = (
        Column(clean(name), values, lines, mark) for name, values in zip(names, cells, strict=True)
    )
    return Table(tuple(columns), np.arange(len(lines)))
