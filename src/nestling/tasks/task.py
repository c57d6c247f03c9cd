"""What differs between kinds of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.data.roles.target import Target
from nestling.data.sample_size import Need
from nestling.data.spec import DatasetSpec
from nestling.predictions import Predictions
from nestling.predictor.fitted import Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Output, Rule
from nestling.results import DataSummary
from nestling.scorers.fold import Fold, Scores
from nestling.settings import PLAIN_CODING, Component, Method, Select
from nestling.stats.blend_weights import Loss
from nestling.stats.metrics import Metric, Scored, metrics_of


class Tested(NamedTuple):
    """The test rows of a study's inner folds, end to end."""

    y: np.ndarray
    fold: np.ndarray
    n_repeats: int
    weights: np.ndarray | None
    details: Any = None

    def scored(self, predicted: np.ndarray, probabilities: np.ndarray) -> Scored:
        return Scored(
            self.y, probabilities, predicted, self.fold, self.n_repeats, self.weights, self.details
        )


class Task(ABC):
    name: ClassVar[str]
    own_settings: ClassVar[tuple[str, ...]]
    """The settings that it takes, among those that only some tasks do."""
    default_model: ClassVar[str] = "svm"
    stand_ins: ClassVar[Mapping[str, str]] = {}
    """From another task's model to this task's form of it, such as `svm` to `svr`."""
    untuned_model: ClassVar[Component]
    has_classes: ClassVar[bool] = False
    """Whether models and steps are fitted to classes."""
    has_relative_scores: ClassVar[bool] = True
    """Whether a model's scores need calibrating, and so the scale of those of its training rows."""
    stratified_by: ClassVar[str | None]
    strength_name: ClassVar[str] = "a Nagelkerke R²"
    """What the `strength` of `needed` measures, as it stands within a sentence."""

    # Settings and data.

    @abstractmethod
    def misfit(self, model: Any) -> str | None:
        """What an estimator would have to be, if it does not suit."""

    @abstractmethod
    def read_target(self, table: Table, spec: DatasetSpec, findings: Findings) -> Target: ...

    @abstractmethod
    def pose(self, method: Method, dataset: Dataset) -> tuple[Method, Dataset]:
        """The settings and the table as a job uses them. Refuses settings that do not suit."""

    def load(self, method: Method, spec: DatasetSpec) -> Dataset:
        """Read `spec` as a job with these settings would, to find a finished job's table again."""
        return self.pose(method, load(spec, False, self.read_target))[1]

    def strata(self, dataset: Dataset) -> np.ndarray:
        """Each row's stratum, from 0, or -1 for none. Every fold must hold every stratum."""
        return dataset.y

    def facts(self, dataset: Dataset) -> dict[str, float]:
        """For `DataSummary.outcome_facts`."""
        return {}

    @abstractmethod
    def needed(self, data: Dataset | DataSummary, parameters: int, strength: float) -> Need:
        """The patients that Riley's criteria ask for."""

    # Fitting.

    def for_fitting(self, method: Method, dataset: Dataset) -> Dataset:
        """The table with the outcome that models are fitted to, such as its logarithm."""
        return dataset

    @abstractmethod
    def relevance(self, X: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """An F statistic for each column."""

    @abstractmethod
    def calibrate(self, folds: list[Scores], tested: Tested, method: Method) -> tuple[Rule, Scored]:
        """The rule that out-of-fold scores give, and its predictions for those same rows."""

    @abstractmethod
    def blend_loss(self, logits: np.ndarray, tested: Tested, method: Method) -> Loss:
        """What a blend's weights minimise. `logits` is members by rows by columns."""

    @abstractmethod
    def finish(self, pipeline: Any, fold: Fold, rule: Rule, used: tuple[str, ...]) -> Fitted:
        """Join a rule from the inner folds to the pipeline that was fitted on `fold`."""

    def class_counts(self, truth: np.ndarray) -> list[int]:
        return []

    @abstractmethod
    def predictor(self, fitted: Fitted, dataset: Dataset, **fields: Any) -> Predictor:
        """The model to register, with the columns that it puts out."""

    # Judging.

    @abstractmethod
    def predictions(
        self, dataset: Dataset, rows: np.ndarray, output: Output, **places: Any
    ) -> Predictions:
        """An output for these rows, beside their outcomes. For `places`, see `placed`."""

    def metrics(self, method: Method) -> dict[str, Metric]:
        """What every trial and fold is measured by."""
        return metrics_of(method)

    @abstractmethod
    def descriptive(self, threshold: float | None) -> list[Metric]:
        """What a finished job is also measured by, given its final model's threshold."""

    @abstractmethod
    def measurable(self, has_enough: list[bool], is_subgroup: bool) -> list[Metric]:
        """For a site, period or subgroup, given which of the strata have enough patients there."""

    @abstractmethod
    def baseline(self, dataset: Dataset, train: np.ndarray, n: int) -> Output:
        """`n` predictions that use no feature."""

    def untuned(self, method: Method) -> Method:
        """The plain model that a tuned one must beat."""
        plain = {"model": self.untuned_model, "steps": PLAIN_CODING, "members": ()}
        return method.model_copy(
            update=plain | {"select": Select(method="none"), "log_target": False}
        )

    def breakdown(self, outer: Predictions, dataset: Dataset) -> dict[str, Predictions]:
        """Parts of the outcome that get estimates of their own, by name."""
        return {}

    # Outside cohorts.

    @abstractmethod
    def read_outside(
        self, table: Table, spec: DatasetSpec, findings: Findings, model: Predictor
    ) -> Target:
        """The target of another cohort, once it has been found to mean what the model's did."""

    def pose_outside(self, method: Method, cohort: Dataset) -> Dataset:
        return self.pose(method, cohort)[1]


def placed(dataset: Dataset, rows: np.ndarray, **places: Any) -> dict[str, Any]:
    """The fields of `Predictions` that say where each row was tested, and its weight.

    `places` are `repeat`, `fold`, `group` and any `cohort`: each one number, or one for each row.
    """
    given: dict[str, Any] = {"repeat": 0, "fold": 0, "group": rows} | places
    whole = {name: np.zeros(len(rows), np.int64) + value for name, value in given.items()}
    return whole | {"row": dataset.rows[rows], "weight": dataset.weights_of(rows)}
