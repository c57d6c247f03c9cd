"""The checked table that everything downstream trusts."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nestling.data.account import Account
from nestling.data.cells.spelling import in_reading_order
from nestling.data.checks.findings import Check
from nestling.data.sample_size import count_patients


class Levels(NamedTuple):
    """`codes` index the `labels`, which are in natural order. With no labels, they are values."""

    codes: np.ndarray
    labels: tuple[str, ...]


class Score(NamedTuple):
    """An existing score, coded as a feature would be."""

    values: np.ndarray
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    X: np.ndarray
    """Rows by features, float64. NaN is missing. A category is its index in `levels`."""
    y: np.ndarray
    """Index into `classes`, int64."""
    features: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    """The categories of each categorical feature. Other features are numeric."""
    classes: tuple[str, ...]
    """Two classes: the event is last. More: commonest first. Spelling never sets the order."""
    rows: np.ndarray
    """Each row's position among the source's data rows, from 0."""
    groups: np.ndarray | None = None
    """An anonymous patient number for each row, in order of first appearance."""
    group_column: str | None = None
    """The column that the settings name for the patients."""
    group_ranks: np.ndarray | None = None
    """The patients numbered in the sorted order of their ids, for a user's splitter."""
    carried: dict[str, np.ndarray] = field(default_factory=dict)
    """Columns that go with the rows and are not features, by role: see `roles.carried`."""
    carried_names: dict[str, str] = field(default_factory=dict)
    carried_labels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For the sites and the dates, what each number stands for."""
    subgroups: dict[str, Levels] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    record_copies: np.ndarray | None = None
    """If the user left columns out, the `copies.copy_numbers` of the rows with them."""
    splits_patients: bool = False
    """Patients have several rows, yet `dataset.group=none` lets them cross splits."""
    summary: tuple[str, ...] = ()
    """What was understood, as lines for the terminal."""
    checks: tuple[Check, ...] = ()
    named_cells: tuple[str, ...] = ()
    """The cells behind the checks, for the terminal alone: no value of a feature is stored."""
    units: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The factor and offset of each converted feature. `X` holds the converted values."""
    markers: dict[str, frozenset[str]] = field(default_factory=dict)
    """What was declared to stand for a gap in each column."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """The names that the file gave to the codes of each column."""
    class_values: tuple[Any, ...] = ()
    """The classes in the type that the target had, such as 0 and 1 for "0" and "1"."""
    target: str = "outcome"
    width: int = 0
    """The number of columns in the source, used or not."""
    account: Account | None = None
    outcome: np.ndarray | None = None
    """For regression, each row's value. For survival, its `event` and `time`. Else None."""
    horizon: float = 0.0
    """For a time to an event, the time at which `y` and `classes` hold."""

    @property
    def task(self) -> str:
        """The target, and with two classes its event. One table can pose several tasks."""
        return f"{self.target}:{self.classes[1]}" if len(self.classes) == 2 else self.target

    @property
    def truth(self) -> np.ndarray:
        """What a model is fitted to."""
        return self.y if self.outcome is None else self.outcome

    @property
    def weights(self) -> np.ndarray | None:
        """Sample weights, with a mean of 1."""
        return self.carried.get("weight")

    @property
    def patients(self) -> np.ndarray:
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @property
    def patients_by_class(self) -> list[int]:
        return count_patients(self.y, self.patients, len(self.classes) or 1)

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    @cached_property
    def contrasts(self) -> dict[str, tuple[str, ...]]:
        """The levels of each two-category feature: no then yes, or else in alphabetical order.

        `levels` follows the order of the rows, which should not decide the sign of a weight.
        """
        return {name: in_reading_order(v) for name, v in self.levels.items() if len(v) == 2}

    @cached_property
    def digest(self) -> str:
        """A hash of the features, the outcome, and the rows with their patients and weights."""
        digest = hashlib.sha256(json.dumps([self.features, self.levels, self.classes]).encode())
        for values in (self.X, self.y, self.rows, self.groups, self.weights, self.outcome):
            if values is not None:
                digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    @cached_property
    def model_digest(self) -> str:
        """A hash of `digest`, all that a model needs to read new rows, and the carried columns."""
        markers = {name: sorted(each) for name, each in self.markers.items()}
        parts: list[Any] = [self.digest, self.units, markers, self.value_labels, self.class_values]
        parts.append({role: values.tolist() for role, values in self.carried.items()})
        parts.append(None if self.record_copies is None else self.record_copies.tolist())
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @cached_property
    def report_digest(self) -> str:
        """A hash of the columns and names that change what is reported, and no trial."""
        columns = [
            {name: (values.tolist(), labels) for name, (values, labels) in each.items()}
            for each in (self.subgroups, self.scores)
        ]
        parts = [columns, self.carried_names, self.carried_labels]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
