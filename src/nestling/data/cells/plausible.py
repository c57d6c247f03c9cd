"""How far beyond the values that were seen another one may lie, and still be believed."""

import numpy as np

TAIL_REACH = 5
"""A tail may run on for this many times its length, from the quartile to the extreme."""
SKEWED_REACH = 7
"""A skewed measurement may be up to this many times its highest, if it spans as much."""
WELL_SAMPLED = 30


def plausible_range(values: np.ndarray) -> tuple[float, float]:
    """The floor and the ceiling, for sorted values with no gaps."""
    low, q1, median, q3, high = quantiles(values, [0, 0.25, 0.5, 0.75, 1])
    spread = high - low or abs(high) or 1.0
    # A column that is nearly always the same has shown little of its range.
    n_at_median = int(values.searchsorted(median, "right") - values.searchsorted(median))
    doubt = max(1.0, WELL_SAMPLED / max(len(values) - n_at_median, 1))
    floor = low - doubt * max(spread, TAIL_REACH * (q1 - low))
    ceiling = high + doubt * max(spread, TAIL_REACH * (high - q3))
    if low < 0 or high == 0:
        return floor, ceiling

    # Laboratory values vary by factors. So a high one is judged more gently on a log scale, and
    # a low one more strictly: on a linear one, nothing positive is ever far below the range.
    positive = values[values.searchsorted(0, "right") :]
    decile, typical = quantiles(positive, [0.1, 0.5])
    is_skewed = high - median > 2 * (median - low)
    factor = max(high / typical, min(high / decile, SKEWED_REACH) if is_skewed else 1)
    ceiling = max(ceiling, high * factor)
    steps = np.diff(values)
    if doubt == 1 and np.count_nonzero(steps) >= 10:
        floor = max(floor, 0.0 if low > 0 and is_skewed else -0.5 * spread)
        # Where values come in coarse steps, 0 is only a few more of them away.
        if low >= median / 4 and low > 6.5 * steps[steps > 0].min():
            floor = max(floor, low / max(4, (median / low) ** 2))
    return floor, ceiling


def quantiles(values: np.ndarray, shares: list[float]) -> list[float]:
    """Of sorted values. Each is one of them, and this is many times quicker than NumPy's."""
    return [float(values[round(share * (len(values) - 1))]) for share in shares]
