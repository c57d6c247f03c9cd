"""From settings, or from a notebook's arrays, to a checked Dataset."""

from dataclasses import replace
from functools import partial
from typing import Any

from nestling.data.cells.frames import frame_table
from nestling.data.cells.table import Table
from nestling.data.checks.advice import attempt
from nestling.data.checks.findings import Findings
from nestling.data.checks.screening import screen
from nestling.data.dataset import Dataset
from nestling.data.datasets.sources import source_name, source_table
from nestling.data.formats.arrays import combine
from nestling.data.overview import give_account, summarise
from nestling.data.roles.carried import carry
from nestling.data.roles.declared import declare, split_marker
from nestling.data.roles.features import build_features, record_copies
from nestling.data.roles.patients import find_patients, sorted_patients
from nestling.data.roles.subgroups import scores, subgroups
from nestling.data.roles.target import ReadTarget, labelled_rows, read_classes
from nestling.data.spec import DatasetSpec


def load(spec: DatasetSpec, strict: bool = True, read_target: ReadTarget = read_classes) -> Dataset:
    """With `strict` off, mistakes that leave a table to look at become checks, not errors."""
    return _checked(source_name(spec), source_table(spec), spec, strict, read_target)


def from_frame(
    X: Any,
    y: Any,
    groups: Any,
    spec: DatasetSpec,
    weights: Any = None,
    read_target: ReadTarget = read_classes,
) -> Dataset:
    """`y`, `groups` and `weights` are each an array, a column's name, or None to follow `spec`."""
    frame, spec = combine(X, y, groups, spec, weights)
    name = "data" if spec.name == "file" else spec.name
    return _checked(name, frame_table(frame, spec.decimal), spec, True, read_target)


def _checked(
    name: str, table: Table, spec: DatasetSpec, strict: bool, read_target: ReadTarget
) -> Dataset:
    dataset, refusals = attempt(partial(_build, name, table, read_target), spec, strict)
    return replace(dataset, checks=(*refusals, *dataset.checks))


def _build(
    name: str, table: Table, read_target: ReadTarget, spec: DatasetSpec, findings: Findings
) -> Dataset:
    table = labelled_rows(declare(table, spec), spec, findings)
    for entry in spec.missing:
        if owner := split_marker(entry, table)[0]:
            table.named(owner)  # A misspelt column would leave its markers in as values.
    target = read_target(table, spec, findings)
    carried, rest = carry(table, spec, findings)
    rest = replace(rest, columns=tuple(each for each in rest.columns if each is not target.time))
    patients = find_patients(rest, target, spec, findings)
    features = build_features(rest, target, patients.ids, spec, findings)
    alone = screen(features, target, patients, spec, findings)
    columns = [target.column, *(table[name] for name in features.names)]
    return Dataset(
        name=name,
        X=features.X,
        y=target.y,
        outcome=target.outcome,
        features=features.names,
        levels=features.levels,
        classes=target.classes,
        rows=table.rows,
        groups=patients.groups,
        group_column=table[spec.group].name if spec.group in table else None,
        group_ranks=sorted_patients(table, spec, patients),
        carried={role: each.codes for role, each in carried.items()},
        carried_labels={role: each.labels for role, each in carried.items() if each.labels},
        subgroups=subgroups(table, target, patients.ids, spec),
        scores=scores(table, target, patients.ids, spec),
        record_copies=record_copies(rest, features, findings),
        carried_names={role: table[getattr(spec, role)].name for role in carried},
        splits_patients=patients.split,
        summary=summarise(name, features, target, patients, findings, alone),
        checks=tuple(findings.checks),
        named_cells=tuple(findings.cells),
        units=features.units,
        markers={each.name: each.markers for each in columns if each.markers},
        value_labels={each.name: dict(each.value_labels) for each in columns if each.value_labels},
        class_values=target.values,
        target=target.column.name,
        width=len(table.columns),
        account=give_account(table, spec, features, target, patients, findings),
    )
