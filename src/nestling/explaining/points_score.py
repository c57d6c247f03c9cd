"""A score in whole points, after Sullivan et al. (2004), and what its rounding costs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nestling.explaining.equation import Equation
from nestling.explaining.probing import category_codes
from nestling.predictor.inputs import Input
from nestling.predictor.rule import Rule

USUAL_POINTS, MOST_POINTS = 8, 25
"""For the strongest feature: over its middle 90% of patients, and over its whole range."""
COARSEST = 0.35
"""The log-odds of one point, unless the range needs more."""


class Item(NamedTuple):
    """One feature's points."""

    feature: Input
    values: np.ndarray
    """Codes, the two values of a flag, or where each band of a number starts, in file units."""
    points: np.ndarray
    if_missing: int | None

    @property
    def is_banded(self) -> bool:
        return not self.feature.levels and not self.feature.usual.is_two_valued

    @property
    def most(self) -> int:
        return max(int(self.points.max()), self.if_missing or 0)

    def score(self, values: np.ndarray) -> np.ndarray:
        if self.is_banded:
            # A converted value may fall short of its band in the last digit.
            places = np.searchsorted(self.values[1:], values + 1e-12 * np.abs(values), "right")
        else:
            places = np.abs(values[:, None] - self.values).argmin(axis=1)
        if_missing = np.nan if self.if_missing is None else self.if_missing
        return np.where(np.isnan(values), if_missing, self.points[places])


@dataclass(frozen=True)
class PointsScore:
    items: list[Item]
    base: float
    step: float
    """The logit of a total of 0, and what each point adds."""
    rule: Rule

    @property
    def most(self) -> int:
        return sum(item.most for item in self.items)

    def totals(self, patients: np.ndarray) -> np.ndarray:
        """`patients` has a column for each item, in the model's units."""
        pairs = zip(self.items, patients.T, strict=True)
        return np.sum([item.score(item.feature.to_file_units(v)) for item, v in pairs], axis=0)

    def risk(self, totals: np.ndarray) -> np.ndarray:
        return self.rule.risk_of(self.base + self.step * totals)


def seen_values(feature: Input) -> np.ndarray:
    """Codes, or else round numbers in the file's units that span the training range."""
    if feature.levels:
        return category_codes(feature)
    usual = feature.usual
    if usual.shares:
        return np.sort(feature.to_file_units(np.array([*usual.shares]))).round(12)
    low, high = np.sort(feature.to_file_units(np.array([usual.low, usual.high])))
    step = 10 ** math.floor(math.log10((high - low) / 30))
    return (np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step).round(12)


def points_score(equation: Equation) -> PointsScore:
    """For the risk of one event."""
    inputs, gap = equation.model.inputs, np.array([np.nan] if equation.takes_gaps else [])
    grids = [seen_values(feature) for feature in inputs]
    effects = [
        equation.effect(feature, np.append(grid, gap))[:, 0]
        for feature, grid in zip(inputs, grids, strict=True)
    ]
    middles = (_middle_span(equation, feature) for feature in inputs)
    step = max(min(max(middles) / USUAL_POINTS, COARSEST), max(map(np.ptp, effects)) / MOST_POINTS)
    items, base = [], float(equation.intercept[0])
    for feature, grid, effect in zip(inputs, grids, effects, strict=True):
        # Counted from the typical patient, so that rounding leans to neither side.
        typical = equation.effect(feature, feature.to_file_units(np.array([feature.usual.typical])))
        points = np.round((effect - typical.item()) / step).astype(int)
        base += typical.item() + step * points.min()
        points -= points.min()
        item = Item(feature, grid, points[: len(grid)], int(points[-1]) if len(gap) else None)
        if item.is_banded:
            starts = np.append(True, np.diff(item.points) != 0)
            item = item._replace(values=grid[starts], points=item.points[starts])
        items.append(item)
    return PointsScore(items, base, step, equation.model.rule)


def _middle_span(equation: Equation, feature: Input) -> float:
    usual = feature.usual
    if feature.levels or usual.is_two_valued:
        values = np.array([value for value, share in usual.shares.items() if share >= 0.05])
    else:
        values = np.array(usual.centiles)
    return (
        float(np.ptp(equation.effect(feature, feature.to_file_units(values)))) if len(values) else 0
    )
