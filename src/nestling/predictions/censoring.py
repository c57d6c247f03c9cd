"""Follow-up that may end before the event, and the weights that make up for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

EVENT_FREE, EVENT, LOST = 0, 1, -1
"""At the horizon. Someone who was last seen on that very day is event-free."""


def status_at(horizon: float | np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    return np.where(event & (time <= horizon), EVENT, np.where(time >= horizon, EVENT_FREE, LOST))


def kaplan_meier(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, and the share that is still event-free after each."""
    times, _, ending, events, at_risk = _life_table(time, event, weights)
    return times, np.cumprod(np.where(ending > 0, 1 - events / at_risk, 1))


def risk_by(
    horizon: float, time: np.ndarray, event: np.ndarray, weights: np.ndarray | None = None
) -> float:
    times, free = kaplan_meier(time, event, weights)
    return 1 - float(np.append(1, free)[np.searchsorted(times, horizon, "right")])


def _life_table(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, ...]:
    times, place = np.unique(time, return_inverse=True)
    mass = np.ones(len(time)) if weights is None else weights
    ending, events = np.bincount(place, mass), np.bincount(place, mass * event)
    return times, place, ending, events, ending[::-1].cumsum()[::-1]


@dataclass(frozen=True, eq=False)
class FollowUp:
    """One entry for each time that a row was tested."""

    time: np.ndarray
    event: np.ndarray
    horizon: float
    weights: np.ndarray
    """The user's sample weights."""
    cohort: np.ndarray
    """Censoring is estimated apart for each of these, since sites and periods differ in it."""

    @cached_property
    def status(self) -> np.ndarray:
        return status_at(self.horizon, self.time, self.event)

    @cached_property
    def rank(self) -> np.ndarray:
        """An event is known to come before every entry with a higher one."""
        return 2 * np.unique(self.time, return_inverse=True)[1] + ~self.event

    @cached_property
    def chance_of_staying(self) -> np.ndarray:
        """The chance of being uncensored until the entry's time or, if sooner, the horizon."""
        chances = np.empty(len(self.time))
        for own in (self.cohort == each for each in np.unique(self.cohort)):
            ended = np.minimum(self.time[own], self.horizon)
            _, place, ending, events, at_risk = _life_table(
                ended, self.event[own], self.weights[own]
            )
            # At a tie, events come first. Someone outlasts each time but the last.
            stays = 1 - (ending - events)[:-1] / (at_risk - events)[:-1]
            chances[own] = np.append(1, stays.cumprod())[place]
        return chances

    @cached_property
    def is_reached(self) -> np.ndarray:
        """Whether the entry's cohort was followed far enough to tell its risk at the horizon."""
        reached = np.zeros(self.cohort.max(initial=0) + 1, bool)
        reached[self.cohort[self.status == EVENT_FREE]] = True
        return reached[self.cohort]

    @cached_property
    def censoring_weights(self) -> np.ndarray:
        """Those whose status is known stand in for those who were lost (Graf et al. 1999)."""
        return self.weights * ((self.status != LOST) & self.is_reached) / self.chance_of_staying
