"""How fluctuations grow with their time scale: the Hurst exponent and multifractal cumulants.

The cumulants are those of wavelet leaders (Wendt, Abry and Jaffard 2007).
"""

from collections.abc import Iterator

import numpy as np
import pywt
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from nestling.data.datasets.ctu_uhb.trace import bridge

WAVELET = "db3"
LEVELS = range(3, 8)
"""2 to 32 seconds. Finer scales show the monitor's smoothing; coarser have too few values."""
EDGE = 3
"""Coefficients at each end whose wavelet wraps round to the other."""
MIN_MEASURED = 0.75
MIN_VALUES = 8
MIN_LEVELS = 3
FLAT_BPM = 1e-6
NAMES = ("hurst", "c1", "c2", "c3", "c4")


def scaling_features(window: np.ndarray) -> dict[str, float]:
    """Each is the slope of a statistic against the logarithm of the scale."""
    levels, counts, statistics = [], [], []
    for level, sizes, leaders in _wavelet_levels(window):
        if len(sizes) >= MIN_VALUES:
            levels.append(level)
            counts.append(len(sizes))
            statistics.append([np.log(np.mean(sizes**2)) / 2, *_cumulants(np.log(leaders))])
    if len(levels) < MIN_LEVELS:
        return dict.fromkeys(NAMES, np.nan)
    slopes, _ = np.polyfit(np.log(2) * np.array(levels), statistics, 1, w=np.sqrt(counts))
    return dict(zip(NAMES, slopes, strict=True))


def _cumulants(values: np.ndarray) -> list[float]:
    centred = values - values.mean()
    square = centred * centred
    variance = square.mean()
    return [
        values.mean(),
        variance,
        np.mean(square * centred),
        np.mean(square**2) - 3 * variance**2,
    ]


def _wavelet_levels(window: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each level, the coefficients' sizes and their leaders, away from gaps and ends."""
    smooth = bridge(window)
    measured = (~np.isnan(window)).astype(float)
    largest = np.zeros(len(window))
    for level in range(1, LEVELS.stop):
        pairs = np.arange(0, len(smooth), 2)
        smooth, detail = pywt.dwt(smooth, WAVELET, mode="periodization")
        sizes = np.abs(detail) / 2 ** (level / 2)
        sizes[:EDGE] = sizes[-EDGE:] = 0
        # A leader is the largest coefficient under three neighbours, at this level or a finer one.
        largest = np.maximum(sizes, np.maximum.reduceat(largest, pairs))
        leaders = maximum_filter1d(largest, 3)
        measured = np.add.reduceat(measured, pairs) / 2
        # A monitor that holds its last value gives a leader of zero, which has no logarithm.
        usable = (uniform_filter1d(measured, 3) >= MIN_MEASURED) & (sizes > FLAT_BPM)
        if level in LEVELS:
            yield level, sizes[usable], leaders[usable]
