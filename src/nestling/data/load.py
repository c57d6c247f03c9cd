"""From settings, or from a notebook's arrays, to a checked Dataset."""

from typing import Any

from nestling.data.arrays import combine
from nestling.data.cells.table import Table, split_marker
from nestling.data.checks.findings import Findings
from nestling.data.checks.screening import screen
from nestling.data.dataset import Dataset
from nestling.data.features import build_features
from nestling.data.formats.frames import frame_table
from nestling.data.patients import find_patients
from nestling.data.sources import source_name, source_table
from nestling.data.spec import DatasetSpec
from nestling.data.summary import summarise
from nestling.data.target import define_target, labelled_rows, require_two_classes


def load(spec: DatasetSpec, strict: bool = True) -> Dataset:
    """With `strict` off, mistakes that leave a table to look at become checks, not errors."""
    return _build(source_name(spec), source_table(spec), spec, Findings(strict))


def from_frame(X: Any, y: Any, groups: Any, spec: DatasetSpec) -> Dataset:
    """`y` and `groups` are each one value a row, a column's name, or None to follow `spec`."""
    frame, spec = combine(X, y, groups, spec)
    name = "data" if spec.name == "file" else spec.name
    return _build(name, frame_table(frame, spec), spec, Findings())


def _build(name: str, table: Table, spec: DatasetSpec, findings: Findings) -> Dataset:
    findings.notes.extend(table.notes)
    table = labelled_rows(table, spec, findings)
    for owner, _ in map(split_marker, spec.missing):
        if owner:
            table.named(owner)  # A misspelt column would leave its markers in as values.
    target = define_target(table, spec)
    require_two_classes(target)
    patients = find_patients(table, target, spec, findings)
    features = build_features(table, target.column, patients.ids, spec, findings)
    screen(features, target, patients, spec, findings)
    return Dataset(
        name=name,
        X=features.X,
        y=target.y,
        features=features.names,
        levels=features.levels,
        classes=target.classes,
        rows=table.rows,
        groups=patients.groups,
        splits_patients=patients.split,
        summary=summarise(name, features, target, patients, findings),
        checks=tuple(findings.checks),
        units=features.units,
        markers={name: table[name].markers for name in features.names},
        target=target.column.name,
        width=len(table.columns),
    )
