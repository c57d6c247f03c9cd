"""A fitted pipeline with its calibration, alone or blended with others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nestling.predictor.rule import Output, Rule, plain_rule, raw_scores, rule_from


@dataclass
class Fitted:
    """It scores every row that it is given, so that an estimate leaves no patient out."""

    pipeline: Any
    """Fitted stock scikit-learn steps from the coded table to the model, or a `Blend`."""
    centre: np.ndarray
    inverse_spread: np.ndarray
    rule: Rule
    used: tuple[str, ...]
    """The features that the pipeline needs. Only these are asked for."""

    def predict_coded(self, X: np.ndarray, patients: np.ndarray | None = None) -> Output:
        """The prediction for each row of a coded table.

        With `patients`, a number from 0 for each row, there is one for each patient instead.
        """
        raw = self.raw(X, patients)
        return self.rule.apply(self.standardised(raw), raw)

    def logits(self, X: np.ndarray, patients: np.ndarray | None = None) -> np.ndarray:
        return self.rule.logits(self.standardised(self.raw(X, patients)))

    def raw(self, X: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
        import sklearn  # Here, so that reading a job without its model does not load it.

        with sklearn.config_context(transform_output="default"):
            if isinstance(self.pipeline, Blend):
                return self.pipeline.decision_function(X, patients)
            return by_patient(raw_scores(self.pipeline, X), patients)

    def standardised(self, raw: np.ndarray) -> np.ndarray:
        return (raw - self.centre) * self.inverse_spread


@dataclass
class Blend:
    """A weighted mean of its members' calibrated logits."""

    members: dict[str, Fitted]
    weights: dict[str, float]

    def decision_function(self, X: np.ndarray, patients: np.ndarray | None = None) -> np.ndarray:
        parts = [
            self.weights[name] * each.rule.for_blending(*each.predict_coded(X, patients))
            for name, each in self.members.items()
        ]
        return np.sum(parts, axis=0)


def by_patient(scores: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """The mean of each patient's rows. It comes before calibration, which is then for patients."""
    if patients is None:
        return scores
    totals = [np.bincount(patients, column) for column in scores.T]
    return np.column_stack(totals) / np.bincount(patients)[:, None]


def to_plain(pipeline: Any) -> Any:
    """A blend as plain containers, so that a saved model names no class of ours."""
    if not isinstance(pipeline, Blend):
        return pipeline
    members = {
        name: vars(each) | {"rule": plain_rule(each.rule)}
        for name, each in pipeline.members.items()
    }
    return {"members": members, "weights": pipeline.weights}


def from_plain(plain: Any) -> Any:
    if not isinstance(plain, dict):
        return plain
    members = {
        name: Fitted(**each | {"rule": rule_from(each["rule"])})
        for name, each in plain["members"].items()
    }
    return Blend(members, plain["weights"])
