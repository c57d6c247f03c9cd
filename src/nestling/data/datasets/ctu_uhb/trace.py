"""Clean a heart rate trace. From here on, NaN marks a sample that was not measured."""

import numpy as np
from scipy import ndimage

RATE = 4
"""Samples a second."""
MINUTE = 60 * RATE
EPOCH = 10
"""Samples in 2.5 seconds, which is long enough to hold several beats."""
EPOCHS_A_MINUTE = MINUTE // EPOCH

PLAUSIBLE_BPM = (50, 220)
SPIKE_BPM = 25
SPIKE_CONTEXT = 15 * RATE + 1


def clean(heart_rate: np.ndarray) -> np.ndarray:
    """Blank signal loss, impossible rates, and spikes such as a halved or doubled rate."""
    kept = np.flatnonzero((heart_rate >= PLAUSIBLE_BPM[0]) & (heart_rate <= PLAUSIBLE_BPM[1]))
    kept = kept[~_spikes(heart_rate[kept])]
    cleaned = np.full(len(heart_rate), np.nan)
    cleaned[kept] = heart_rate[kept]
    return cleaned


def _spikes(rates: np.ndarray) -> np.ndarray:
    """Stretches far from the running median that hold a jump. A real dip is reached gradually."""
    far = np.abs(rates - ndimage.median_filter(rates, SPIKE_CONTEXT)) > SPIKE_BPM
    jumps = np.flatnonzero(np.abs(np.diff(rates)) > SPIKE_BPM)
    stretches, _ = ndimage.label(far)
    return far & np.isin(stretches, stretches[np.r_[jumps, jumps + 1]])


def bridge(values: np.ndarray) -> np.ndarray:
    """Straight lines across the gaps, for filters that need every sample."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def epoch_means(trace: np.ndarray) -> np.ndarray:
    """The mean of each epoch, or NaN if under half of it was measured."""
    blocks = trace.reshape(-1, EPOCH)
    counts = np.sum(~np.isnan(blocks), axis=1)
    return np.nansum(blocks, axis=1) / np.where(counts >= EPOCH / 2, counts, np.nan)
