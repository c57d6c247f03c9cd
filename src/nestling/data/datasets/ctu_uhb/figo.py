"""What a clinician reads from a trace: the baseline, accelerations and decelerations.

Sizes and durations are those of the FIGO guidelines (Ayres-de-Campos, Spong and Chandraharan 2015).
"""

import numpy as np
import pandas as pd
from scipy import ndimage

from nestling.data.datasets.ctu_uhb.trace import EPOCHS_A_MINUTE, bridge, epoch_means

BASELINE_MINUTES = 10
STABLE_BPM = 10
ONSET_BPM = 5
EVENT_BPM = 15
EVENT_MINUTES = 0.25
PROLONGED_MINUTES = 3


def figo_features(window: np.ndarray) -> dict[str, float]:
    epochs = epoch_means(window)
    baseline, stable = _floating_baseline(epochs)
    from_middle = (np.arange(len(epochs)) - (len(epochs) - 1) / 2) / EPOCHS_A_MINUTE
    # A running median flattens towards its ends, so the line is fitted to the epochs themselves.
    slope, level = np.polyfit(from_middle[stable], epochs[stable], 1)
    residual = epochs - baseline
    minutes = np.sum(~np.isnan(epochs)) / EPOCHS_A_MINUTE
    # Counts are scaled to the whole window, or signal loss would pass for a quiet trace.
    coverage = np.mean(~np.isnan(epochs))
    rise_minutes, _, _ = _events(residual)
    fall_minutes, depths, areas = _events(-residual)
    return {
        "baseline": level,
        "baseline_slope": slope,
        "accelerations": len(rise_minutes) / coverage,
        "acceleration_time": rise_minutes.sum() / minutes,
        "decelerations": len(fall_minutes) / coverage,
        "prolonged_decelerations": np.sum(fall_minutes > PROLONGED_MINUTES) / coverage,
        "deceleration_time": fall_minutes.sum() / minutes,
        "deceleration_depth": depths.mean() if len(depths) else 0.0,
        "deceleration_area": areas.sum() / minutes,
        "mad_detrended": float(np.nanmedian(np.abs(residual))),
    }


def _floating_baseline(epochs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A running median of the epochs outside events, and which epochs those are."""
    stable = ~np.isnan(epochs)
    for _ in range(3):
        running = pd.Series(np.where(stable, epochs, np.nan)).rolling(
            BASELINE_MINUTES * EPOCHS_A_MINUTE + 1, center=True, min_periods=1
        )
        baseline = bridge(running.median().to_numpy())
        distance = np.abs(epochs - baseline)
        # On a wild trace the band widens, so that half of the epochs always count.
        stable = distance <= max(STABLE_BPM, np.nanmedian(distance))
    return baseline, stable


def _events(height: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The minutes, peak and area of each excursion above zero that is large and long enough."""
    # The signal often drops out at a deceleration's lowest point. Such a gap does not split the
    # event in two, nor does it add to its size.
    labels, count = ndimage.label(bridge(height) > ONSET_BPM)
    inside = (labels > 0) & ~np.isnan(height)
    event, heights = labels[inside] - 1, height[inside]
    minutes = np.bincount(event, minlength=count) / EPOCHS_A_MINUTE
    areas = np.bincount(event, heights, minlength=count) / EPOCHS_A_MINUTE
    peaks = np.zeros(count)
    np.maximum.at(peaks, event, heights)
    counted = (minutes > EVENT_MINUTES) & (peaks > EVENT_BPM)
    return minutes[counted], peaks[counted], areas[counted]
