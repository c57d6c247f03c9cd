"""What the pages must be told of a kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from nestling.data.dataset import Dataset
from nestling.predictor.model import Predictor
from nestling.report.elements import Block, PageTable
from nestling.report.section import Section
from nestling.results import JobResult


class Pages(ABC):
    @abstractmethod
    def job_pictures(self, result: JobResult) -> dict[str, Figure]:
        """For its MLflow run, by file name. They have fixed margins, which are quicker to draw."""

    @abstractmethod
    def in_practice(self, result: JobResult) -> str:
        """What the estimates mean for patients, as it follows "It"."""

    @abstractmethod
    def performance(self, section: Section) -> Iterator[Block]: ...

    @abstractmethod
    def outcome(self, result: JobResult) -> Iterator[str]:
        """The methods' sentences on the outcome."""

    @abstractmethod
    def from_scores(self, result: JobResult, source: str) -> Iterator[str]:
        """The methods' sentences on how scores became predictions, using the rows in `source`."""

    def metrics(self, result: JobResult) -> Iterator[str]:
        """The methods' sentences on how the metrics were computed."""
        return iter(())

    @abstractmethod
    def blending(self) -> str:
        """What the weights of a blend's members minimise."""

    @abstractmethod
    def predicts(self, result: JobResult) -> str:
        """As it follows "It predicts"."""

    @abstractmethod
    def decision(self, result: JobResult) -> str:
        """A sentence on what its model does with a prediction."""

    @abstractmethod
    def towards(self, result: JobResult) -> list[str]:
        """What each column of a linear model's weights raises."""

    @abstractmethod
    def formula(self, model: Predictor) -> str:
        """A sentence on the way from an equation's sum to the prediction."""

    def constants(self, result: JobResult, intercept: float) -> dict[str, Any]:
        """Further columns for the intercept's row of an equation."""
        return {}

    @abstractmethod
    def ratio(self, result: JobResult) -> str | None:
        """What the exponential of a coefficient is, if anything."""

    @abstractmethod
    def two_cohorts(self, job: JobResult, outside: JobResult, facts: dict[str, float]) -> PageTable:
        """The outcome in training, and in a cohort that has these `outcome_facts`."""

    @abstractmethod
    def validation(self, name: str, outside: JobResult) -> dict[str, Iterator[Block]]:
        """The figures on a fixed model, under their headings."""

    def overview(self, dataset: Dataset) -> Markup | None:
        """A picture of the outcome, for `explore`."""
        return None
