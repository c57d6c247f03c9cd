"""Which rows belong to one patient, and the refusal when that is left unsaid."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.ids import id_codes, patient_numbers
from nestling.data.cells.spelling import name_key
from nestling.data.cells.table import Table
from nestling.data.checks.counters import counts_rows
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.identifiers import (
    hidden_patients,
    is_in_first_rows_only,
    is_unnamed_index,
    looks_like_id,
    name_words,
    named_as_patient,
    repeats,
    surely_names_patients,
)
from nestling.data.checks.linkage import likeliest_id
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

_PLACE = re.compile(r"\b(site|centre|center|clinic|hospital|institution|cohort)\b")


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
    others = [column for column in table.columns if column not in (target.column, group)]
    exempt = _said_to_be_no_ids(table, spec, findings)
    suspects = [column for column in others if column not in exempt]
    ids = [column for column in suspects if looks_like_id(column, target.y)]
    repeating = sorted(filter(repeats, ids), key=lambda each: not named_as_patient(each.name))
    features = [column for column in others if column not in ids]

    def linking(units: np.ndarray, candidates: list[Column]) -> list[Column]:
        # Who the patients are is known, so whatever else links rows is a place or a coincidence.
        if (group and named_as_patient(group.name)) or any(
            surely_names_patients(column.name) and not repeats(column) for column in ids
        ):
            return []
        unnamed = [column for column in candidates if column not in exempt]
        return list(filter(None, [likeliest_id(unnamed, features, target.y, units)]))

    declared = None if group is None else _declared_numbers(group, spec.group_pattern)
    if group and declared is not None and declared.max() + 1 < len(table):
        named = [column for column in repeating if named_as_patient(column.name)]
        # If the groups are admissions, the patient's id is the same throughout each.
        coarser = [column for column in features if _is_fixed_in(declared, column)]
        _check_nesting([*named, *linking(declared, coarser)], declared, group, spec, findings)
        _check_for_sites(declared, group, findings)
        patients = Patients((), declared, f"from '{group.name}'")
    # A group that never repeats protects nothing, so the search goes on.
    elif not repeating and (hidden := _from_stems([*ids, *filter(None, [group])], target.y)):
        patients = replace(hidden, split=_declined(spec))
    elif found := (repeating or linking(_copies(features, len(table)), features))[:1]:
        ids += found
        if not _declined(spec):
            _refuse_repeated(found[0], bool(repeating), findings)
        numbers = _alone_where_missing(id_codes(found[0]))
        patients = Patients((), numbers, f"from '{found[0].name}'", _declined(spec))
    else:
        patients = Patients((), declared, f"from '{group.name}'" if group else "")
    counters = [
        column
        for column in suspects
        if is_unnamed_index(column) or counts_rows(column, patients.numbers)
    ]
    return replace(patients, ids=(*ids, *counters, *filter(None, [group])))


def sorted_patients(table: Table, spec: DatasetSpec, patients: Patients) -> np.ndarray | None:
    """Each row's patient, numbered in the order of their ids."""
    if patients.groups is None or spec.group not in table:
        return patients.groups
    column, first_rows = table[spec.group], np.unique(patients.groups, return_index=True)[1]
    ids = np.array(column.labels)[column.codes] if column.words.any() else column.numbers
    return np.argsort(np.argsort(ids[first_rows], kind="stable"))[patients.groups]


def _said_to_be_no_ids(table: Table, spec: DatasetSpec, findings: Findings) -> set[Column]:
    exempt = set()
    for setting in ("categorical", "keep"):
        for column in (each for name in getattr(spec, setting) for each in table.named(name)):
            exempt.add(column)
            if named_as_patient(column.name) and looks_like_id(column) and repeats(column):
                findings.warn(
                    "id-as-feature",
                    f"'{column.name}' looks like a patient id, but dataset.{setting} says it is "
                    "not. If it is one, the scores are optimistic.",
                )
    return exempt


def _from_stems(ids: list[Column], y: np.ndarray) -> Patients | None:
    for column in ids:
        if (stems := hidden_patients(column, y)) is not None:
            return Patients((), stems, f"from '{column.name}' without its last part")
    return None


def _values(column: Column) -> np.ndarray:
    return column.codes if column.words.any() else column.numbers


def _is_fixed_in(groups: np.ndarray, column: Column) -> bool:
    one_each = np.empty(groups.max() + 1)
    one_each[groups] = _values(column)
    return bool((one_each[groups] == _values(column)).all())


def _copies(columns: list[Column], n_rows: int) -> np.ndarray:
    """A number that rows share if they agree in every column."""
    fingerprint = np.zeros(n_rows, np.uint64)
    for column in columns:
        fingerprint = fingerprint * np.uint64(1_000_003) + pd.util.hash_array(_values(column))
    return pd.factorize(fingerprint)[0]


def _declined(spec: DatasetSpec) -> bool:
    return spec.group is not None and str(spec.group).casefold() == "none"


def _declared_numbers(column: Column, pattern: str | None) -> np.ndarray:
    if column.gaps.any():
        problem = (
            f"The group '{column.name}' is empty in {wording.rows(column.lines[column.gaps])}."
        )
        if is_in_first_rows_only(column):
            raise Refusal(
                "empty-group",
                f"{problem} It seems to be given only in each patient's first row, as merged cells "
                "are once saved as text. Fill it in for every row.",
            )
        advice = f"Fill it in, or leave out {wording.count(column.gaps.sum(), 'row')}."
        raise Refusal("empty-group", f"{problem} {advice}", filter=f"{column.name} != NA")
    return patient_numbers(column, pattern)


def _alone_where_missing(codes: np.ndarray) -> np.ndarray:
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def _refuse_repeated(column: Column, is_named: bool, findings: Findings) -> None:
    why = "" if is_named else ", and rows that share one are far more alike than chance allows"
    findings.refuse(
        "repeated-id",
        f"'{column.name}' looks like a patient id, and it repeats: {len(column.labels):,} values "
        f"in {len(column.lines):,} rows{why}. A patient on both sides of a split inflates the "
        f"result. Keep each patient's rows together with {wording.setting('group', column.name)} "
        "or, to split by row anyway, use dataset.group=none (if it is no id, name it in "
        "dataset.keep).",
        group=column.name,
    )


def _check_for_sites(groups: np.ndarray, group: Column, findings: Findings) -> None:
    n_groups = int(groups.max()) + 1
    is_named = _PLACE.search(name_words(group.name)) and len(groups) >= 10 * n_groups
    if is_named or (n_groups <= 10 and len(groups) >= 50 * n_groups):
        findings.warn(
            "group-like-site",
            f"dataset.group takes each of the {n_groups:,} values of '{group.name}' for one "
            f"patient. For sites, use {wording.setting('site', group.name)} protocol=by_site.",
        )


def _check_nesting(
    ids: list[Column], groups: np.ndarray, group: Column, spec: DatasetSpec, findings: Findings
) -> None:
    dropped = set(map(name_key, spec.drop))
    for column in (each for each in ids if name_key(each.name) not in dropped):
        known = ~column.gaps
        pairs = np.unique(column.codes[known] * len(groups) + groups[known])
        if len(pairs) > len(column.labels):
            findings.refuse(
                "patient-across-groups",
                f"'{column.name}' looks like a patient id, and some of its values lie in several "
                f"groups of '{group.name}'. If each group numbers its own, name it in "
                "dataset.drop, and if it is no id, in dataset.keep. If they are the same patients, "
                "group by them.",
                group=column.name,
                **{"group_pattern": ""} if spec.group_pattern else {},
            )
            return
