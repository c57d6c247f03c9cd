"""Which rows belong to one patient, and the refusal when that is left unsaid."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import name_key
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.checks.identifiers import (
    hidden_patients,
    looks_like_id,
    named_as_id,
    named_as_patient,
    repeats,
)
from nestling.data.spec import DatasetSpec
from nestling.data.target import Target
from nestling.errors import NestlingError


@dataclass(frozen=True, eq=False)
class Patients:
    ids: tuple[Column, ...]
    """Every column that names rows or patients, and so is never a feature."""
    numbers: np.ndarray | None = None
    source: str = ""
    """Where the numbers come from, in words."""
    split: bool = False
    """The user lets a patient's rows cross splits."""

    @property
    def groups(self) -> np.ndarray | None:
        return None if self.split else self.numbers


def find_patients(table: Table, target: Target, spec: DatasetSpec, findings: Findings) -> Patients:
    group = None if spec.group is None or _declined(spec) else table[spec.group]
    if group is target.column:
        raise NestlingError(f"'{group.name}' cannot be both dataset.target and dataset.group.")
    if spec.group_pattern and spec.group is None:
        raise NestlingError("dataset.group_pattern needs dataset.group, the column to search.")
    ids = _id_columns(table, target, group, spec, findings)
    repeating = sorted(filter(repeats, ids), key=lambda each: not named_as_patient(each.name))

    if group is not None:
        numbers = _declared_numbers(group, spec.group_pattern)
        ids.append(group)
        if numbers.max() + 1 < len(table):
            _check_nesting(repeating, numbers, group, spec, findings)
            return Patients(tuple(ids), numbers, f"from '{group.name}'")
        # A group that never repeats protects nothing, so the search goes on.
    if repeating:
        if not _declined(spec):
            findings.refuse("repeated-id", _repeated_id(repeating[0], spec))
        numbers = _alone_where_missing(repeating[0].codes)
        return Patients(tuple(ids), numbers, f"from '{repeating[0].name}'", _declined(spec))
    for column in ids:
        if (stems := hidden_patients(column, target.y)) is not None:
            source = f"from '{column.name}' without its last part"
            return Patients(tuple(ids), stems, source, _declined(spec))
    if group is not None:
        return Patients(tuple(ids), np.arange(len(table)), f"from '{group.name}'")
    return Patients(tuple(ids))


def _id_columns(
    table: Table, target: Target, group: Column | None, spec: DatasetSpec, findings: Findings
) -> list[Column]:
    categorical = {column for name in spec.categorical for column in table.named(name)}
    listed = {table[name] for name in spec.features if not named_as_id(str(name))}
    ids = []
    for column in table.columns:
        if column in (target.column, group) or not looks_like_id(column, target.y):
            continue
        if column in categorical and named_as_patient(column.name) and repeats(column):
            findings.warn(
                "id-as-feature",
                f"'{column.name}' looks like a patient id, but dataset.categorical says it is "
                "not. If it is one, the scores are optimistic.",
            )
        if column not in categorical and (column not in listed or column.words.any()):
            ids.append(column)
    return ids


def _declined(spec: DatasetSpec) -> bool:
    return spec.group is not None and str(spec.group).casefold() == "none"


def _declared_numbers(column: Column, pattern: str | None) -> np.ndarray:
    if column.gaps.any():
        raise NestlingError(
            f"The group '{column.name}' is empty in {wording.rows(column.lines[column.gaps])}. "
            "Fill it in, or leave those rows out with "
            f"{wording.setting('filter', f'{column.name} != NA')}."
        )
    if not pattern:
        return column.codes
    text = pc.utf8_trim_whitespace(column.text)
    try:
        # Arrow's engine takes linear time on any pattern; Python's only counts the brackets.
        part = r"\2" if re.compile(pattern).groups else r"\1"
        found = pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)
        parts = pc.replace_substring_regex(text, f"(?s)^.*?({pattern}).*$", part)
    except (re.error, pa.ArrowInvalid) as error:
        raise NestlingError(f"dataset.group_pattern is no regular expression: {error}.") from error
    patients = Column(column.name, parts, column.lines, frozenset({""}))
    if (failed := ~found | patients.gaps).any():
        raise NestlingError(
            f"dataset.group_pattern '{pattern}' finds nothing in '{column.name}' in "
            f"{wording.rows(column.lines[failed])}."
        )
    return patients.codes


def _alone_where_missing(codes: np.ndarray) -> np.ndarray:
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def _repeated_id(column: Column, spec: DatasetSpec) -> str:
    return (
        f"'{column.name}' looks like a patient id, and it repeats: {len(column.labels):,} values "
        f"in {len(column.lines):,} rows. A patient on both sides of a split inflates the result. "
        f"Keep each patient's rows together with {wording.setting('group', column.name)}, or "
        "split by row anyway with dataset.group=none. If it is no id, say so with "
        f"{wording.setting('categorical', [*spec.categorical, column.name])}."
    )


def _check_nesting(
    repeating: list[Column],
    groups: np.ndarray,
    group: Column,
    spec: DatasetSpec,
    findings: Findings,
) -> None:
    dropped = set(map(name_key, spec.drop))
    for column in (each for each in repeating if name_key(each.name) not in dropped):
        known = ~column.gaps
        pairs = np.unique(column.codes[known] * len(groups) + groups[known])
        if named_as_patient(column.name) and len(pairs) > len(column.labels):
            findings.refuse(
                "patient-across-groups",
                f"Some values of '{column.name}' lie in several groups of '{group.name}'. If they "
                f"are the same patients, use {wording.setting('group', column.name)}. If each "
                "group numbers its own, say so with "
                f"{wording.setting('drop', [*spec.drop, column.name])}.",
            )
