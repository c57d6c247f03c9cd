"""Tables that do not have a row for each visit and a column for each measurement."""

import numpy as np

from nestling.data import wording
from nestling.data.cells.spelling import is_number, name_key
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.checks.identifiers import named_as_id
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


def refuse_transposed(table: Table, target: str) -> None:
    """The target's row was then taken for the header, or lies among the cells below it."""
    first, *others = table.columns
    if target in table:
        names = [column.name for column in others]
        are_values = 2 * len(set(names)) <= len(names) or all(map(is_number, names))
        is_row = table.named(target)[0] is first and len(names) >= 5 and are_values
    else:
        is_row = bool(first.words.any()) and name_key(target) in map(name_key, first.labels)
    if is_row and first.words.any() and 10 * len(first.labels) >= 9 * len(table):
        raise NestlingError(
            f"The table seems to be transposed: '{target}' names a row, not a column. Save it "
            "with a row for each patient, and a column for each measurement."
        )


def check_split_records(
    table: Table, has_target: np.ndarray, spec: DatasetSpec, findings: Findings
) -> None:
    """Refuse to lose columns that patients have only in other rows than their outcome."""
    ids = [each for each in table.columns if named_as_id(each.name) or each.name == spec.group]
    is_redcap = any(column.name.startswith("redcap_") for column in table.columns)
    if not is_redcap and not any(
        np.intersect1d(each.codes[has_target & ~each.gaps], each.codes[~has_target]).size
        for each in ids
    ):
        return
    dropped, listed = (set(map(name_key, names)) for names in (spec.drop, spec.features))
    lost = [
        column.name
        for column in table.columns
        if column.gaps[has_target].all()
        and not column.gaps.all()
        and not column.name.startswith("redcap_")
        and name_key(column.name) not in dropped
        and (not listed or name_key(column.name) in listed)
    ]
    if lost:
        cause = "REDCap gives each repeating instrument or event rows of its own"
        findings.refuse(
            "split-records",
            f"{wording.quoted(lost)}: filled in only in rows that have no '{spec.target}'. "
            f"{cause if is_redcap else 'Patients have their values spread over several rows'}. "
            "Bring the values into the row with the outcome, or leave those columns out.",
            drop=lost,
        )
