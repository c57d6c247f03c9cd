"""Held-out predictions beside the truth, for each kind of outcome."""

from nestling.predictions.classes import Predictions
from nestling.predictions.followed import PredictedRisks
from nestling.predictions.values import PredictedValues

__all__ = ["KINDS", "PredictedRisks", "PredictedValues", "Predictions"]

KINDS: dict[str, type[Predictions]] = {
    "classification": Predictions,
    "regression": PredictedValues,
    "survival": PredictedRisks,
}
"""By task. They lie below the tasks, so that reading a job loads no modelling library."""
