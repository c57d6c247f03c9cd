"""Optuna distributions as coordinates that a population can move in.

A *position* has one coordinate a parameter: a number's place between 0 and 1 along its (log)
range, or a category's index. NaN marks a parameter that a trial did not use. *Values* are the same
point in Optuna's internal representation, rounded to the steps, so equal values mean equal trials.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)


class NumberAxis:
    n_choices = 0

    def __init__(self, distribution: FloatDistribution | IntDistribution) -> None:
        self.low, self.high = distribution.low, distribution.high
        self.step, self.log = distribution.step, distribution.log
        # Half a step of margin gives the two end values as much room as the others.
        margin = (self.step or 0) / 2
        self.start = self._scaled(self.low - margin)
        self.width = self._scaled(self.high + margin) - self.start
        self.n_values = round((self.high - self.low) / self.step) + 1 if self.step else 0

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.log else value

    def coordinate(self, value: float) -> float:
        # An enqueued value may lie outside the range.
        return (self._scaled(min(max(value, self.low), self.high)) - self.start) / self.width

    def value(self, coordinate: float) -> float:
        value = self.start + min(max(coordinate, 0.0), 1.0) * self.width
        if self.log:
            value = math.exp(value)
        if self.step:
            return self.nth_value(round((value - self.low) / self.step))
        return min(max(value, self.low), self.high)

    def nth_value(self, index: int) -> float:
        assert self.step
        return min(self.low + max(index, 0) * self.step, self.high)

    def neighbour(self, value: float, draw: float, reach: float) -> float:
        """A value within `reach` of another's coordinate, for a draw from [0, 1)."""
        return self.value(self.coordinate(value) + reach * (2 * draw - 1))


class CategoryAxis:
    def __init__(self, distribution: CategoricalDistribution) -> None:
        self.n_choices = self.n_values = len(distribution.choices)

    def coordinate(self, value: float) -> float:
        return value

    def value(self, coordinate: float) -> float:
        return coordinate

    def nth_value(self, index: int) -> float:
        return index

    def neighbour(self, value: float, draw: float, reach: float) -> float:
        return (value + 1 + int(draw * (self.n_choices - 1))) % self.n_choices


class UnitSpace:
    def __init__(self, distributions: Mapping[str, BaseDistribution]) -> None:
        # Sorted, so that processes that met the parameters in another order still agree.
        self.distributions = {
            name: distributions[name]
            for name in sorted(distributions)
            if not distributions[name].single()
        }
        self.axes = [_axis(distribution) for distribution in self.distributions.values()]
        self.n_choices = np.array([axis.n_choices for axis in self.axes], dtype=int)
        self.numeric = self.n_choices == 0
        self.has_categories = not self.numeric.all()
        self.dimension = len(self.axes)
        self._highest = np.where(self.numeric, 1.0, self.n_choices - 1)

        widths = np.where(self.n_choices > 2, self.n_choices, 1)
        self._sources = np.repeat(np.arange(self.dimension), widths)
        self._levels = np.array([level for width in widths for level in range(width)])
        self.one_hot_weights = 1 / widths[self._sources]
        """The columns of one parameter weigh 1 together."""
        self.one_hot_scales = np.where(self.numeric, 1, 0.5)[self._sources]
        """Another category is about as far away as half a range."""

    def from_uniform(self, uniform: np.ndarray) -> np.ndarray:
        """Positions for draws from [0, 1)."""
        if not self.has_categories:
            return uniform
        return np.where(self.numeric, uniform, np.floor(uniform * self.n_choices))

    def settle(self, positions: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Stop positions at the bounds, and draw their missing coordinates at random."""
        inside = np.minimum(np.maximum(positions, 0), self._highest)
        missing = np.isnan(inside)
        if not missing.any():
            return inside
        return np.where(missing, self.from_uniform(random.random(inside.shape)), inside)

    def one_hot(self, positions: np.ndarray) -> np.ndarray:
        """Positions with a column for each of three or more choices, since those have no order."""
        if len(self._sources) == self.dimension:
            return positions
        columns = positions.take(self._sources, axis=1)
        return np.where(self.one_hot_weights < 1, columns == self._levels, columns)

    def values_at(self, position: np.ndarray) -> list[float]:
        return [axis.value(x) for axis, x in zip(self.axes, position.tolist(), strict=True)]

    def position_of(self, values: Sequence[float | None]) -> list[float]:
        return [
            math.nan if value is None else axis.coordinate(value)
            for axis, value in zip(self.axes, values, strict=True)
        ]

    def values_of(self, params: Mapping[str, Any]) -> list[float | None]:
        return [
            distribution.to_internal_repr(params[name]) if name in params else None
            for name, distribution in self.distributions.items()
        ]

    def params_of(self, values: Sequence[float]) -> dict[str, Any]:
        return {
            name: distribution.to_external_repr(value)
            for (name, distribution), value in zip(self.distributions.items(), values, strict=True)
        }


def widen(known: BaseDistribution, new: BaseDistribution) -> BaseDistribution:
    """A distribution that covers both, for objectives whose ranges change between trials."""
    if known == new or not isinstance(known, FloatDistribution | IntDistribution):
        return known
    if not isinstance(new, type(known)):
        return new
    low, high = min(known.low, new.low), max(known.high, new.high)
    same_grid = known.step and known.step == new.step and (known.low - new.low) % known.step == 0
    step: dict[str, Any] = {"step": known.step} if same_grid else {}
    return type(known)(low, high, log=known.log, **step)  # type: ignore[arg-type]


def _axis(distribution: BaseDistribution) -> NumberAxis | CategoryAxis:
    if isinstance(distribution, CategoricalDistribution):
        return CategoryAxis(distribution)
    if isinstance(distribution, FloatDistribution | IntDistribution):
        return NumberAxis(distribution)
    raise ValueError(f"{distribution!r} is not a float, integer or categorical distribution.")
