"""The contract of every step, for each of its bundled choices; then what is particular to some."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTENC
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    StandardScaler,
    TargetEncoder,
)

from nestling.config.compose import compose_jobs
from nestling.config.from_python import from_python
from nestling.config.search_path import choices
from nestling.data.load import from_frame
from nestling.errors import NestlingError
from nestling.pipeline.preprocessing import Preprocessing
from nestling.pipeline.steps import STEPS, CorrelationFilter
from nestling.report.methods import methods
from nestling.report.section import sections
from nestling.scorers.cache import Cache

SMALL = {"model": "logreg", "n_trials": 3, "cv.outer": 2, "cv.inner": 2}
ROWS = (np.arange(70), np.arange(70, 90))
CASES = [{step.name: name} for step in STEPS for name in choices(step.name) if name != "none"]
CASES += [
    {"transform": KBinsDiscretizer(3)},
    {
        "transform": make_column_transformer(
            (FunctionTransformer(np.square), ["x2"]), remainder="passthrough"
        )
    },
    {"impute": {"_target_": "sklearn.impute.KNNImputer", "add_indicator": True}},
]


def stage_of(table, params=None, cache=None, change=lambda dataset: dataset, **settings):
    method = compose_jobs(from_python({"dataset": "file"} | settings))[0].method
    dataset = change(
        from_frame(table.drop(columns="outcome"), table["outcome"], None, method.dataset)
    )
    chosen = {"kbest": {"select.k": 2}, "wrapper": {"select.mask": "10101"}}
    params = chosen.get(method.select.method, {}) | (params or {})
    (stage,) = Preprocessing(method, dataset, 0, cache or Cache(2**24)).stages([ROWS], params)
    return stage, dataset


def test_every_step_is_in_the_suite():
    assert {name for case in CASES for name in case} == {s.name for s in STEPS} - {"encode"}


@pytest.fixture(scope="module")
def plain(make_table, evaluate):
    return evaluate(make_table(signal=2), **SMALL)


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case)[:40])
class TestContract:
    def test_it_learns_nothing_from_test_rows(self, make_table, case):
        def spoil(dataset):
            X, y = dataset.X.copy(), dataset.y.copy()
            X[71:, :4], y[70:] = 50 * X[71:, :4] + 9, 1 - y[70:]
            return replace(dataset, X=X, y=y)

        plain, spoilt = (
            stage_of(make_table(), **case)[0],
            stage_of(make_table(), change=spoil, **case)[0],
        )
        np.testing.assert_array_equal(plain.fold.X_fit, spoilt.fold.X_fit)
        np.testing.assert_allclose(plain.fold.X_test[0], spoilt.fold.X_test[0])

    def test_what_ships_does_what_was_scored_from_the_columns_it_asks_for(self, make_table, case):
        stage, dataset = stage_of(make_table(), **case)
        X = dataset.X[ROWS[1]]
        X[:, sorted(set(range(5)) - stage.features - stage.consulted)] = np.nan
        for _, stock in stage.links:
            X = stock().transform(X)
        np.testing.assert_allclose(X, stage.fold.X_test)
        assert len(stage.owners) == X.shape[1]

    def test_a_job_runs_predicts_and_is_described(self, make_table, evaluate, plain, case):
        table = make_table(signal=2)
        result = evaluate(table, **SMALL, **case)
        assert result.trials["error"].isna().all()
        assert result.predict(table).equals(result.predict(table[list(result.model.used)]))
        for name, estimates in result.yardstick_estimates.items():
            # The net benefit is taken at the job's own threshold.
            for metric in estimates.keys() - {"net_benefit"}:
                assert estimates[metric] == plain.yardstick_estimates[name][metric]
        is_default = result.method.steps == plain.method.steps and "select" not in case
        assert (methods(sections([result])[0]) == methods(sections([plain])[0])) == is_default


def test_the_cache_tells_every_upstream_setting_apart(make_table):
    table, shared = make_table(), Cache(2**24)
    asked = [
        ({}, {}),
        ({"impute.strategy": "mean"}, {}),
        ({}, {"impute": {"strategy": "most_frequent"}}),
        ({"scale.with_std": False}, {}),
        ({"reduce.n_components": 1}, {}),
        ({}, {"scale": "rank"}),
    ]
    for params, settings in asked * 2:
        cached, fresh = (
            stage_of(table, params, c, reduce="pca", **settings)[0] for c in (shared, None)
        )
        np.testing.assert_array_equal(cached.fold.X_fit, fresh.fold.X_fit)


def test_filling_and_scaling_are_tuned_from_a_space(make_table, evaluate):
    space = {
        "impute": {"n_neighbors": {"choices": [1, 30]}},
        "scale": {"unit_variance": {"choices": [True]}},
    }
    result = evaluate(
        make_table().drop(columns="ward"), impute="knn", scale="robust", space=space, sampler="grid"
    )
    assert result.trials.query("study == 'final'")["value"].nunique() == 2
    assert (
        result.model.pipeline["impute"][1].n_neighbors == result.final.params["impute.n_neighbors"]
    )
    assert result.model.pipeline["scale"].unit_variance


def test_knn_filling_is_scikit_learns_on_scaled_columns_whatever_the_units(make_table):
    table = make_table().drop(columns="ward")
    stage, dataset = stage_of(table.assign(x2=table["x2"] * 1e4), impute="knn", scale=None)
    scaler = StandardScaler().fit(dataset.X[ROWS[0]])
    imputer = KNNImputer().fit(scaler.transform(dataset.X[ROWS[0]]))
    expected = scaler.inverse_transform(imputer.transform(scaler.transform(dataset.X[ROWS[1]])))
    np.testing.assert_allclose(stage.fold.X_test, expected)


def test_a_model_asks_for_the_columns_that_fill_its_gaps(make_table, evaluate):
    result = evaluate(make_table(), impute="knn", select="kbest", n_trials=1, **{"select.k": 1})
    assert len(result.final.features) == 1
    assert result.model.used == ("x0", "x1", "x2", "x3")


def test_flags_let_a_model_learn_from_a_gap(make_table, evaluate):
    table = make_table(200, signal=0)
    table["x2"] = table["x2"].mask((table["outcome"] == "ill") & (table["x3"] < 0.8))
    plain, flagged = (evaluate(table, model="logreg", impute=i) for i in ("median", "median_flags"))
    assert flagged.estimate.value > 0.8 > 0.65 > plain.estimate.value


def test_a_transformer_gets_named_columns_in_their_own_units(make_table, evaluate):
    class Product(BaseEstimator):
        def fit(self, X, y):
            return self

        def transform(self, X):
            return X.assign(product=(X["x2"] - 100) * X["x3"])

    table = make_table(200, signal=0)
    chance = table["x2"] * table["x3"] + np.random.default_rng(0).normal(0, 0.2, 200)
    table = table.assign(outcome=chance > 0.2, x2=table["x2"] + 100)
    assert evaluate(table, model="logreg", transform=Product()).estimate.value > 0.9


@pytest.mark.parametrize("threshold", [0.3, 0.6, 0.9])
def test_the_filter_keeps_the_earlier_of_correlated_columns(threshold):
    rng = np.random.default_rng(0)
    X = np.exp(rng.normal(size=(80, 3)) @ rng.normal(size=(3, 20)) + rng.normal(0, 0.3, (80, 20)))
    strength = pd.DataFrame(X).corr("spearman").abs().to_numpy()
    kept = CorrelationFilter(threshold).fit(X).get_support()
    assert list(kept) == [not (strength[i, :i][kept[:i]] > threshold).any() for i in range(20)]
    assert not kept.all()


def test_a_filtered_feature_is_not_asked_for(make_table, evaluate):
    table = make_table()
    result = evaluate(table.assign(twice=2 * table["x0"]), prefilter="correlated", select="kbest")
    assert result.selection.frequency["twice"] == 0
    assert "twice" not in result.model.used


def test_smote_makes_no_row_between_categories(make_table):
    table = make_table().assign(smoker=np.arange(90) % 3 // 2)
    before, dataset = stage_of(table, impute="median")
    X = stage_of(table, resample="smote", impute="median")[0].fold.X_fit
    assert len(X) > 70 and len(np.unique(X[:, 4])) == 2
    assert set(map(tuple, X[:, 5:])) == set(map(tuple, np.eye(3)))
    coded = np.column_stack([dataset.X[ROWS[0], 4:], before.fold.X_fit[:, :4]])
    expected = SMOTENC([0, 1], random_state=0).fit_resample(coded, before.fold.y_fit)[0]
    np.testing.assert_allclose(X[:, :4], expected[:, 2:])


def test_smote_takes_a_table_of_categories_alone(make_table, evaluate):
    table = make_table(150)
    table = (table[["x0", "x2", "x3"]] > 0.5).assign(ward=table["ward"], outcome=table["outcome"])
    assert evaluate(table, resample="smote").trials["error"].isna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"impute": None}, "cannot take gaps"),
        ({"impute": None, "model": "boosting", "reduce": "pca"}, "reduce needs the gaps filled"),
        ({"transform": StandardScaler(), "select": "kbest"}, "cannot follow it"),
        ({"scale": FunctionTransformer(np.tanh), "select": "kbest"}, "OneToOneFeatureMixin"),
        ({"space": {"scaler": {"a": {"choices": [1]}}}}, "Did you mean 'scale'"),
    ],
)
def test_a_mix_that_cannot_work_is_refused(make_table, evaluate, settings, message):
    with pytest.raises(NestlingError, match=message):
        evaluate(make_table(), **settings)


def test_a_target_encoder_is_cross_fitted(make_table, evaluate):
    table = make_table(200).assign(x3=np.random.default_rng(0).integers(0, 120, 200))
    encoder = make_column_transformer((TargetEncoder(), ["x3"]), remainder="passthrough")
    plain, encoded = (
        evaluate(table, model="logreg", space="none", transform=t) for t in (None, encoder)
    )
    assert encoded.estimate.value > plain.estimate.value - 0.03


def test_a_category_with_one_level_left_keeps_its_weight(make_table, evaluate):
    table = make_table(signal=0)
    table.loc[table["outcome"] == "ill", "ward"] = ["north"] * 24 + ["east"] * 3
    result = evaluate(table, model="logreg", prefilter=SelectKBest(k=1))
    assert result.weights == {"ward": [abs(result.model.pipeline[-1].coef_.item())]}
