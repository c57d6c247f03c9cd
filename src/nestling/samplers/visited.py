"""The points that a study has tried, and the way to a near one that it has not."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from nestling.samplers.unit_space import UnitSpace

CANDIDATES_CHECKED = 8
ATTEMPTS = 32
LARGEST_LISTED_GRID = 100_000
STRIDE = 1_000_003
"""A prime above any listed grid's size: its multiples reach every point, in scattered order."""


class Visited:
    """Conditions are never declared, and need not be: a point that agrees with an earlier trial on
    every parameter that the trial used would take the same branches, and so repeat it."""

    def __init__(self, space: UnitSpace) -> None:
        self._space = space
        self._by_branch: dict[tuple[bool, ...], set[tuple[float | None, ...]]] = {
            (True,) * space.dimension: set()
        }
        size = math.prod(axis.n_values for axis in space.axes)  # 0 with a continuous axis
        self._grid_size = size if size <= LARGEST_LISTED_GRID else 0
        self._n_listed = 0

    def add(self, values: Sequence[float | None], *, complete: bool) -> None:
        """Record a trial, unless it may be only part of the way through its suggestions."""
        used = tuple([value is not None for value in values])
        if any(used) and (complete or used in self._by_branch):
            self._by_branch.setdefault(used, set()).add(tuple(compress(values, used)))

    def __contains__(self, values: Sequence[float]) -> bool:
        return any(
            tuple(compress(values, used)) in points for used, points in self._by_branch.items()
        )

    def first_new(self, candidates: np.ndarray, random: np.random.Generator) -> list[float]:
        """The values of the first untried candidate, or else of an untried point near the first."""
        if 0 < self._grid_size == self._n_listed:
            return self._space.values_at(candidates[0])
        for position in candidates[:CANDIDATES_CHECKED]:
            values = self._space.values_at(position)
            if values not in self:
                return values
        return self._near(self._space.values_at(candidates[0]), random)

    def _near(self, values: list[float], random: np.random.Generator) -> list[float]:
        draws = iter(random.random((3 * ATTEMPTS, 2)).tolist())
        for attempt in range(ATTEMPTS):
            moved = values.copy()
            for _ in range(1 + 3 * attempt // ATTEMPTS):
                pick, draw = next(draws)
                index = int(pick * self._space.dimension)
                reach = 0.05 + attempt / ATTEMPTS
                moved[index] = self._space.axes[index].neighbour(values[index], draw, reach)
            if moved not in self:
                return moved
        return self._any_new() or values

    def _any_new(self) -> list[float] | None:
        while self._n_listed < self._grid_size:
            rest, values = self._n_listed * STRIDE, []
            for axis in self._space.axes:
                rest, index = divmod(rest, axis.n_values)
                values.append(axis.nth_value(index))
            if values not in self:
                return values
            self._n_listed += 1
        return None
