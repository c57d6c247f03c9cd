"""The fitted model as it is registered, behind its guard."""

import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nestling.data import wording
from nestling.data.cells.frames import frame_table
from nestling.data.cells.ids import patient_numbers
from nestling.data.cells.table import Table
from nestling.errors import NestlingError
from nestling.predictor.fitted import Fitted, from_plain, to_plain
from nestling.predictor.guard import judge_rows, usual_values
from nestling.predictor.inputs import Cells, Input
from nestling.predictor.mismatch import is_emptied, mismatch
from nestling.predictor.own_code import Sources
from nestling.predictor.packing import Packer, unpack

_NULLABLE = {bool: "boolean", int: "Int64"}


class UnreadableError(NestlingError):
    """Text where the model needs numbers."""

    def __init__(self, message: str, texts: dict[str, list[str]]) -> None:
        super().__init__(message)
        self.texts = texts


class MismatchError(NestlingError):
    """Whole columns are in other units, recoded or empty."""

    def __init__(self, columns: list[str], way_out: str) -> None:
        heading = f"The table is unlike the model's in {wording.count(len(columns), 'column')}."
        super().__init__("\n".join([heading, *(f"- {each}" for each in columns), way_out]))
        self.columns = columns


class Reading(NamedTuple):
    """New rows, once they have passed the guard."""

    X: np.ndarray
    """As the pipeline takes them. Features that are not used are left as gaps."""
    is_withheld: np.ndarray
    notes: np.ndarray
    doubts: list[str]
    """Warnings about whole columns that are unlike those in training, but were let through."""
    patients: np.ndarray | None
    """A number for each row, if the model decides for whole patients."""


@dataclass
class Predictor(Fitted):
    """It knows its training table, and withholds a prediction for a row that is unlike it."""

    classes: tuple[str, ...]
    class_values: tuple[Any, ...]
    """The classes in the type that the target had."""
    class_codes: dict[str, str]
    """The value labels of the target, by code."""
    features: tuple[str, ...]
    """The columns of the coded table."""
    inputs: tuple[Input, ...]
    decimal: str | None
    optimistic: str | None = None
    """Why the estimates of its job are too good, if they are."""
    sources: list[Sources] = field(default_factory=list)
    """The user's own files that the pipeline's classes come from."""
    patient_column: str | None = None
    """If set, it makes one decision for all the rows that share an id there."""
    patient_pattern: str | None = None
    outputs: dict[str, int] = field(default_factory=dict)
    """If they are not the classes' probabilities, the columns to give, each with its position."""
    training: dict[str, Any] = field(default_factory=dict)
    """What an outside cohort's outcome is checked against."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"pipeline": Packer().pack(to_plain(self.pipeline), self.sources)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, pipeline=from_plain(unpack(state["pipeline"])))

    @property
    def columns(self) -> tuple[str, ...]:
        """All that a table of new rows must have."""
        return (*self.used, self.patient_column) if self.patient_column else self.used

    @property
    def number_columns(self) -> dict[str, int]:
        """The output's columns between `predicted` and `note`, each with its position."""
        return self.outputs or {f"probability_{c}": i for i, c in enumerate(self.classes)}

    @property
    def caution(self) -> str | None:
        """What to tell whoever uses the model."""
        return self.optimistic and (
            f"OPTIMISTIC model: its job {self.optimistic}. "
            "Expect it to do worse on new patients than its metrics say."
        )

    def predict(self, table: Any, extrapolate: bool = False) -> pd.DataFrame:
        """`predicted`, the `number_columns` and `note`, under the table's own index."""
        frame = pd.DataFrame(
            table, columns=self.features if isinstance(table, np.ndarray) else None
        )
        cells = frame_table(frame, self.decimal)
        answer = self.answer(self.read(cells, extrapolate), self.class_values)
        self._warn_of_lost_none(cells)
        if self.caution:
            warnings.warn(self.caution, stacklevel=3)
        return answer.set_axis(frame.index)

    def read(self, table: Table, extrapolate: bool = False, allow_empty: bool = False) -> Reading:
        """The one way in for new rows, whichever command, call or server they come by."""
        if absent := [name for name in self.columns if name not in table]:
            raise NestlingError(
                f"The table lacks {wording.count(len(absent), 'column')} that the model needs: "
                f"{wording.listing(absent, 30)}. Add each under that name."
            )
        columns = [(feature, feature.read(table[feature.name])) for feature in self.inputs]
        _refuse_unreadable(columns)
        n_patients = np.logical_or.reduce([~np.isnan(cells.values) for _, cells in columns]).sum()
        doubts, is_refused = [], False
        for feature, cells in columns:
            if is_emptied(feature, cells, n_patients):
                doubts.append(
                    f"'{feature.name}' is empty, where training had {usual_values(feature)}."
                )
                is_refused |= not allow_empty
            elif doubt := mismatch(feature, cells):
                doubts.append(doubt)
                is_refused = True
        if is_refused and not extrapolate:
            raise MismatchError(doubts, "Correct them, or predict all the same with extrapolate.")
        is_withheld, notes = judge_rows(columns)
        X = np.full((len(table), len(self.features)), np.nan)
        positions = {name: index for index, name in enumerate(self.features)}
        for feature, cells in columns:
            # Two categories are coded as one number, where a new one can only be a gap.
            new = np.nan if len(feature.levels) == 2 else -1
            is_new = (cells.values < 0) & bool(feature.levels)
            X[:, positions[feature.name]] = np.where(is_new, new, cells.values)
        is_withheld &= not extrapolate
        return Reading(X, is_withheld, notes, doubts, self._patients(table, is_withheld))

    def answer(self, reading: Reading, classes: tuple[Any, ...]) -> pd.DataFrame:
        """The output's columns, with the classes written as given."""
        rows = np.flatnonzero(~reading.is_withheld)
        chosen = np.full(len(reading.X), np.nan)
        numbers = np.full((len(reading.X), max(len(classes), 2)), np.nan)
        if len(rows) and reading.patients is not None:
            patients = pd.factorize(reading.patients[rows])[0]
            decided, chances = self.predict_coded(reading.X[rows], patients)
            chosen[rows], numbers[rows] = decided[patients], chances[patients]
        elif len(rows):
            chosen[rows], numbers[rows] = self.predict_coded(reading.X[rows])
        table = pd.DataFrame({name: numbers[:, at] for name, at in self.number_columns.items()})
        table.insert(0, "predicted", _named(chosen, classes) if classes else chosen)
        return table.assign(note=pd.array(reading.notes, dtype="str"))

    def _patients(self, table: Table, is_withheld: np.ndarray) -> np.ndarray | None:
        if not self.patient_column:
            return None
        column, numbers = table[self.patient_column], np.full(len(table), -1)
        if (unnamed := column.gaps & ~is_withheld).any():
            raise NestlingError(
                f"The model decides for whole patients, and '{column.name}' is empty in "
                f"{wording.rows(column.lines[unnamed])}. Fill it in."
            )
        if len(rows := np.flatnonzero(~is_withheld)):
            numbers[rows] = patient_numbers(column.take(rows), self.patient_pattern)
        return numbers

    def _warn_of_lost_none(self, table: Table) -> None:
        for feature in (each for each in self.inputs if "None" in each.levels):
            column = table[feature.name]
            if column.cells.null_count and "None" not in column.labels:
                warnings.warn(
                    f"'{feature.name}' has gaps, but not its category None, which pandas reads as "
                    "a gap. If that happened, read the file with keep_default_na=False.",
                    stacklevel=4,
                )


def _named(codes: np.ndarray, classes: tuple[Any, ...]) -> Any:
    # NumPy's integers and truth values have no gap, and would turn into floats.
    dtype = _NULLABLE.get(type(classes[0])) if np.isnan(codes).any() else None
    return pd.Series(classes, dtype=dtype).reindex(np.nan_to_num(codes, nan=-1).astype(int)).array


def _refuse_unreadable(columns: list[tuple[Input, Cells]]) -> None:
    texts, lines = {}, []
    for feature, (column, _, where, _) in columns:
        if where.any():
            texts[feature.name] = column.distinct_texts(where)
            lines.append(
                f"Column '{feature.name}' must hold numbers, but has "
                f"{wording.quoted(texts[feature.name], 3)} in {wording.rows(column.lines[where])}."
            )
    if lines:
        raise UnreadableError(" ".join([*lines, "Correct the cells, or empty them."]), texts)
