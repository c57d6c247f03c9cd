"""The time at which risks are given and judged."""

import re

import numpy as np

from nestling.data.checks.identifiers import name_words
from nestling.data.wording import count
from nestling.errors import NestlingError
from nestling.predictions.censoring import EVENT, EVENT_FREE, status_at

FEWEST_FOLLOWED = 10
USUALLY_FOLLOWED, THINLY_FOLLOWED = 0.25, 0.1
"""Shares of the patients who are still followed and event-free at the horizon."""
_ROUND = {
    r"days?|tage|jours|d[ií]as": (7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650),
    r"weeks?|wks": (4, 12, 26, 52, 104, 156, 260, 520),
    r"months?|mos|monate|mois|meses": (1, 3, 6, 12, 24, 36, 60, 120),
}


def headcount(horizon: float, outcome: np.ndarray, patients: np.ndarray) -> tuple[int, int]:
    """The patients who are event-free at the horizon, and those who have had the event."""
    status = status_at(horizon, outcome["time"], outcome["event"])
    return len(set(patients[status == EVENT_FREE])), len(set(patients[status == EVENT]))


def default_horizon(outcome: np.ndarray, patients: np.ndarray, column: str) -> float:
    """The latest round time with events before it, that a quarter of the patients reach."""
    longest = outcome["time"].max()
    plain = np.outer(10.0 ** (np.floor(np.log10(longest)) + np.arange(-3, 1)), [1, 2, 3, 5])
    # Follow-up is seldom counted past 200 in any unit but days.
    words = f"{name_words(column)} {'days' if longest > 200 else ''}"
    units = sorted(
        (m.start(), v) for k, v in _ROUND.items() if (m := re.search(rf"\b({k})\b", words))
    )
    for wanted in (USUALLY_FOLLOWED * (patients.max() + 1), 0):
        for times in [
            *(each for _, each in units[:1]),
            plain.ravel(),
            np.unique(outcome["time"])[::10],
        ]:
            for time in sorted(times, reverse=True):
                followed, events = headcount(time, outcome, patients)
                if followed >= max(wanted, FEWEST_FOLLOWED) and events >= FEWEST_FOLLOWED:
                    return float(f"{time:.12g}")
    raise NestlingError(
        f"At no time are there {FEWEST_FOLLOWED} patients with the event, and {FEWEST_FOLLOWED} "
        "still followed without it. To go on with fewer events, set horizon."
    )


def require_follow_up(
    horizon: float, outcome: np.ndarray, patients: np.ndarray, way_out: str
) -> None:
    followed, events = headcount(horizon, outcome, patients)
    span = f"The times run from {outcome['time'].min():g} to {outcome['time'].max():g}."
    if followed < FEWEST_FOLLOWED:
        raise NestlingError(
            f"The horizon of {horizon:.12g} is reached without the event by "
            f"{count(followed, 'patient')}, and a risk needs {FEWEST_FOLLOWED}. {span} {way_out}"
        )
    if not events:
        raise NestlingError(f"No event comes by the horizon of {horizon:.12g}. {span} {way_out}")
