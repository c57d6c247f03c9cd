import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nestling.data.datasets.ctu_uhb.trace import bridge, clean, epoch_means


@pytest.mark.parametrize(
    ("rate", "samples"), [(0, 400), (30, 400), (240, 400), (np.nan, 3), (70, 20), (200, 1)]
)
def test_exactly_the_loss_or_artefact_is_blanked(seconds, rate, samples):
    trace = 140 + 3 * np.sin(seconds)
    expected = trace.copy()
    trace[1000 : 1000 + samples], expected[1000 : 1000 + samples] = rate, np.nan
    assert_array_equal(clean(trace), expected)


def test_a_sharp_dip_and_a_sudden_bradycardia_survive(seconds):
    trace = np.interp(seconds, [100, 105, 110], [140, 70, 140])
    trace[2000:2400] = 80
    assert_array_equal(clean(trace), trace)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(-10, 300), min_size=1, max_size=200))
def test_cleaning_invents_nothing(rates):
    cleaned = clean(np.array(rates))
    assert all(
        np.isnan(after) or 50 <= after == before <= 220
        for before, after in zip(rates, cleaned, strict=True)
    )


def test_gaps_are_bridged_by_lines_and_ends_held():
    assert_array_equal(bridge(np.array([np.nan, 1, np.nan, np.nan, 4])), [1, 1, 2, 3, 4])


def test_an_epoch_needs_half_of_its_samples():
    trace = np.arange(30.0)
    trace[15:26] = np.nan
    assert_array_equal(epoch_means(trace), [4.5, 12, np.nan])
