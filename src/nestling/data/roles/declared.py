"""A table as the settings declare it: its gaps, its categories and its value labels."""

from collections import defaultdict
from dataclasses import replace

from nestling.data.cells.spelling import clean, name_key
from nestling.data.cells.table import Table
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


def declare(table: Table, spec: DatasetSpec) -> Table:
    markers: dict[str | None, frozenset[str]] = defaultdict(frozenset)
    for entry in spec.missing:
        owner, marker = split_marker(entry, table)
        markers[owner and name_key(owner)] |= {clean(marker)}
    categorical, numeric = (
        {column for name in names if name in table for column in table.named(name)}
        for names in (spec.categorical, spec.numeric)
    )
    if both := categorical & numeric:
        raise NestlingError(
            f"'{both.pop().name}' is in both dataset.categorical and dataset.numeric."
        )
    columns = []
    for column in table.columns:
        own = markers[None] | markers[name_key(column.name)]
        if column in numeric:
            columns.append(replace(column, markers=own, nominal=False, is_marked_nominal=False))
            continue
        nominal = column.nominal or column.is_marked_nominal or column in categorical
        if own or nominal != column.nominal:
            column = replace(column, markers=own, nominal=nominal)
        columns.append(column.labelled())
    return replace(table, columns=tuple(columns))


def split_marker(entry: object, table: Table) -> tuple[str | None, str]:
    """A `dataset.missing` entry as its column, if it names one, and its marker."""
    parts = str(entry).split(":")
    for cut in range(len(parts) - 1, 0, -1):
        if (owner := ":".join(parts[:cut])) in table:
            return owner, ":".join(parts[cut:])
    owner = ":".join(parts[:-1])
    return (owner, parts[-1]) if any(map(str.isalpha, owner)) else (None, str(entry))
