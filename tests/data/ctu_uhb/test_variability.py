import numpy as np
import pytest
from pytest import approx
from scipy import signal, stats

from nestling.data.datasets.ctu_uhb.variability import BANDS_HZ, band_energies, variability_features


def test_variability_of_a_ramp(seconds):
    found = variability_features(120 + seconds / 60)
    expected = {"stv": 2.5 / 60, "ltv": 57.5 / 60, "lti": 10 * np.sqrt(2), "mad": 5}
    assert found == approx(expected, rel=0.005)


def test_gaps_add_no_variability_and_remove_none():
    trace = np.tile(np.repeat([138.0, 142.0], 10), 240)
    trace[2400:] += 30
    trace[1900:2900] = np.nan
    found = variability_features(trace)
    assert (found["stv"], found["ltv"]) == (4, 4)
    assert found["mad"] == stats.median_abs_deviation(trace, nan_policy="omit")


@pytest.mark.parametrize("lost", [0, 2000])
def test_each_tone_lands_in_its_band(seconds, lost):
    tones = {"vlf": (0.01, 8), "lf": (0.08, 4), "mf": (0.3, 2), "hf": (0.7, 1)}
    trace = 140 + sum(size * np.sin(2 * np.pi * hertz * seconds) for hertz, size in tones.values())
    trace[1000 : 1000 + lost] = np.nan
    expected = {f"energy_{band}": size**2 / 2 for band, (_, size) in tones.items()}
    expected |= {"energy_total": 42.5, "energy_ratio": 8 / 2.5}
    assert band_energies(trace) == approx(expected, rel=0.02)


def test_band_energies_match_a_periodogram():
    trace = np.random.default_rng(0).normal(140, 5, 4800)
    hertz, power = signal.periodogram(trace, fs=4, scaling="spectrum")
    found = band_energies(trace)
    for band, (low, high) in BANDS_HZ.items():
        reference = power[(hertz >= low) & (hertz < high)].sum()
        assert found[f"energy_{band}"] == approx(reference, rel=0.04)
