import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nestling
from nestling.data.sample_size import needed_for_values
from nestling.errors import NestlingError
from nestling.predictions import PredictedValues
from nestling.report.listings import breakdown_listings
from nestling.stats.comparison import compare
from nestling.stats.metrics import Scored, residuals
from nestling.tasks.continuous.values_task import conformal_reach

EVERY = {metric.name: metric for metric in (*residuals.METRICS, *residuals.DESCRIPTIVE)}


@pytest.fixture(scope="module")
def table(make_cohort):
    return make_cohort("regression")


@pytest.fixture(scope="module")
def run(evaluate):
    usual = {"task": "regression", "model": "ridge", "n_trials": 2}
    return lambda table, **more: evaluate(table, **usual | more)


def scored(seed, weights=None):
    rng, rows = np.random.default_rng(seed), np.arange(40)
    predicted = rng.normal(size=40)
    y, interval = predicted + rng.normal(size=40), np.add.outer(predicted, [-1, 1])
    places = rows, 0 * rows, rows % 2, rows
    return Scored.of(
        PredictedValues(*places, y, predicted, np.empty((40, 0)), weights, interval=interval)
    )


@given(st.integers(0, 1000))
def test_metrics_are_scikit_learns(seed):
    weights = np.random.default_rng(seed).uniform(0.5, 2, 40)
    found = scored(seed, weights)
    references = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    for metric, reference in zip(residuals.METRICS, references, strict=True):
        expected = reference(found.y, found.predicted, sample_weight=weights)
        assert metric.value(found) == pytest.approx(expected)
    plain = scored(seed)
    slope = stats.linregress(plain.predicted, plain.y).slope
    assert EVERY["calibration_slope"].value(plain) == pytest.approx(slope)


@pytest.mark.parametrize("name", EVERY)
def test_an_influence_is_the_slope_by_a_weight(name):
    metric = EVERY[name]
    slopes = [
        metric.value(scored(0, 1 + 1e-6 * row)) - metric.value(scored(0)) for row in np.eye(40)
    ]
    np.testing.assert_allclose(metric.influence(scored(0)), np.array(slopes) / 1e-6, atol=1e-6)


def test_a_job_predicts_as_scikit_learn_does(table, run):
    table = table.drop(columns=["crp", "ward"])
    result, X, y = run(table, **{"model.alpha": 20.0}), table[["bmi", "noise"]], table["outcome"]
    tested, model = result.predictions, make_pipeline(StandardScaler(), Ridge(20.0))
    for own in (tested.take(tested.fold == fold) for fold in range(3)):
        model.fit(X.drop(own.row), y.drop(own.row))
        np.testing.assert_allclose(own.predicted, model.predict(X.loc[own.row]))
    assert result.estimate.value == pytest.approx(metrics.r2_score(y[tested.row], tested.predicted))
    np.testing.assert_allclose(result.predict(X)["predicted"], model.fit(X, y).predict(X))
    np.testing.assert_allclose(np.ravel(list(result.weights.values())), model[-1].coef_)


@given(st.integers(39, 400))
def test_a_new_error_passes_each_end_at_most_one_time_in_forty(n):
    low, high = conformal_reach(np.arange(n, dtype=float), None, 1)
    # A new error takes each of the n + 1 ranks with the same chance.
    assert low + 1 == n - high == (n + 1) // 40
    assert conformal_reach(np.tile(np.arange(n, dtype=float), 3), None, 3).tolist() == [low, high]


def test_a_log_target_gives_means_and_intervals_that_hold(make_cohort, run):
    own, new = (make_cohort("regression", n, seed) for n, seed in ((1500, 0), (6000, 1)))
    own, new = (each.assign(outcome=np.exp((each["outcome"] - 50) / 8)) for each in (own, new))
    plain, logged = (
        run(own, log_target=each, n_trials=12, **{"dataset.keep": "outcome"})
        for each in (False, True)
    )
    assert "skewed-target" in [check.name for check in plain.checks]
    assert logged.estimates["mae"].value < plain.estimates["mae"].low
    assert logged.yardstick_estimates == plain.yardstick_estimates
    answer, y = logged.predict(new), new["outcome"]
    assert answer["predicted"].mean() == pytest.approx(y.mean(), rel=0.07)
    for half in (answer["predicted"] < 1, answer["predicted"] >= 1):
        inside = y.between(answer["predicted_low"], answer["predicted_high"])[half]
        assert inside.mean() == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("model", ["svr", "elastic_net", "auto"])
def test_the_outcomes_unit_changes_nothing(table, run, model):
    settings = {"model": model, "n_trials": 5, "cv.outer": 2, "cv.inner": 2}
    usual, tiny = (run(table.assign(outcome=table["outcome"] * f), **settings) for f in (1, 1e-4))
    assert tiny.estimate.value == pytest.approx(usual.estimate.value, abs=2e-3)
    assert str(tiny.estimates["rmse"]).startswith("0.0004")


def test_one_far_feature_spoils_neither_a_prediction_nor_the_winners_estimate(table, run):
    far = table.assign(bmi=table["bmi"].mask(table.index == 0, 5000))
    kept = {"dataset.keep": "bmi", "model.alpha": 1.0}
    logged = run(far, log_target=True, **kept)
    assert logged.predictions.predicted.max() <= table["outcome"].max() + 1e-9
    found = compare([run(far, **kept), logged, run(far, model="knn", **{"dataset.keep": "bmi"})])
    assert found.entries[-1].estimate.value < -1000
    assert 0 <= found.leader.estimate.value - found.corrected.value < 0.1


def test_a_metric_of_ones_own(table, run):
    own = {"_target_": "sklearn.metrics.median_absolute_error"}
    with pytest.raises(NestlingError, match="lower_is_better=true"):
        run(table, metric=own)
    result = run(table, metric=own | {"lower_is_better": True})
    errors = pd.Series(np.abs(result.predictions.label - result.predictions.predicted))
    assert result.estimate.value == pytest.approx(
        errors.groupby(result.predictions.fold).median().mean()
    )
    assert result.estimate.low < result.estimate.value < result.estimate.high


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (None, {"task": "auto", "model": "svm"}, r"continuous.*add task=regression\. To classify"),
        (None, {"resample": "smote"}, "task=regression has none"),
        (None, {"threshold.rule": "fixed", "threshold.value": 0.2}, "threshold is for task="),
        (None, {"dataset.positive": ">50"}, "has no event and no classes"),
        (None, {"model": "logreg"}, "not a regressor"),
        (None, {"model": "cox"}, "It suits task=survival"),
        (None, {"metric": "roc_auc"}, "Unknown metric"),
        (None, {"metric": "coverage"}, "cannot rank"),
        (
            None,
            {"prefilter": {"_target_": "sklearn.feature_selection.SelectKBest"}},
            "needs classes",
        ),
        (lambda t: t.assign(outcome=t.outcome - 50), {"log_target": True}, "above 0"),
        (lambda t: t.assign(outcome=t.outcome > 50), {}, "holds numbers|has 2 values"),
        (lambda t: t.assign(outcome=t.outcome.mask(t.index < 3, -999)), {}, "code for a gap"),
        (lambda t: t.assign(x=(t.outcome * 2.2).round()), {}, "'x': this is the target"),
        (lambda t: t.assign(x=np.digitize(t.outcome, [42, 47, 60])), {}, "or in bands"),
        (lambda t: t[:15], {}, "needs 20"),
    ],
)
def test_what_makes_no_sense_is_refused(table, run, change, settings, message):
    with pytest.raises(NestlingError, match=message):
        run(change(table) if change else table, **settings)


def test_a_stratified_splitter_is_refused(table):
    with pytest.raises(NestlingError, match="StratifiedKFold needs classes"):
        nestling.evaluate(
            table.drop(columns="outcome"),
            table["outcome"],
            task="regression",
            **{"cv.splitter": StratifiedKFold(3), "tracking.enabled": False},
        )


def test_a_censored_time_is_no_number_to_predict(make_cohort):
    table = make_cohort("survival").rename(columns={"outcome": "died"})
    with pytest.raises(NestlingError, match=r"dataset\.target=died dataset\.time=days"):
        nestling.evaluate(table, "days", task="regression")


def test_rileys_example():
    """Their lung function model has 25 parameters, and an adjusted R² of 0.2."""
    assert needed_for_values(25, 0.2).by_criterion == (918, 401, 259)


def test_the_range_at_a_new_site_keeps_a_small_unit(table):
    small = table.assign(outcome=table["outcome"] / 1e4, site=np.arange(len(table)) % 4)
    settings = {"dataset.site": "site", "protocol": "by_site", "tracking.enabled": False}
    result = nestling.evaluate(
        small, "outcome", task="regression", model="ridge", n_trials=8, n_jobs=1, **settings
    )
    expected = result.breakdowns[0].pooled["rmse"].new_site
    assert expected.high < 0.005
    assert f"{expected.low:.3g} to {expected.high:.3g}" in str(list(breakdown_listings(result, "")))
