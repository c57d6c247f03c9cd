import numpy as np
import pytest
from pytest import approx

from nestling.data.datasets.ctu_uhb.figo import figo_features


def pulse(seconds, start, duration, height):
    return height * ((seconds >= start) & (seconds < start + duration))


@pytest.mark.parametrize("slope", [-1, 0, 0.5])
def test_baseline_and_slope_ignore_events(seconds, slope):
    trace = 135 + slope * (seconds - 600) / 60 + pulse(seconds, 200, 30, 25)
    for start in (400, 600, 800, 1000):
        trace += pulse(seconds, start, 70, -45)
    found = figo_features(trace)
    assert found["baseline"] == approx(135, abs=0.01)
    assert found["baseline_slope"] == approx(slope, abs=1e-6)
    assert (found["accelerations"], found["decelerations"]) == (1, 4)


def test_events_are_counted_and_sized(seconds):
    events = [(50, 30, 20), (150, 60, 25), (300, 60, -30), (700, 210, -50)]
    too_brief_or_small = [(450, 15, -40), (500, 60, -14), (1000, 10, 30), (1100, 60, 14)]
    trace = 140.0 + sum(pulse(seconds, *each) for each in events + too_brief_or_small)
    assert figo_features(trace) == approx(
        {
            "baseline": 140,
            "baseline_slope": 0,
            "accelerations": 2,
            "acceleration_time": 90 / 1200,
            "decelerations": 2,
            "prolonged_decelerations": 1,
            "deceleration_time": 270 / 1200,
            "deceleration_depth": 40,
            "deceleration_area": (60 * 30 + 210 * 50) / 1200,
            "mad_detrended": 0,
        },
        abs=1e-9,
    )


def test_a_gap_neither_splits_nor_lengthens_a_deceleration(seconds):
    trace = 140.0 + pulse(seconds, 300, 300, -40)
    trace[(seconds >= 330) & (seconds < 570)] = np.nan
    found = figo_features(trace)
    assert found["decelerations"] == approx(1200 / 960)
    assert found["deceleration_time"] == approx(60 / 960)
    assert found["prolonged_decelerations"] == 0


def test_detrended_mad_leaves_out_the_drift(seconds):
    trace = 140 + seconds / 400 + 4 * np.sin(2 * np.pi * seconds / 47)
    found = figo_features(trace)
    assert found["mad_detrended"] == approx(4 * np.sin(np.pi / 4), rel=0.03)
    assert found["decelerations"] == found["deceleration_depth"] == 0
