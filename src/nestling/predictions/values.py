"""Held-out predictions of a number, with their intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from nestling.predictions.classes import Predictions, shared_columns

ENDS = ("predicted_low", "predicted_high")


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictedValues(Predictions):
    """`label` and `predicted` are numbers, and `probabilities` has no columns."""

    interval: np.ndarray

    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self.row), np.int64)

    @property
    def details(self) -> np.ndarray:
        return self.interval

    def to_frame(self, classes: tuple[str, ...]) -> pd.DataFrame:
        ends = dict(zip(ENDS, self.interval.T, strict=True))
        return self._frame({"label": self.label, "predicted": self.predicted} | ends)

    @classmethod
    def from_frame(cls, table: pd.DataFrame, classes: tuple[str, ...]) -> Self:
        return cls(
            **shared_columns(table),
            label=np.array(table["label"], float),
            predicted=np.array(table["predicted"], float),
            probabilities=np.empty((len(table), 0)),
            interval=np.array(table[list(ENDS)], float, order="C"),
        )
