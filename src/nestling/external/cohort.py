"""Read an outside cohort so that it poses the model's task."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nestling.data.cells.table import Table
from nestling.data.checks.advice import attempt
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.unreadable import MAX_MARKERS
from nestling.data.dataset import Dataset
from nestling.data.datasets.sources import source_name, source_table
from nestling.data.overview import summarise
from nestling.data.roles.declared import declare
from nestling.data.roles.features import Features, unit_conversions
from nestling.data.roles.patients import find_patients
from nestling.data.roles.rules import filter_rows
from nestling.data.roles.subgroups import subgroups, with_values
from nestling.data.roles.target import Target, labelled_rows
from nestling.data.spec import DatasetSpec
from nestling.data.wording import count, listing, rows, setting
from nestling.errors import NestlingError
from nestling.nested.units import units_of
from nestling.predictor.model import MismatchError, Predictor, Reading, UnreadableError
from nestling.settings import Method
from nestling.tasks import TASKS

LAYOUT = (
    "time",
    "header",
    "columns",
    "missing",
    "categorical",
    "numeric",
    "keep",
    "encoding",
    "decimal",
)
OUTCOME = ("target", "positive", "labels")
PATIENTS = ("group", "group_pattern")


class OutsideCohort(NamedTuple):
    dataset: Dataset
    """The rows that the model can judge, with its classes in its order."""
    coded: np.ndarray
    """Those rows as its pipeline takes them."""
    n_withheld: int
    cautions: list[str]
    reader: Predictor
    """The model, reading files in this cohort's units and with its gaps."""
    table: Table
    """With the withheld rows."""
    spec: DatasetSpec

    @property
    def placed(self) -> DatasetSpec:
        """Settings that find its file from any folder."""
        path = self.spec.path and str(Path(self.spec.path).expanduser().resolve())
        return replace(self.spec, path=path)

    @property
    def empty_columns(self) -> list[str]:
        is_empty = np.isnan(self.dataset.X).all(axis=0)
        return [name for name, empty in zip(self.dataset.features, is_empty, strict=True) if empty]

    def patients(self, method: Method) -> np.ndarray | None:
        """The patient of each row, if the model decides for whole patients."""
        return units_of(np.arange(len(self.coded)), method, self.dataset).patients


def inherit(spec: DatasetSpec, training: DatasetSpec, typed: set[str]) -> DatasetSpec:
    """A plain file is read as the training table was, but for the `typed` settings."""
    if spec.name != "file":
        return spec
    names = list(LAYOUT)
    for column, *details in (OUTCOME, PATIENTS):
        # Details of a column mean nothing for another one.
        if column not in typed or getattr(spec, column) == getattr(training, column):
            names += [column, *details]
    return replace(spec, **{name: getattr(training, name) for name in names if name not in typed})


def on_eligibility(cohort: OutsideCohort, training: DatasetSpec) -> str | None:
    """A filter may say who is eligible, or only which site or years went into training."""
    if not training.filter:
        return None
    try:
        passes = filter_rows(training.filter, cohort.table)
    except NestlingError:
        return "Training had a filter on rows, which this table lacks the columns or values for."
    if passes.any() and not passes.all():
        raise NestlingError(
            f"Training had a filter on rows, which {(~passes).sum():,} of these {len(passes):,} "
            f"fail. Add {setting('filter', training.filter)} to leave them out, or "
            "dataset.filter=null to take them all."
        )
    return None if passes.any() else "No row here would have passed the filter of training."


def read_cohort(
    spec: DatasetSpec,
    model: Predictor,
    method: Method,
    extrapolate: bool,
    usual_subgroups: tuple[str, ...] = (),
) -> OutsideCohort:
    """Unless `spec` names subgroups, it gets those of the `usual_subgroups` that it has."""
    spec = replace(spec, features=model.used)
    table = source_table(spec, any_sheet=True)
    build = partial(_build, table, model, method, extrapolate, usual_subgroups)
    return attempt(build, spec, strict=True)[0]


def _build(
    table: Table,
    model: Predictor,
    method: Method,
    extrapolate: bool,
    usual_subgroups: tuple[str, ...],
    spec: DatasetSpec,
    findings: Findings,
) -> OutsideCohort:
    table = labelled_rows(_with_class_names(declare(table, spec), spec, model), spec, findings)
    task = TASKS[method.task]
    target = task.read_outside(table, spec, findings, model)
    levels = {each.name: each.levels for each in model.inputs if each.levels}
    units = unit_conversions(table, spec, model.used, levels)
    # A cohort that states a column's units knows them better than the training settings do.
    inputs = tuple(replace(each, unit=units.get(each.name, each.unit)) for each in model.inputs)
    model, whole = replace(model, inputs=inputs), table
    reading = _read(table, model, extrapolate)
    cautions = [*reading.doubts, *_on_rows(reading, table, target, bool(model.classes))]
    cautions += [check.message for check in findings.checks]
    kept = ~reading.is_withheld
    table, target = table.keep(kept), target.take(np.flatnonzero(kept))
    target = replace(target, column=table[spec.target], time=target.time and table[spec.time])
    # Settings inherited from training may name columns that the cohort lacks.
    no_ids = [name for name in (*model.used, *spec.categorical, *spec.keep) if name in table]
    # Whatever id is found is used, so nothing about patients needs refusing.
    patients = find_patients(
        table, target, replace(spec, categorical=(), keep=tuple(no_ids)), Findings()
    )
    # Here dataset.group=none could only narrow intervals.
    patients = replace(patients, split=False)
    coded, wanted = reading.X[kept], spec.subgroups or with_values(usual_subgroups, table)
    features = Features(coded[:, np.isin(model.features, model.used)], model.used, levels, units)
    dataset = Dataset(
        name=source_name(spec),
        X=features.X,
        y=target.y,
        outcome=target.outcome,
        target=target.column.name,
        features=model.used,
        levels=levels,
        classes=model.classes,
        rows=table.rows,
        groups=patients.groups,
        group_column=spec.group if spec.group in table else None,
        subgroups=subgroups(table, target, patients.ids, replace(spec, subgroups=wanted)),
        summary=summarise(source_name(spec), features, target, patients, findings, {}),
    )
    dataset = task.pose_outside(method, dataset)
    reader = _reading_like(model, whole, dataset, spec)
    return OutsideCohort(dataset, coded, int((~kept).sum()), cautions, reader, whole, spec)


def _reading_like(model: Predictor, table: Table, cohort: Dataset, spec: DatasetSpec) -> Predictor:
    inputs = tuple(
        replace(
            each,
            markers=each.markers | table[each.name].markers,
            value_labels=dict(table[each.name].value_labels) or each.value_labels,
            usual=replace(each.usual, later_gap_share=float(np.isnan(values).mean())),
        )
        for each, values in zip(model.inputs, cohort.X.T, strict=True)
    )
    codes = dict(table[spec.target].value_labels) or model.class_codes
    model = replace(model, inputs=inputs, class_codes=codes, decimal=spec.decimal)
    if model.patient_column:
        return replace(
            model, patient_column=cohort.group_column, patient_pattern=spec.group_pattern
        )
    return model


def _read(table: Table, model: Predictor, extrapolate: bool) -> Reading:
    by_row = replace(model, patient_column=None)  # The cohort names its own patients.
    try:
        reading = by_row.read(table, extrapolate, allow_empty=True)
    except UnreadableError as error:
        markers = [f"{name}:{text}" for name, texts in error.texts.items() for text in texts]
        if len(markers) > MAX_MARKERS:
            raise
        raise Refusal("unreadable", str(error), missing=markers) from None
    except MismatchError as error:
        way_out = "Correct them (dataset.units converts), or score all the same with --extrapolate."
        raise MismatchError(error.columns, way_out) from None
    if reading.is_withheld.all():
        raise NestlingError(f"The model can judge no row. In the first, {reading.notes[0]}.")
    return reading


def _on_rows(reading: Reading, table: Table, target: Target, has_classes: bool) -> list[str]:
    withheld, lines = reading.is_withheld, []
    if withheld.any():
        counts = zip(target.classes, np.bincount(target.y[withheld]), strict=False)
        by_class = listing(f"{size:,} of class '{name}'" for name, size in counts if size)
        which = rows(table.lines[withheld]) + (f" ({by_class})" if has_classes else "")
        lines.append(
            f"Not scored, since the model would not predict them: {which}. "
            f"In the first, {reading.notes[withheld][0]}."
        )
    if n_noted := int(((reading.notes != "") & ~withheld).sum()):
        lines.append(f"Scored despite a gap or an unusual value: {count(n_noted, 'row')}.")
    return lines


def _with_class_names(table: Table, spec: DatasetSpec, model: Predictor) -> Table:
    """A target that was exported as codes takes the labels that they had in training."""
    if spec.target not in table or table[spec.target].value_labels or spec.labels:
        return table
    target = table[spec.target]
    named = target.with_labels_of(model.class_codes)
    if named.shows_labels:
        named = replace(named, nominal=True)
    return replace(
        table, columns=tuple(named if each is target else each for each in table.columns)
    )
