"""What a metric must say about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nestling.predictions import Predictions
from nestling.results import Estimate
from nestling.stats.metrics.scored import Scored, events


class Headcount(NamedTuple):
    """For each class, the patients who hold it, are predicted to, and are expected to."""

    actual: np.ndarray
    called: np.ndarray
    expected: np.ndarray

    @property
    def total(self) -> float:
        return float(self.actual.sum())

    @property
    def rest(self) -> np.ndarray:
        return self.total - self.actual

    def behind_mean(self, sizes: np.ndarray) -> float:
        """The patients behind a mean over the events, given those behind each class's part."""
        return behind_mean(sizes[events(len(sizes))])


def behind_mean(sizes: np.ndarray) -> float:
    """The size of one proportion that is as precise as the mean of several of these sizes."""
    return float(len(sizes) ** 2 / (1 / sizes).sum())


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    label: str
    """As it stands within a sentence."""
    brief: str | None = None
    """For a narrow column, if the label is too long."""
    lower_is_better: bool = False
    bounds: Callable[[int], tuple[float, float]] = lambda n_classes: (0.0, 1.0)
    value: Callable[[Scored], float]
    influence: Callable[[Scored], np.ndarray] | None
    """For each entry, the metric's derivative by a factor on that entry's weight.

    These sum to zero, and a patient's add up. The squares of the patients' sum to the variance
    that resampling whole patients would give: the infinitesimal jackknife, which for AUC is
    DeLong's. Only a user's own metric has none, and it is bootstrapped.
    """
    patients: Callable[[Headcount], float] = lambda headcount: headcount.total
    """The size of the plain proportion that would be about as precise."""
    headcount: Callable[[Predictions], Headcount] | None = None
    """If the patients behind it are not those of the classes."""
    model_variance: Callable[[Scored], float] | None = None
    """A regression's own, were each entry a patient. Few patients' influences understate it."""
    uses_threshold: bool = False
    has_unit: bool = False
    """Whether it is in the outcome's unit."""
    follows_tuning: bool = False
    """Whether it differs much between the models that one procedure gives, as a threshold's do."""
    ends: Callable[[Scored, float, float, float], tuple[float, float]] | None = None
    """Its interval, from its value, variance and patients, if that is no score interval."""
    by_pairs: Metric | None = None
    """For a mean over test sets, the form that weighs each by its pairs. A subgroup needs it, since
    one site may hold hundreds of its patients and another three."""
    unflattered: Callable[[Scored, float], float] | None = None
    """The value without a known upward bias. The interval reaches down to cover it too."""
    highest: Callable[[float, float], float] | None = None
    """From the value and its upper end, how high it may be for a model that is yet to be fitted."""
    lowest_from: Callable[[dict[str, Estimate]], float] | None = None
    """A value that the interval must reach down to, given the other metrics' with two classes."""

    @property
    def sign(self) -> int:
        """The factor that makes a larger value the better one."""
        return -1 if self.lower_is_better else 1
