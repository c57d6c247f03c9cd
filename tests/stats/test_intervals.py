from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from nestling.predictions import Predictions
from nestling.stats.intervals import DOUBT, estimates
from nestling.stats.metrics import METRICS

CROSSED = 2.0
"""The factor on the variance when every row is tested."""


def scored(y, scores, folds=1, repeats=1, cut=0.0):
    """Predictions from the event's log odds, or from a column of scores for each class."""
    rows = np.arange(len(y))
    logits = np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores
    chances = special.softmax(logits, axis=1)
    called = (scores > cut).astype(np.int64) if scores.ndim == 1 else scores.argmax(axis=1)
    once = Predictions(rows, 0 * rows, rows % folds, rows, y, called, chances)
    return Predictions.join([replace(once, repeat=0 * rows + each) for each in range(repeats)])


def binormal(n, events, seed=0):
    y = (np.arange(n) < events).astype(np.int64)
    return y, np.random.default_rng(seed).normal(size=n) + 1.2 * (y - 0.5)


def width(estimate):
    return estimate.high - estimate.low


@given(
    sizes=st.lists(st.integers(3, 25), min_size=2, max_size=4),
    signal=st.sampled_from([-800.0, 0.0, 1.0, 800.0]),
    noise=st.sampled_from([0.0, 1.0]),
    folds=st.sampled_from([1, 3]),
    repeats=st.integers(1, 2),
    shift=st.sampled_from([-1.0, 0.0, 1.0]),
)
def test_every_interval_is_in_range_and_has_width(sizes, signal, noise, folds, repeats, shift):
    y = np.repeat(np.arange(len(sizes)), sizes)
    scores = signal * np.eye(len(sizes))[y]
    scores += noise * np.random.default_rng(0).normal(size=scores.shape)
    outer = scored(y, scores, folds, repeats)
    names = estimates(outer, 1.0)
    studies = [SimpleNamespace(inner=dict.fromkeys(names, each)) for each in (0.0, shift)]
    found = estimates(outer, CROSSED, studies)
    assert len(found) == 16
    for name, (value, low, high) in found.items():
        floor, ceiling = METRICS[name].bounds(len(sizes))
        assert floor <= low <= value <= high <= ceiling and 1e-3 < high - low < np.inf


@pytest.mark.parametrize("found", [0, 7, 19, 20])
def test_a_fixed_models_sensitivity_has_wilsons_interval(found):
    y = np.repeat([1, 0], 20)
    wilson = stats.binomtest(found, 20).proportion_ci(method="wilson")
    estimate = estimates(scored(y, np.where(np.arange(40) < found, 1.0, -1.0)), 1.0)["sensitivity"]
    assert estimate == pytest.approx((found / 20, *wilson), abs=1e-4)


def test_a_fixed_models_auc_approaches_delongs_interval():
    y, scores = binormal(2000, 600)
    wins = scores[y == 1, None] > scores[y == 0]
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    expected = wins.mean() + 1.96 * error * np.array([0, -1, 1])
    assert estimates(scored(y, scores), 1.0)["roc_auc"] == pytest.approx(expected, abs=1e-3)


def test_repeats_and_a_patients_rows_add_no_precision():
    y, scores = binormal(100, 30)
    once = scored(y, scores, folds=5)
    visits = replace(once.take(np.repeat(np.arange(100), 4)), row=np.arange(400))
    expected = estimates(once, CROSSED)
    for found in (estimates(scored(y, scores, 5, repeats=3), CROSSED), estimates(visits, CROSSED)):
        for name in ("roc_auc", "brier", "log_loss"):
            assert found[name] == pytest.approx(expected[name])
        assert width(found["sensitivity"]) > 0.95 * width(expected["sensitivity"])


def test_a_holdout_of_twenty_patients_is_wide():
    y, scores = binormal(20, 6, seed=1)
    assert width(estimates(scored(y, scores), CROSSED)["roc_auc"]) > 0.35
    perfect = estimates(scored(y, y - 0.5), CROSSED)
    assert perfect["roc_auc"].low < 0.8 and perfect["sensitivity"].low < 0.65


def test_thresholds_that_wander_widen_specificity_but_not_auc():
    y, scores = binormal(2000, 200)
    steady = estimates(scored(y, scores, 5), CROSSED)
    wandering = estimates(scored(y, scores, 5, cut=0.4 * (np.arange(2000) % 5 - 2)), CROSSED)
    assert width(wandering["specificity"]) > 4 * width(steady["specificity"])
    assert wandering["roc_auc"] == steady["roc_auc"]


def test_the_interval_reaches_towards_the_final_threshold():
    outer = scored(*binormal(500, 200), folds=5)
    plain = estimates(outer, CROSSED)
    studies = [SimpleNamespace(inner=dict.fromkeys(plain, each)) for each in (0.6, 0.8, 0.55)]
    found = estimates(outer, CROSSED, studies)
    value, low, high = plain["specificity"]
    # The final model's inner folds lie 0.15 below the others', and that shift is itself in doubt.
    reach = np.hypot(value - low, 1.96 * DOUBT**0.5 * 0.15)
    assert found["specificity"] == pytest.approx((value, value - 0.15 - reach, high), abs=0.03)
    assert found["roc_auc"] == plain["roc_auc"]


def test_average_precision_on_noise_reaches_down_to_the_prevalence():
    y, rng = (np.arange(400) < 12).astype(np.int64), np.random.default_rng(0)
    found = [estimates(scored(y, rng.normal(size=400), 5), CROSSED) for _ in range(40)]
    value, low, _ = np.array([each["average_precision"] for each in found]).T
    assert value.mean() > 0.06 and np.mean(low <= 0.03) >= 0.95
