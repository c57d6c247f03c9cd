"""From a model's scores to what it predicts: a class, a risk by some time, or a value."""

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

Output = tuple[np.ndarray, np.ndarray]
"""For each row, its class and the probabilities, or else its value and its interval's two ends."""


def scoring_method(model: Any) -> str:
    methods = ("decision_function", "predict_proba")
    return next((name for name in methods if hasattr(model, name)), "predict")


def raw_scores(model: Any, X: np.ndarray) -> np.ndarray:
    """A fitted model's scores, a column for each class. Two classes have only the event's."""
    method = scoring_method(model)
    # A copy, since a user's class may work in place.
    scores = np.asarray(getattr(model, method)(X.copy()), dtype=float).reshape(len(X), -1)
    return scores[:, 1:] if scores.shape[1] == 2 else scores


@dataclass
class Rule:
    """From standardised scores to probabilities, and from those to a class."""

    link: ClassVar[str] = "logit"

    slope: np.ndarray
    bias: np.ndarray
    prevalence: np.ndarray
    threshold: float | None = None
    """With two classes, the event is predicted from this probability up."""
    own_cutoff: float | None = None
    """If set, the model's own decision stands: the largest raw score, or one above this."""

    @property
    def spread(self) -> float:
        """About how large a difference between logits has to be, to matter."""
        return 1.0

    def logits(self, standardised: np.ndarray) -> np.ndarray:
        """The event's log-odds or, with more than two classes, what a softmax takes."""
        return standardised * self.slope + self.bias

    def probabilities(self, standardised: np.ndarray) -> np.ndarray:
        logits = self.logits(standardised)
        if logits.shape[1] == 1:
            event = self.risk_of(logits)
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

    def apply(self, standardised: np.ndarray, raw: np.ndarray) -> Output:
        probabilities = self.probabilities(standardised)
        return self.decide(probabilities, raw), probabilities

    def for_blending(self, predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The event's log-odds or, with more than two classes, each one's logarithm."""
        # Bounded, so that no one member's certainty can outvote all the others.
        logs = np.log(np.maximum(probabilities, 1e-4))
        return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs

    @staticmethod
    def risk_of(logit: Any) -> Any:
        return 1 / (1 + np.exp(np.minimum(-np.asarray(logit), 700)))

    @staticmethod
    def logit_of(risk: Any) -> Any:
        return np.log(risk) - np.log1p(-np.asarray(risk))


class HazardRule(Rule):
    """Its logit is the logarithm of the cumulative hazard at the horizon."""

    link = "hazard"

    def probabilities(self, standardised: np.ndarray) -> np.ndarray:
        hazard = np.exp(self.logits(standardised).clip(-700, 6.5))
        return np.concatenate([np.exp(-hazard), -np.expm1(-hazard)], axis=1)

    def for_blending(self, predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        return np.log(-np.log(probabilities[:, :1].clip(1e-4, 1 - 1e-4)))

    @staticmethod
    def risk_of(logit: Any) -> Any:
        return -np.expm1(-np.exp(np.minimum(logit, 6.5)))

    @staticmethod
    def logit_of(risk: Any) -> Any:
        return np.log(-np.log1p(-np.asarray(risk)))


@dataclass
class ValueRule(Rule):
    """Its logit is the predicted value, or the logarithm of that."""

    link = "value"

    reach: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """From the logit to each end of the prediction interval."""
    is_log: bool = False
    ceiling: float = np.inf
    """The highest logit. Without it, the exponential would make one far feature an absurd value."""

    @property
    def spread(self) -> float:
        return max(float(np.ptp(self.reach)) / 4, 1e-6)

    def apply(self, standardised: np.ndarray, raw: np.ndarray) -> Output:
        found = np.minimum(self.logits(standardised), self.ceiling) + np.append(0, self.reach)
        found = np.exp(np.minimum(found, 150)) if self.is_log else found
        return found[:, 0], found[:, 1:]

    def for_blending(self, predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        return (np.log(predicted) if self.is_log else predicted)[:, None]


_RULES = {kind.link: kind for kind in (Rule, HazardRule, ValueRule)}


def plain_rule(rule: Rule) -> dict[str, Any]:
    return asdict(rule) | {"link": rule.link}


def rule_from(plain: dict[str, Any]) -> Rule:
    fields = dict(plain)
    return _RULES[fields.pop("link", Rule.link)](**fields)
