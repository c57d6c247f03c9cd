"""From a classifier's scores to probabilities and a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np


def raw_scores(model: Any, X: np.ndarray) -> np.ndarray:
    """A fitted model's scores, a column for each class. Two classes have only the event's."""
    method = "decision_function" if hasattr(model, "decision_function") else "predict_proba"
    # A copy, since a user's class may work in place.
    scores = np.asarray(getattr(model, method)(X.copy()), dtype=float).reshape(len(X), -1)
    return scores[:, 1:] if scores.shape[1] == 2 else scores


@dataclass
class Rule:
    """From standardised scores to probabilities, and from those to a class."""

    slope: np.ndarray
    bias: np.ndarray
    prevalence: np.ndarray
    threshold: float | None = None
    """With two classes, the event is predicted from this probability up."""
    own_cutoff: float | None = None
    """If set, the model's own decision stands: the largest raw score, or one above this."""

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        """The event's log-odds or, with more than two classes, what a softmax takes."""
        return standardised * self.slope + self.bias

    def probabilities(self, standardised: np.ndarray) -> np.ndarray:
        logits = self.logits(standardised)
        if logits.shape[1] == 1:
            event = 1 / (1 + np.exp(np.minimum(-logits, 700)))
            return np.concatenate([1 - event, event], axis=1)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def decide(self, probabilities: np.ndarray, raw: np.ndarray) -> np.ndarray:
        if self.own_cutoff is not None:
            binary = raw.shape[1] == 1
            return (raw[:, 0] > self.own_cutoff).astype(np.int64) if binary else raw.argmax(axis=1)
        if self.threshold is not None:
            return (probabilities[:, 1] >= self.threshold).astype(np.int64)
        return (probabilities / self.prevalence).argmax(axis=1)
