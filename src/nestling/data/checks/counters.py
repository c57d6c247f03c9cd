"""Columns that number the rows. In a table stacked by class, they give the class away."""

import numpy as np

from nestling.data.cells.column import Column
from nestling.data.checks.identifiers import is_whole

MIN_ROWS = 20
MIN_RUN = 12
"""Counts that restart more often than this are visits or eyes, and describe their rows."""


def counts_rows(column: Column, patients: np.ndarray | None = None) -> bool:
    numbers = column.numbers
    if len(numbers) < MIN_ROWS or column.gaps.any() or not is_whole(column):
        return False
    n_runs = _n_runs(numbers) or _n_runs(numbers[::-1]) or _n_shuffled_runs(numbers)
    # One run for each patient is the time since their first visit.
    is_clock = patients is not None and n_runs >= max(patients.max() + 1, 2)
    # Runs that start high are the years or ages of a panel.
    may_restart = n_runs == 1 or numbers.min() <= 3
    return 0 < n_runs <= len(numbers) / MIN_RUN and may_restart and not is_clock


def _n_runs(numbers: np.ndarray) -> int:
    """How often the count begins, or 0 if it is none. Rows that were filtered out leave holes."""
    steps = np.diff(numbers)
    return int((steps <= 0).sum()) + 1 if np.median(steps) == 1 else 0


def _n_shuffled_runs(numbers: np.ndarray) -> int:
    """As `_n_runs`, for rows in any order, when only the values can tell."""
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) == len(numbers):
        return int(np.ptp(numbers) < 1.5 * len(numbers))
    # Each run starts at 0 or 1, so no value is commoner than the one before it.
    is_stacked = distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    is_stacked = is_stacked and len(distinct) >= MIN_ROWS and (np.diff(counts) <= 0).all()
    return int(counts[0]) if is_stacked and counts[0] == counts[MIN_RUN - 1] <= 10 else 0
