import numpy as np
import pytest
import pywt
from pytest import approx
from scipy import stats

from nestling.data.datasets.ctu_uhb.scaling import WAVELET, scaling_features


def fractional_brownian_motion(hurst, length, random):
    """Exact, by circulant embedding of the increments' covariance."""
    power = np.abs(np.arange(-1, length + 2)) ** (2 * hurst)
    covariance = np.diff(power, 2) / 2
    spectrum = np.fft.rfft(np.r_[covariance, covariance[-2:0:-1]]).real
    noise = np.fft.rfft(random.normal(size=2 * length))
    return np.fft.irfft(np.sqrt(spectrum) * noise)[:length].cumsum()


@pytest.mark.parametrize("gaps", [0, 12])
@pytest.mark.parametrize("hurst", [0.3, 0.5, 0.8])
def test_a_monofractal_has_its_exponent_and_no_higher_cumulants(hurst, gaps):
    random = np.random.default_rng(0)
    found = []
    for _ in range(30):
        trace = fractional_brownian_motion(hurst, 4800, random)
        for start in random.integers(4800, size=gaps):
            trace[start : start + 120] = np.nan
        found.append(list(scaling_features(trace).values()))
    exponent, c1, *higher = np.mean(found, axis=0)
    # Sampling a rough path inflates its finest scales, which lowers both slopes a little.
    assert [exponent, c1] == approx([hurst, hurst], abs=0.08)
    assert higher == approx([0, 0, 0], abs=0.02)


def test_a_cascade_has_the_cumulants_of_its_multipliers():
    # From one level to the next, a coefficient takes each of eight multipliers equally often.
    # Sorting makes neighbours agree, so that nearly every leader is the coefficient itself.
    choices = np.repeat([0.8, 0.3], [7, 1])
    sizes, details = np.ones(1), []
    for level in range(7, 2, -1):
        rising = np.repeat(np.sort(sizes), 2 ** (19 - level) // len(sizes))
        details.append(np.r_[rising[::-1], rising] * 2 ** (level / 2))
        sizes = np.outer(sizes, choices).ravel()
    details += [None, None]
    trace = pywt.waverec([np.zeros(len(details[0])), *details], WAVELET, mode="periodization")

    logs = np.log(choices)
    cumulants = [
        logs.mean(),
        logs.var(),
        stats.moment(logs, 3),
        stats.kurtosis(logs) * logs.var() ** 2,
    ]
    found = scaling_features(trace)
    assert found.pop("hurst") == approx(-np.log2(np.mean(choices**2)) / 2, rel=0.02)
    assert list(found.values()) == approx(-np.array(cumulants) / np.log(2), rel=0.02)


def test_a_flat_trace_has_no_exponents():
    assert np.isnan(list(scaling_features(np.full(4800, 140.0)).values())).all()
