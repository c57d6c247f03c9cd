"""Held-out predictions of classes. The other tasks extend them."""

import hashlib
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

PLACES = ("row", "repeat", "fold", "group")


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each time a row, or with `unit=patient` a patient, was in an outer test set."""

    row: np.ndarray
    repeat: np.ndarray
    fold: np.ndarray
    group: np.ndarray
    """An anonymous number, shared by one patient's rows and by copies of a row."""
    label: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    weight: np.ndarray | None = None

    @staticmethod
    def join(parts: list[Predictions]) -> Predictions:
        names = parts[0]._columns()
        return type(parts[0])(
            **{name: np.concatenate([getattr(p, name) for p in parts]) for name in names}
        )

    def take(self, entries: np.ndarray) -> Self:
        return type(self)(**{name: getattr(self, name)[entries] for name in self._columns()})

    def _columns(self) -> list[str]:
        return [each.name for each in fields(self) if getattr(self, each.name) is not None]

    def against_rest(self, event: int) -> Predictions:
        chance = self.probabilities[:, event]
        return replace(
            self,
            label=(self.label == event).astype(np.int64),
            predicted=(self.predicted == event).astype(np.int64),
            probabilities=np.column_stack([1 - chance, chance]),
        )

    @property
    def split(self) -> np.ndarray:
        """The number of each entry's test set, from 0, across repeats."""
        return np.unique(self.repeat * (self.fold.max() + 1) + self.fold, return_inverse=True)[1]

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.row)) if self.counted is None else self.counted

    @property
    def counted(self) -> np.ndarray | None:
        """The weight that metrics give each entry, if any."""
        return self.weight

    @property
    def strata(self) -> np.ndarray:
        """Each entry's class, or -1 if that is unknown."""
        return self.label

    @property
    def n_strata(self) -> int:
        return max(self.probabilities.shape[1], 1)

    @property
    def details(self) -> Any:
        """What only its own task's metrics need."""
        return None

    @property
    def truth(self) -> tuple[np.ndarray, ...]:
        return (self.label,)

    @property
    def digest(self) -> str:
        """A hash of the tested rows with their outcomes, and not of what was predicted."""
        columns = (self.row, self.split, *self.truth, self.weights)
        return hashlib.sha256(np.array(columns, float).tobytes()).hexdigest()

    @property
    def n_repeats(self) -> int:
        return len(np.unique(self.repeat))

    def to_frame(self, classes: tuple[str, ...]) -> pd.DataFrame:
        names = np.array(classes, dtype=object)
        return self._frame(
            {"label": names[self.label], "predicted": names[self.predicted]}
            | {f"probability_{name}": self.probabilities[:, i] for i, name in enumerate(classes)}
        )

    @classmethod
    def from_frame(cls, table: pd.DataFrame, classes: tuple[str, ...]) -> Self:
        codes = class_codes(classes)
        return cls(
            **shared_columns(table),
            label=np.array(table["label"].map(codes), np.int64),
            predicted=np.array(table["predicted"].map(codes), np.int64),
            probabilities=np.array(table.iloc[:, 6 : 6 + len(classes)], float, order="C"),
        )

    def _frame(self, own: dict[str, Any]) -> pd.DataFrame:
        weight = {} if self.weight is None else {"weight": self.weight}
        return pd.DataFrame({name: getattr(self, name) for name in PLACES} | own | weight)


def shared_columns(table: pd.DataFrame) -> dict[str, Any]:
    weight = table["weight"].to_numpy(float, copy=True) if "weight" in table else None
    return {name: np.array(table[name], np.int64) for name in PLACES} | {"weight": weight}


def class_codes(classes: tuple[str, ...]) -> dict[str, int]:
    """A name that a spreadsheet would run as a formula was written with a quote before it."""
    return {mark + name: code for mark in ("'", "") for code, name in enumerate(classes)}
