"""What a population remembers of the finished trials."""

import bisect
import math

import numpy as np

from nestling.samplers.unit_space import UnitSpace

MEMORY = 64
"""How many of the best trials, and of the latest, are looked at. This keeps the cost flat."""
HUGE = 1e290
"""Losses are cut off here before a penalty is added, so that the sum stays finite."""


class Population:
    """Trial `number` belongs to member `number % size`.

    Everything here depends on which trials have finished, never on the order in which they did.
    That is why processes on one storage, and a reloaded study, all see the same population.
    """

    def __init__(self, space: UnitSpace, size: int) -> None:
        self.space, self.size = space, size
        self.elite: list[int] = []
        """The numbers of the best trials, best first."""
        self._positions = np.empty((0, space.dimension))
        self._losses = np.empty(0)
        self._violations = np.empty(0)
        self._ranks: dict[int, tuple[float, float, int]] = {}
        self.end = 0
        """One more than the highest number of a finished trial."""
        self._bests: dict[int, int] = {}
        self._tracks: dict[int, list[int]] = {}
        self._has_gaps = False

    def add(self, number: int, position: list[float], loss: float, violation: float = 0) -> None:
        """Record a trial. `violation` is the sum of its constraints above 0.

        With an infinite loss or violation, a trial moves its member but leads nobody.
        """
        if number >= len(self._losses):
            room = (0, number + MEMORY)
            self._positions = np.pad(self._positions, (room, (0, 0)))
            self._losses = np.pad(self._losses, room, constant_values=math.nan)
            self._violations = np.pad(self._violations, room)
        self._positions[number] = position
        # A trial that ended before it chose anything says nothing about any place.
        if not all(map(math.isnan, position)):
            self._losses[number] = loss if violation < math.inf else math.inf
        self._has_gaps |= math.isnan(sum(position))
        self.end = max(self.end, number + 1)
        member = number % self.size
        self._tracks[member] = sorted([*self._tracks.get(member, []), number])[-2:]
        if not self._losses[number] < math.inf:
            return
        self._violations[number] = violation
        # The newer of two equal trials wins, so that a search drifts across plateaus.
        self._ranks[number] = (violation, 0 if violation else loss, -number)
        rank = self._ranks.__getitem__
        self._bests[member] = min(self._bests.get(member, number), number, key=rank)
        bisect.insort(self.elite, number, key=rank)
        del self.elite[max(MEMORY, self.size) :]

    def best_of(self, member: int) -> int:
        """The number of a member's best trial. One with no success yet borrows the leader's."""
        return self._bests.get(member, self.elite[0])

    def track_of(self, member: int) -> tuple[int, int]:
        """The numbers of a member's last trial but one, and of its last."""
        track = self._tracks.get(member, self.elite[:1])
        return track[0], track[-1]

    def remembered(self, n_latest: int = MEMORY) -> tuple[np.ndarray, np.ndarray]:
        """The positions and penalised losses of the best and latest trials, failures included."""
        start = max(self.end - n_latest, 0)
        latest = start + np.flatnonzero(self._losses[start : self.end] <= math.inf)
        older = np.array([number for number in self.elite if number < start], dtype=int)
        numbers = np.concatenate([older, latest])
        return self.positions(numbers), _penalised(self._losses[numbers], self._violations[numbers])

    def positions(self, numbers: list[int] | np.ndarray) -> np.ndarray:
        """A parameter that a trial did not use comes from the best trial that did, if any did."""
        positions = self._positions.take(numbers, axis=0)
        if not self._has_gaps:
            return positions
        elite = self._positions.take(self.elite, axis=0)
        best_known = elite[np.isnan(elite).argmin(axis=0), np.arange(self.space.dimension)]
        return np.where(np.isnan(positions), best_known, positions)


def _penalised(losses: np.ndarray, violations: np.ndarray) -> np.ndarray:
    """Losses in the order of Deb's rules: infeasible trials come after the worst feasible one."""
    if not violations.any():
        return losses
    infeasible = violations > 0
    feasible = np.clip(losses[~infeasible & (losses < math.inf)], -HUGE, HUGE)
    best, worst = (feasible.min(), feasible.max()) if len(feasible) else (0, 0)
    # Violations have units of their own, so they are rescaled to the range of the losses.
    scale = worst - best or abs(worst) or 1
    return np.where(infeasible, worst + scale * (violations / violations.max()), losses)
