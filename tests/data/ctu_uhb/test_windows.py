import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from pytest import approx

from nestling.data.datasets.ctu_uhb import table
from nestling.data.datasets.ctu_uhb.records import Record
from nestling.data.datasets.ctu_uhb.windows import features, rows

# The rate is 100 plus the minute, so a window's baseline tells where its middle is.
CLOCK = 100 + np.arange(80 * 240) / 240


@pytest.mark.parametrize(
    ("marker", "padding", "last_minute"),
    [(62 * 240, 0, 62), (-1, 0, 80), (-1, 6000, 80), (90 * 240, 6000, 80)],
)
def test_windows_count_back_from_the_marker_or_the_last_beat(
    folder, write_record, marker, padding, last_minute
):
    write_record("a", np.r_[CLOCK, np.zeros(padding)], marker)
    frame = table(folder)
    middles = np.arange(last_minute - 10, 9, -5)
    assert frame["segment"].tolist() == list(range(1, len(middles) + 1))
    assert frame["baseline"].to_numpy() == approx(100 + middles, abs=0.01)


def test_the_second_stage_changes_nothing(folder, write_record):
    write_record("a", CLOCK, marker=6000)
    before = table(folder)
    write_record("a", np.r_[CLOCK[:6000], np.full(2000, 60)], marker=6000)
    assert_frame_equal(table(folder), before, check_exact=True)


def test_ph_is_the_only_outcome(folder, write_record):
    write_record("007", ph=7.05)
    frame = table(folder)
    described = ["record", "segment", "pH", "gestational_age", "signal_loss"]
    assert list(frame) == [*described, *features(CLOCK[:4800])]
    assert frame.loc[0, described].tolist() == ["007", 1, 7.05, 39, 0]


def test_a_window_with_too_much_loss_keeps_a_blank_row(folder, write_record):
    write_record("a", np.r_[CLOCK[:2400], np.zeros(4800), 130], marker=7200)
    frame = table(folder)
    assert frame["signal_loss"].tolist() == [1, 0.75, 0.5]
    assert frame.loc[:, "baseline":].notna().mean(axis=1).tolist() == [0, 1, 1]


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    pattern=st.lists(st.sampled_from([0.0, 0.0, 60, 120, 140, 200]), min_size=1, max_size=12),
    hold=st.sampled_from([1, 3, 10, 50, 700]),
)
def test_any_trace_gives_numbers_or_blanks(pattern, hold):
    (row,) = rows(Record("a", 7.2, 40, np.resize(np.repeat(pattern, hold), 4800)))
    assert not np.isinf([value for name, value in row.items() if name != "record"]).any()


@settings(derandomize=True, deadline=None, max_examples=15)
@given(seed=st.integers(0, 1000), shift=st.floats(-30, 30))
def test_shifting_the_rate_moves_only_the_baseline(seed, shift):
    trace = 140 + np.random.default_rng(seed).normal(0, 0.5, 4800).cumsum()
    expected, found = features(trace), features(trace + shift)
    expected["baseline"] += shift
    assert found.pop("lti") == approx(expected.pop("lti"), rel=0.01)
    assert found == approx(expected, abs=1e-6)
