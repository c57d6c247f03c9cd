"""How much the heart rate varies, over time and by frequency."""

import numpy as np
from scipy import fft

from nestling.data.datasets.ctu_uhb.trace import EPOCHS_A_MINUTE, RATE, bridge, epoch_means

BANDS_HZ = {"vlf": (0.0, 0.03), "lf": (0.03, 0.15), "mf": (0.15, 0.5), "hf": (0.5, 1.0)}
"""The fetal bands of Signorini, Magenes, Cerutti and Arduini (2003)."""
NO_ENERGY = 1e-12


def variability_features(window: np.ndarray) -> dict[str, float]:
    epochs = epoch_means(window)
    minutes = epochs.reshape(-1, EPOCHS_A_MINUTE)
    minutes = minutes[np.isnan(minutes).mean(axis=1) <= 0.5]
    ranges = np.nanmax(minutes, axis=1) - np.nanmin(minutes, axis=1)
    lower, upper = np.nanpercentile(np.hypot(epochs[:-1], epochs[1:]), [25, 75])
    return {
        "stv": float(np.nanmean(np.abs(np.diff(epochs)))),
        "ltv": ranges.mean() if len(ranges) else np.nan,
        "lti": upper - lower,
        "mad": float(np.nanmedian(np.abs(window - np.nanmedian(window)))),
    }


def band_energies(window: np.ndarray) -> dict[str, float]:
    """The mean square of each band's share of the signal, in bpm squared.

    Only measured samples are averaged. A periodogram would read each bridged gap as calm.
    """
    measured = ~np.isnan(window)
    # Unlike the Fourier transform, the cosine transform sees no jump between the two ends.
    spectrum = fft.dct(bridge(window) - np.nanmean(window))
    hertz = np.arange(len(window)) * RATE / (2 * len(window))
    energy = {
        band: np.mean(fft.idct(spectrum * ((hertz >= low) & (hertz < high)))[measured] ** 2)
        for band, (low, high) in BANDS_HZ.items()
    }
    fast = energy["mf"] + energy["hf"]
    return {f"energy_{band}": value for band, value in energy.items()} | {
        "energy_total": np.nanvar(window),
        "energy_ratio": energy["lf"] / fast if fast > NO_ENERGY else np.nan,
    }
