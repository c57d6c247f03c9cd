"""Held-out risks by the horizon, beside follow-up that may have ended sooner."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from nestling.predictions.censoring import EVENT, FollowUp, status_at
from nestling.predictions.classes import PLACES, Predictions, class_codes, shared_columns


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictedRisks(Predictions):
    """`label` is 1 for an event by the horizon. Any part of these has its own censoring weights."""

    time: np.ndarray
    event: np.ndarray
    horizon: np.ndarray
    cohort: np.ndarray

    @cached_property
    def details(self) -> FollowUp:
        weights = np.ones(len(self.row)) if self.weight is None else self.weight
        horizon = float(self.horizon.max(initial=0))
        return FollowUp(self.time, self.event, horizon, weights, self.cohort)

    @property
    def counted(self) -> np.ndarray:
        return self.details.censoring_weights

    @property
    def strata(self) -> np.ndarray:
        return self.details.status

    @property
    def truth(self) -> tuple[np.ndarray, ...]:
        return self.time, self.event, self.horizon

    def against_rest(self, event: int) -> Predictions:
        """Those whose status at the horizon is known, as two classes with their weights."""
        names = (*PLACES, "label", "predicted", "probabilities")
        plain = Predictions(**{name: getattr(self, name) for name in names}, weight=self.counted)
        return plain.take(self.counted > 0)

    def to_frame(self, classes: tuple[str, ...]) -> pd.DataFrame:
        names = np.array([*classes, "censored"], dtype=object)
        return self._frame(
            {"label": names[self.strata], "predicted": names[self.predicted]}
            | {"risk": self.probabilities[:, 1], "survival": self.probabilities[:, 0]}
            | {"time": self.time, "event": self.event.astype(int), "horizon": self.horizon}
            | {"cohort": self.cohort, "censoring_weight": self.counted}
        )

    @classmethod
    def from_frame(cls, table: pd.DataFrame, classes: tuple[str, ...]) -> Self:
        time, horizon = np.array(table["time"], float), np.array(table["horizon"], float)
        event = np.array(table["event"], np.int64) == 1
        return cls(
            **shared_columns(table),
            label=(status_at(horizon, time, event) == EVENT).astype(np.int64),
            predicted=np.array(table["predicted"].map(class_codes(classes)), np.int64),
            probabilities=np.array(table[["survival", "risk"]], float, order="C"),
            time=time,
            event=event,
            horizon=horizon,
            cohort=np.array(table["cohort"], np.int64),
        )
