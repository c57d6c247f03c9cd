"""Tables that meet a trained model: new patients for `predict`, and cohorts for `validate`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nestling.data import wording
from nestling.data.arrays import as_frame
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import find, finder, is_number
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.checks.identifiers import looks_like_id, named_as_id
from nestling.data.checks.kinds import require_numbers
from nestling.data.dataset import Dataset
from nestling.data.features import Features, convert_units, stack
from nestling.data.formats.frames import frame_table
from nestling.data.formats.read import format_of, read_table
from nestling.data.patients import find_patients
from nestling.data.sources import source_name, source_table
from nestling.data.spec import DatasetSpec
from nestling.data.summary import summarise
from nestling.data.target import Target, define_target, labelled_rows
from nestling.errors import NestlingError

Levels = Mapping[str, Sequence[str]]


class Incoming(NamedTuple):
    features: pd.DataFrame
    """In the file's own units."""
    ids: pd.DataFrame
    """As they were written."""
    notes: list[str]


def read_features(
    path: str | Path, spec: DatasetSpec, features: Sequence[str], levels: Levels, width: int = 0
) -> Incoming:
    """`width` is the training table's, which places the columns of a file with no header."""
    path = Path(path).expanduser()
    if not spec.header and not spec.columns:
        spec = replace(spec, columns=tuple(f"c{position + 1}" for position in range(width)))
    # The new file need not be in the training file's format.
    kind = spec.format if spec.format == "wfdb" and format_of(path) is None else None
    table = read_table(path, replace(spec, features=tuple(features), format=kind), any_sheet=True)
    frame = _model_inputs(table, features, levels)
    taken = {table[name] for name in features}
    taken.update(table.named(spec.target) if spec.target in table else ())
    group = table.named(spec.group) if spec.group in table else []
    ids = {
        column.name: column.text.to_pylist()
        for column in table.columns
        if column not in taken
        and (column in group or named_as_id(column.name) or looks_like_id(column))
    }
    notes = [*table.notes, *_unseen(frame, levels)]
    return Incoming(frame, pd.DataFrame(ids, index=frame.index, dtype=str), notes)


def frame_features(
    X: Any, spec: DatasetSpec, features: Sequence[str], levels: Levels
) -> pd.DataFrame:
    """A notebook's new rows, read as its training rows were."""
    given = as_frame(X)
    frame = _model_inputs(frame_table(given, spec), features, levels).set_axis(given.index)
    for note in _unseen(frame, levels):
        warnings.warn(note, stacklevel=3)
    return frame


def load_cohort(
    spec: DatasetSpec, features: Sequence[str], levels: Levels, classes: Sequence[str] = ()
) -> tuple[pd.DataFrame, Dataset]:
    """An outside cohort: its features as `read_features` gives them, and its labels.

    If the cohort's labels are among the model's `classes`, they take that order and spelling.
    """
    findings = Findings(strict=False)
    table = source_table(replace(spec, features=tuple(features)), any_sheet=True)
    findings.notes.extend(table.notes)
    table = labelled_rows(table, spec, findings)
    frame = _model_inputs(table, features, levels)
    findings.notes.extend(_unseen(frame, levels))
    target = _in_order_of(classes, define_target(table, spec))
    # Settings inherited from training may name columns that the cohort lacks.
    not_ids = (*features, *(name for name in spec.categorical if name in table))
    known = replace(spec, categorical=not_ids, features=())
    patients = find_patients(table, target, known, findings)
    values, seen = {}, {}
    for name in features:
        values[name] = frame[name].to_numpy()
        if name in levels:
            codes, labels = pd.factorize(frame[name])
            values[name], seen[name] = np.where(codes < 0, np.nan, codes), tuple(labels)
    units = convert_units(values, seen, table, spec)
    encoded = Features(stack(values), tuple(features), seen, units)
    name = source_name(spec)
    return frame, Dataset(
        name=name,
        X=encoded.X,
        y=target.y,
        features=encoded.names,
        levels=seen,
        classes=target.classes,
        rows=table.rows,
        groups=patients.groups,
        splits_patients=patients.split,
        summary=summarise(name, encoded, target, patients, findings),
        units=units,
    )


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a CSV in which a spreadsheet finds no formula."""
    safe = frame.apply(lambda cells: cells if cells.dtype.kind in "iufb" else cells.map(_as_text))
    try:
        # With this line end, a lone carriage return in a cell is quoted too.
        safe.rename(columns=_as_text).to_csv(path, index=False, lineterminator="\r\n")
    except OSError as error:
        raise NestlingError(f"Cannot write '{path}': {error.strerror or error}.") from error


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or is_number(cell) or cell in ("+", "-"):
        return cell
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + cell if risky else cell


def _model_inputs(table: Table, features: Sequence[str], levels: Levels) -> pd.DataFrame:
    if absent := [name for name in features if name not in table]:
        raise NestlingError(
            f"The file lacks {wording.count(len(absent), 'column')} that the model needs: "
            f"{wording.listing(absent, 30)}. Add each under that name; its cells may be empty."
        )
    return pd.DataFrame(
        {
            name: _as_levels(table[name], levels[name])
            if name in levels
            else require_numbers(table[name])
            for name in features
        }
    )


def _unseen(frame: pd.DataFrame, levels: Levels) -> list[str]:
    """A note on each column with new categories. A column with only those was coded otherwise."""
    notes = []
    for name in (name for name in frame if name in levels):
        given = frame[name].dropna()
        new = given[~given.isin(levels[name])]
        if len(new) == len(given) >= 10 and new.nunique() > 1:
            raise NestlingError(
                f"Column '{name}' holds {wording.listing(new.unique())}, but the model knows only "
                f"{wording.listing(levels[name])}. Recode it, or empty it if they are all new."
            )
        if len(new):
            notes.append(
                f"Column '{name}' has a category that the model never saw in "
                f"{wording.count(len(new), 'row')}: {wording.listing(new.unique())}."
            )
    return notes


def _as_levels(column: Column, levels: Sequence[str]) -> pd.Series:
    # Cell by cell, so that a row's value never depends on which other rows came with it.
    indices, texts, _ = column.spellings
    positions = map(finder(levels), texts)
    labels = [text if at is None else levels[at] for text, at in zip(texts, positions, strict=True)]
    return pd.Series(np.array(labels, dtype=object)[indices], dtype=str).mask(column.gaps)


def _in_order_of(classes: Sequence[str], target: Target) -> Target:
    positions = [find(label, classes) for label in target.classes]
    if None in positions:
        return target
    return replace(target, y=np.array(positions)[target.y], classes=tuple(classes), remark="")
