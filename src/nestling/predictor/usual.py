"""What one feature looked like in training."""

from dataclasses import dataclass, field

import numpy as np

from nestling.data.cells.plausible import plausible_range, quantiles

FEW_VALUES = 10
MIN_SIZES = 10
NEVER_NEGATIVE = 50
"""If none of this many values is below 0, as with ages, a new one that is must be an error."""
SIZE_QUANTILES = [0.1, 0.5, 0.9]
CENTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


@dataclass(frozen=True)
class Usual:
    gap_share: float
    shares: dict[float, float] = field(default_factory=dict)
    """The share of each category, or of each value of a short scale."""
    is_two_valued: bool = False
    """No other value has a meaning."""
    low: float = -np.inf
    high: float = np.inf
    floor: float = -np.inf
    ceiling: float = np.inf
    """Beyond these two, a value is implausible."""
    sizes: tuple[float, ...] = ()
    """The SIZE_QUANTILES of how far values lie from 0, which a change of units multiplies."""
    common_sizes: tuple[float, ...] = ()
    """The range that holds all but 2% of those sizes."""
    mean: float | None = None
    """Set only if the range was not kept, and `low` and `high` are no more than bounds on it."""
    centiles: tuple[float, ...] = ()
    later_gap_share: float = 0.0
    """The share of gaps in a cohort that the model was recalibrated on."""

    @property
    def typical(self) -> float:
        """The median or, of a category or a flag, the commonest value."""
        if self.centiles and not self.is_two_valued:
            return self.centiles[2]
        return self.mean if self.mean is not None else max(self.shares, key=self.shares.__getitem__)

    @classmethod
    def learn(cls, values: np.ndarray, is_categorical: bool) -> Usual:
        known = np.sort(values[~np.isnan(values)])
        distinct, counts = np.unique(known, return_counts=True)
        gap_share = 1 - len(known) / len(values)
        shares = {}
        if is_categorical or len(distinct) <= max(2, min(FEW_VALUES, len(known) / 3)):
            shares = dict(zip(distinct.tolist(), (counts / len(known)).tolist(), strict=True))
        if is_categorical:
            return cls(gap_share, shares, len(distinct) == 2)
        # A measurement that is 0 but for a patient or two is no flag.
        is_flag = len(distinct) == 2 and (counts.min() >= 5 or set(distinct) in ({0, 1}, {1, 2}))
        floor, ceiling = plausible_range(known)
        if known[0] >= 0 and len(known) >= NEVER_NEGATIVE:
            floor = max(floor, 0.0)
        sizes = sizes_of(known)
        has_sizes = len(sizes) >= MIN_SIZES and not is_flag
        return cls(
            gap_share,
            shares,
            bool(is_flag),
            float(known[0]),
            float(known[-1]),
            floor,
            ceiling,
            tuple(quantiles(sizes, SIZE_QUANTILES)) if has_sizes else (),
            tuple(quantiles(sizes, [0.01, 0.99])) if has_sizes else (),
            centiles=centiles_of(known),
        )

    def is_new(self, values: np.ndarray) -> np.ndarray:
        """Which values are none of the `shares`. A converted one may differ in its last digit."""
        is_known = np.isnan(values)
        for seen in self.shares:
            is_known |= np.isclose(values, seen, rtol=1e-6, atol=1e-12)
        return ~is_known

    def is_implausible(self, values: np.ndarray) -> np.ndarray:
        if self.is_two_valued:
            return self.is_new(values)
        return (values < self.floor) | (values > self.ceiling)


def centiles_of(values: np.ndarray) -> tuple[float, ...]:
    """The CENTILES of sorted values with no gaps."""
    return tuple(np.interp(CENTILES * (len(values) - 1), np.arange(len(values)), values).tolist())


def sizes_of(values: np.ndarray) -> np.ndarray:
    """The absolute values, sorted. 0 is left out, since it is the same in any units."""
    return np.sort(np.abs(values[(values != 0) & ~np.isnan(values)]))
