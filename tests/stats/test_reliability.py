"""Calibration, net benefit and pooling, against statsmodels and against counting by hand."""

from dataclasses import replace

import numpy as np
import patsy
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from statsmodels.stats.meta_analysis import combine_effects

from nestling.predictions import Predictions
from nestling.results import Estimate
from nestling.stats.intervals import Z, estimates
from nestling.stats.metrics import Scored
from nestling.stats.metrics.reliability import RATIO, SLOPE, net_benefit
from nestling.stats.pooling import pool
from nestling.stats.smooth_calibration import smooth_curve
from nestling.stats.steadiness import steadiness

SEEDS = st.integers(0, 10**6)
DESCRIPTIVE = [SLOPE, RATIO, net_benefit(0.3)]


def predictions(seed, n=300, visits=1):
    """Too extreme and too low, on purpose."""
    rng, rows = np.random.default_rng(seed), np.arange(n)
    odds = rng.normal(-1, 1.5, n // visits)
    y = (rng.random(len(odds)) < special.expit(0.6 * odds + 0.3)).astype(int).repeat(visits)
    risk = special.expit(odds.repeat(visits) + rng.normal(0, 0.1, n))
    chances = np.column_stack([1 - risk, risk])
    return Predictions(rows, 0 * rows, 0 * rows, rows // visits, y, (risk > 0.3) * 1, chances)


@given(SEEDS, st.sampled_from([1, 3]))
def test_the_slope_is_that_of_a_logistic_regression(seed, visits):
    tested = predictions(seed, visits=visits)
    model = sm.GLM(
        tested.label,
        sm.add_constant(special.logit(tested.probabilities[:, 1])),
        sm.families.Binomial(),
    )
    robust = model.fit(
        cov_type="cluster", cov_kwds={"groups": tested.group, "use_correction": False}
    )
    half = Z * max(model.fit().bse[1], robust.bse[1])
    expected = robust.params[1] + half * np.array([0, -1, 1])
    assert estimates(tested, 1.0, (), [SLOPE])[SLOPE.name] == pytest.approx(expected, abs=1e-4)


def test_ratio_and_benefit_have_the_bootstraps_intervals():
    tested, rng = predictions(0, 3000), np.random.default_rng(0)
    rows = rng.integers(3000, size=(2000, 3000))
    y, risk = tested.label[rows], tested.probabilities[rows, 1]
    acted = risk >= 0.3
    samples = {
        RATIO.name: y.sum(axis=1) / risk.sum(axis=1),
        "net_benefit": (acted & (y == 1)).mean(axis=1) - (acted & (y == 0)).mean(axis=1) * 3 / 7,
    }
    found = estimates(tested, 1.0, (), DESCRIPTIVE)
    for name, values in samples.items():
        assert found[name] == pytest.approx(np.quantile(values, [0.5, 0.025, 0.975]), abs=0.005)


@pytest.mark.parametrize("metric", DESCRIPTIVE, ids=lambda metric: metric.name)
@given(SEEDS, st.integers(0, 299))
def test_influence_is_the_slope_in_an_entrys_weight(metric, seed, entry):
    weights = np.random.default_rng(seed).uniform(0.5, 2, 300)
    base, moved = (
        Scored.of(
            replace(predictions(seed), weight=weights * (1 + step * (np.arange(300) == entry)))
        )
        for step in (0, 1e-5)
    )
    slope = (metric.value(moved) - metric.value(base)) / 1e-5
    assert metric.influence(base)[entry] == pytest.approx(slope, abs=1e-5)


def test_there_is_no_slope_without_overlap_or_spread():
    tested = predictions(0)
    apart = replace(tested, label=tested.predicted)
    flat = replace(tested, probabilities=np.full((300, 2), 0.5))
    for each in (apart, flat):
        assert list(estimates(each, 1.0, (), [SLOPE, RATIO])) == [RATIO.name]


def test_the_smooth_curve_is_a_regression_on_a_natural_spline():
    tested = predictions(1, 150)
    odds, curve = special.logit(tested.probabilities[:, 1]), smooth_curve(tested, 1.0)
    low, middle, high = np.quantile(odds, [0.1, 0.5, 0.9])
    knots = {"knots": [middle], "lower_bound": low, "upper_bound": high}
    X, grid = (np.asarray(patsy.cr(x, **knots)) for x in (odds, special.logit(curve.predicted)))
    expected = sm.GLM(tested.label, X, sm.families.Binomial()).fit().get_prediction(grid)
    assert curve.observed == pytest.approx(expected.predicted_mean, abs=1e-3)
    assert np.column_stack([curve.low, curve.high]) == pytest.approx(expected.conf_int(), abs=0.04)
    again = Predictions.join([tested, replace(tested, repeat=tested.repeat + 1)])
    assert smooth_curve(again, 1.0).low == pytest.approx(curve.low, abs=0.01)


@given(SEEDS, st.integers(3, 12))
def test_pooling_is_statsmodels(seed, n):
    rng = np.random.default_rng(seed)
    values, errors = np.linspace(0, 2, n) + rng.normal(0, 0.1, n), rng.uniform(0.1, 0.3, n)
    sites = [
        Estimate(*special.expit([v, v - Z * e, v + Z * e]))
        for v, e in zip(values, errors, strict=True)
    ]
    theirs, ours = combine_effects(values, errors**2, method_re="pm"), pool("roc_auc", sites)
    ends = theirs.conf_int(use_t=True)[3]  # Hartung and Knapp's
    assert special.logit(ours.mean) == pytest.approx([theirs.mean_effect_re, *ends], abs=1e-3)
    reach = stats.t.ppf(0.975, n - 2) * np.hypot(theirs.tau2**0.5, theirs.sd_eff_w_re)
    assert ours.new_site.low == pytest.approx(
        special.expit(theirs.mean_effect_re - reach), abs=1e-3
    )


def test_a_perfect_site_and_one_with_no_events_can_be_pooled():
    areas = pool("roc_auc", [Estimate(1.0, 0.7, 1.0), Estimate(0.8, 0.7, 0.87)])
    ratios = pool("observed_expected", [Estimate(0.0, 0.0, 0.9), *[Estimate(1.0, 0.8, 1.25)] * 2])
    assert 0.8 < areas.mean.value < 0.85 and areas.new_site is None
    # Five patients, who expect half an event and have none, say almost nothing.
    four = [Estimate(each, each / 1.2, each * 1.2) for each in (0.94, 1.0, 1.02, 1.1)]
    alone, joined = (pool("observed_expected", s) for s in (four, [*four, Estimate(0, 0, 7.7)]))
    assert 0 < alone.mean.value - joined.mean.value < 0.01
    assert 0.5 < ratios.mean.value < 1 and np.isfinite(ratios.new_site).all()


def test_steadiness_is_the_range_over_repeats():
    once = predictions(0)
    moved = replace(once, probabilities=once.probabilities + 0.02, predicted=once.predicted.copy())
    moved.predicted[:30] ^= 1
    found = steadiness(Predictions.join([once, once, moved]))
    assert (found.median_range, found.changed) == pytest.approx((0.02, 0.1))
    assert steadiness(once) is None
