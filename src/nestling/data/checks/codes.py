"""Numbers that are no measurements: codes for a gap, such as -999, and slips of the keyboard."""

import re
from itertools import product

import numpy as np

from nestling.data.cells.plausible import plausible_range, quantiles

MOST_AT_AN_END = 4
"""Surveys use a few codes together, as in 97, 98 and 99."""
MOST_VOIDS = 4
_CODE_SHAPE = re.compile(r"-?(9+[5-9]?(\.9+[89]?)?|(\d)\3{2,}(\.\3+)?|77|88)|-[1-9](00+)?")


def gap_codes(values: np.ndarray, labelled: list[float]) -> list[float]:
    """Repeated values that stand apart from the measurements. `values` are sorted, with no gaps.

    A value that the file has `labelled` is a code on less evidence, unless it ends a scale.
    """
    distinct, counts = np.unique(values, return_counts=True)
    uses = dict(zip(*(_ends(each).tolist() for each in (distinct, counts)), strict=True))
    suspects = [
        value for value in uses if value in labelled or _looks_like_code(value, uses[value], uses)
    ]
    codes = _spikes(distinct, counts)
    # Each is judged without the others, or 999 would make 998 look near. The innermost go first.
    for value in sorted(suspects, key=lambda each: abs(each - distinct[len(distinct) // 2])):
        rest = values[~np.isin(values, suspects)]
        if len(rest) == 0 or rest[0] == rest[-1] or rest[0] <= value <= rest[-1]:
            is_code = False
        elif value in labelled:
            is_code = not _ends_a_scale(value, rest, labelled)
        else:
            is_code = uses[value] > 1 and _stands_apart(value, uses[value], rest, suspects)
        if is_code:
            codes.append(value)
        elif uses[value] > 1 or len(rest) == 0 or rest[0] == rest[-1] or not _is_far(value, rest):
            suspects.remove(value)
    return sorted(set(codes))


def wild_values(values: np.ndarray) -> list[float]:
    """The implausible values that a wide empty stretch parts from the rest. `values` are sorted."""
    if len(values) < 20 or values[0] == values[-1]:
        return []
    size, outer = len(values), len(values) // 3
    # Only a void as wide as the middle of the column, or a fall by half, is worth a closer look.
    middle = values[-outer] - values[outer]
    voids = np.diff(values)
    is_wide = voids > middle
    ends = (np.flatnonzero(is_wide[-outer:]) + size - outer).tolist()
    is_fall = (values[:outer] >= 0) & (voids[:outer] > values[:outer])
    starts = (np.flatnonzero(is_wide[:outer] | is_fall) + 1).tolist()
    widest = [sorted(cuts, key=lambda at: -voids[at - 1])[:MOST_VOIDS] for cuts in (starts, ends)]
    # The most values first, since one wild value makes the next look near.
    for start, end in sorted(
        product([0, *widest[0]], [size, *widest[1]]), key=lambda cut: cut[1] - cut[0]
    ):
        rest, far = values[start:end], [*values[:start], *values[end:]]
        # Several zeros may be real, and have a check of their own.
        if not far or far.count(0) > 1 or rest[0] == rest[-1]:
            continue
        # A few values of a scale say nothing of how common another may be.
        if len(far) > min(3, size // 50 + 1) and np.count_nonzero(np.diff(rest)) < 15:
            continue
        floor, ceiling = plausible_range(rest)
        if (not start or values[start - 1] < floor) and (end == size or values[end] > ceiling):
            return far
    return []


def zeros_stand_apart(values: np.ndarray) -> bool:
    """Whether 0 is implausible among the other values, as a blood pressure of 0 is."""
    n_zeros = int(values.searchsorted(0, "right"))
    if values[0] != 0 or not 2 <= n_zeros < len(values) / 2:
        return False
    rest = values[n_zeros:]
    low, q1, q3 = quantiles(rest, [0, 0.25, 0.75])
    return low >= q3 - q1 and low >= q1 / 3 and len(np.unique(rest)) >= 20 and _is_far(0, rest)


def _ends(items: np.ndarray) -> np.ndarray:
    return np.concatenate([items[:MOST_AT_AN_END], items[-MOST_AT_AN_END:]])


def _looks_like_code(value: float, count: int, others: dict[float, int]) -> bool:
    if _CODE_SHAPE.fullmatch(f"{value:.12g}") or (value == 8 and 9 in others):
        return True
    return count >= 3 and (value < 0 or value >= 1000) and value.is_integer()


def _stands_apart(value: float, count: int, rest: np.ndarray, suspects: list[float]) -> bool:
    distinct = np.unique(rest)
    if not _CODE_SHAPE.fullmatch(f"{value:.12g}") and value != 8:
        return len(distinct) >= 10 and not 0 < value < rest[0] and _is_far(value, rest)
    if value < 0 <= rest[0]:
        if 200 * count < len(rest) and rest[0] - value < 0.05 * np.ptp(distinct):
            return False  # The thin end of a tail.
        # A scale may begin at -1, but then it goes on in whole steps, and not for long.
        is_alone = sum(each < 0 for each in suspects) == 1
        is_whole = not (distinct % 1).any()
        return value < -6 or rest[0] > 0 or not is_whole or (is_alone and len(distinct) >= 15)
    if 0 < value < 1.05 * rest[-1]:
        return False
    if _is_far(value, rest):
        return True
    outermost = distinct[-6:] if value > rest[-1] else distinct[:6]
    void = min(abs(value - outermost))
    widest = np.diff(outermost).max()
    # In a long tail, a few patients do share a 77 or a 96.
    least = 3 if f"{value:g}".strip("9.") == "" else 6
    return count >= least and value > 0 and void >= 3 * widest and void >= 0.15 * np.ptp(distinct)


def _ends_a_scale(value: float, rest: np.ndarray, labelled: list[float]) -> bool:
    """Whether a label is an anchor, such as "worst pain", rather than "not asked"."""
    void = min(abs(value - rest[0]), abs(value - rest[-1]))
    nearest = rest[0] if value < rest[0] else rest[-1]
    low, high = sorted((value, nearest))
    if any(low <= each <= high for each in labelled if each != value) or value < 0 <= rest[0]:
        return False  # The scale has ended already.
    if min(labelled) <= rest[0] and max(labelled) >= rest[-1]:
        return void <= np.ptp(rest) / 2 + 1
    return void <= np.diff(rest).max() and not _CODE_SHAPE.fullmatch(f"{value:.12g}")


def _spikes(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """A 999 that real values pass, as triglycerides do, is far commoner than its neighbours."""
    spikes = []
    for at in np.flatnonzero(np.isin(distinct, (999, 9999, 99999, -999, -9999))):
        near = [*counts[max(at - 10, 0) : at], *counts[at + 1 : at + 11]]
        if len(near) >= 10 and counts[at] >= 5 * max(near):
            spikes.append(float(distinct[at]))
    return spikes


def _is_far(value: float, rest: np.ndarray) -> bool:
    floor, ceiling = plausible_range(rest)
    return not floor <= value <= ceiling
