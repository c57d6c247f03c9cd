"""What a step before the classifier must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nestling.components.estimators import with_params
from nestling.data.dataset import Dataset
from nestling.pipeline import templates
from nestling.pipeline.stage import Stage
from nestling.scorers.cache import Cache
from nestling.settings import Method, Range

Relevance = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a table and its outcome to an F statistic for each column."""


def anova(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    from sklearn.feature_selection import f_classif

    return f_classif(X, y)[0]


@dataclass(frozen=True)
class Fitting:
    """What a step is given beside the stage before it."""

    method: Method
    dataset: Dataset
    train: np.ndarray
    """The split's training rows. A step may learn from no others."""
    seed: int
    params: dict[str, Any]
    """The trial's values for this step."""
    template: Any
    cache: Cache
    relevance: Relevance = anova

    def estimator(self) -> Any:
        """The step's configured object with the trial's values, unfitted."""
        return with_params(self.template, self.params)


class Step(ABC):
    name: ClassVar[str]
    """Its key in settings and in spaces."""
    ability: ClassVar[str | None] = "transform"
    """The method that its configured class must have. None if it takes no class."""
    sentence: ClassVar[str] = ""
    """For the methods paragraph, with `{}` for the class and its arguments."""
    counts: ClassVar[tuple[str, ...]] = ()
    """Its whole-number parameters that a small fold may have to lower, to `most`."""
    changes_rows: ClassVar[bool] = False
    drops_features: ClassVar[bool] = False
    takes_gaps: ClassVar[bool] = False

    @abstractmethod
    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        """The next stage. It may depend on nothing but the arguments, since it is cached."""

    def is_on(self, method: Method) -> bool:
        return method.step(self.name).target is not None

    def key(self, method: Method) -> str:
        """All of its fixed settings, for the cache."""
        return method.step(self.name).model_dump_json(exclude={"name"})

    def parameters(self, method: Method) -> dict[str, Any]:
        """What a space may tune, with the values that they have otherwise."""
        return templates.parameters(method.step(self.name))

    def implied_ranges(self, method: Method, n_features: int) -> dict[str, Range]:
        """What is tuned though no space names it."""
        return {}

    def most(self, stage: Stage) -> int:
        """The most that one of its `counts` may be, after this stage."""
        raise NotImplementedError

    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        """Why it cannot run with these other settings, or on this table."""
        return None
