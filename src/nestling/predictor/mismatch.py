"""Whole columns that do not mean what they meant in training. Row by row, many would pass."""

import numpy as np

from nestling.data import wording
from nestling.data.cells.plausible import quantiles
from nestling.predictor.guard import usual_values
from nestling.predictor.inputs import Cells, Input
from nestling.predictor.usual import MIN_SIZES, SIZE_QUANTILES, sizes_of

MIN_ROWS = 5
"""Fewer rows are patients rather than a column, and each is judged alone."""


def is_emptied(feature: Input, cells: Cells, n_patients: int) -> bool:
    """Whether the column is empty, as chance would not leave it."""
    by_chance = max(feature.usual.gap_share, feature.usual.later_gap_share) ** n_patients
    return n_patients >= MIN_ROWS and by_chance < 1e-4 and bool(np.isnan(cells.values).all())


def mismatch(feature: Input, cells: Cells) -> str | None:
    """What is wrong with the column, if it is recoded or in other units."""
    is_known = ~np.isnan(cells.values)
    values, name = cells.values[is_known], feature.name
    if len(values) < MIN_ROWS:
        return None
    if _is_recoded(feature, values):
        found = sorted(set(cells.column.text.filter(is_known).to_pylist()))
        known = usual_values(feature)
        if not feature.levels:
            known = wording.listing(map(feature.in_file_units, feature.usual.shares), 10)
        return f"'{name}' holds {wording.listing(found)}, where training had {known}: other codes?"
    if feature.usual.is_implausible(values).mean() > 0.5 or _is_rescaled(feature, values):
        low, high = (feature.in_file_units(each) for each in (values.min(), values.max()))
        usual = usual_values(feature)
        return f"'{name}' runs from {low} to {high}, where training had {usual}: other units?"
    return None


def _is_recoded(feature: Input, values: np.ndarray) -> bool:
    """Whether new values have taken the place of known ones, as 1 and 2 do for 0 and 1."""
    usual = feature.usual
    if not usual.shares:
        return False
    is_new = values < 0 if feature.levels else usual.is_new(values)
    if is_new.sum() < 2:
        return False
    if usual.is_two_valued and is_new.mean() > 0.5:
        return True
    if not usual.is_two_valued and is_new.all():
        # One new ward or hospital is a new level. Numbers that all differ are left to their units.
        return bool(feature.levels) and len(np.unique(values)) > 1
    present = np.unique(values)
    absent = [share for seen, share in usual.shares.items() if not np.isclose(present, seen).any()]
    if usual.is_two_valued and absent and is_new.mean() >= 0.25:
        return True
    # With many rare levels, some are always absent and others new. A common one is not.
    commonest_absent = max(absent, default=0)
    is_common = usual.is_two_valued or is_new.mean() >= 0.05
    return bool(is_common and (1 - commonest_absent) ** len(values) < 0.01 / len(usual.shares))


def _is_rescaled(feature: Input, values: np.ndarray) -> bool:
    """Whether low, middling and high values have all moved by a factor. Sicker patients' do not."""
    usual, sizes = feature.usual, sizes_of(values)
    if not usual.sizes or len(sizes) < MIN_SIZES or sizes[0] == sizes[-1]:
        return False
    ratios = np.array(quantiles(sizes, SIZE_QUANTILES)) / usual.sizes
    factor = max(ratios.min(), 1 / ratios.max())
    smallest, largest = usual.common_sizes
    uncommon = ((sizes < smallest) | (sizes > largest)).mean()
    is_large = factor >= 4 and len(sizes) >= 2 * MIN_SIZES
    return bool(uncommon >= (0.1 if is_large else 0.3) and factor >= 1.7)
