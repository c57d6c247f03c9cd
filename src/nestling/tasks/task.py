"""What differs between kinds of outcome."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nestling.data.dataset import Dataset
from nestling.predictor.fitted import Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Rule
from nestling.results import Predictions
from nestling.scorers.fold import Fold, Scores
from nestling.settings import Method
from nestling.stats.metrics import Metric, Scored


class Tested(NamedTuple):
    """The test rows of a study's inner folds, end to end."""

    y: np.ndarray
    fold: np.ndarray
    repeat: np.ndarray
    """Of each fold, from 0."""
    weights: np.ndarray | None

    @property
    def n_repeats(self) -> int:
        return int(self.repeat[-1]) + 1

    def first(self, n_folds: int) -> "Tested":
        end = np.searchsorted(self.fold, n_folds)
        weights = None if self.weights is None else self.weights[:end]
        return Tested(self.y[:end], self.fold[:end], self.repeat[:n_folds], weights)


class Task(ABC):
    name: ClassVar[str]
    baseline_name: ClassVar[str]
    untuned_name: ClassVar[str]
    """The keys of its two yardsticks."""

    @abstractmethod
    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        """Why these settings do not suit this target."""

    @abstractmethod
    def strata(self, dataset: Dataset) -> np.ndarray:
        """A small whole number for each row. Every fold holds each of them."""

    @abstractmethod
    def metrics(self, method: Method) -> dict[str, Metric]:
        """What every trial and fold is measured by."""

    @abstractmethod
    def descriptive(self, threshold: float | None) -> list[Metric]:
        """What a finished job is also measured by, given its final model's threshold."""

    @abstractmethod
    def calibrate(self, folds: list[Scores], tested: Tested, method: Method) -> tuple[Rule, Scored]:
        """The rule that out-of-fold scores give, and its predictions for those same rows."""

    @abstractmethod
    def finish(self, pipeline: Any, fold: Fold, rule: Rule, used: tuple[str, ...]) -> Fitted:
        """Join a rule from the inner folds to the pipeline that was fitted on `fold`."""

    @abstractmethod
    def predictor(self, fitted: Fitted, dataset: Dataset, **fields: Any) -> Predictor:
        """The model to register, with the columns that it puts out."""

    @abstractmethod
    def baseline(
        self, dataset: Dataset, train: np.ndarray, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """`n` predictions, as `Fitted.predict_coded` gives them, that use no feature."""

    @abstractmethod
    def untuned(self, method: Method) -> Method:
        """The plain model that a tuned one must beat."""

    @abstractmethod
    def breakdown(self, outer: Predictions, dataset: Dataset) -> dict[str, Predictions]:
        """Parts of the outcome that get estimates of their own, by name."""
