import numpy as np
import pandas as pd
import pytest

import nestling
from nestling.errors import NestlingError


def test_counts_are_cut_to_small_folds_and_logged_as_used(make_table, evaluate):
    space = {
        "model": {"n_neighbors": {"low": 200, "high": 400}},
        "reduce": {"n_components": {"low": 50, "high": 60}},
    }
    result = evaluate(
        make_table(80, events=7 / 80), model="knn", space=space, resample="smote", reduce="pca"
    )
    steps = result.model.pipeline.named_steps
    assert result.trials["error"].isna().all()
    assert result.final.params["resample.k_neighbors"] == 3
    assert result.final.params["reduce.n_components"] == steps["reduce"].n_components_ == 7
    assert result.final.params["model.n_neighbors"] == steps["model"].n_neighbors == 96


@pytest.mark.parametrize("model", ["svm", "logreg"])
@pytest.mark.parametrize("n_gaps", [1, 12])
def test_a_few_gaps_in_noise_do_not_decide_for_new_patients(make_table, evaluate, model, n_gaps):
    table, new = make_table(500, signal=1.5), make_table(300, signal=1.5, seed=1)
    table.loc[: n_gaps - 1, "x3"] = np.nan
    result = evaluate(table, model=model)
    known, blank = (result.predict_proba(t, True)[:, 0] for t in (new, new.assign(x3=np.nan)))
    assert np.abs(known - blank).mean() < 0.06


def test_smote_repeats_a_lone_event(make_table, evaluate):
    result = evaluate(make_table(60, events=0.05), resample="smote", **{"cv.inner": 2})
    assert result.trials["error"].isna().all()


@pytest.mark.parametrize(
    ("resample", "counts"),
    [("none", [63, 27]), ("over", [63, 63]), ("smote", [63, 63]), ("under", [27, 27])],
)
def test_logged_class_counts_are_those_the_model_was_fitted_on(
    make_table, evaluate, resample, counts
):
    result = evaluate(make_table(), model="knn", resample=resample)
    assert result.final.class_counts == counts == np.bincount(result.model.pipeline[-1]._y).tolist()


def test_a_hopeless_polynomial_fails_at_the_cap_and_the_study_goes_on(make_table, evaluate):
    space = {"model": {"kernel": {"choices": ["poly", "rbf"]}}}
    hopeless = {"model.degree": 7, "model.gamma": 4000, "model.max_iter": 20000}
    table = make_table(150, signal=0, n_features=2).drop(columns="ward")
    result = evaluate(table, space=space, sampler="grid", **hopeless)
    assert (result.trials["error"].notna() == (result.trials["model.kernel"] == "poly")).all()
    assert "failed-trials" in [check.name for check in result.checks]


@pytest.mark.parametrize(
    "settings",
    [
        {"select": "kbest", "n_trials": 50},
        {"select": "wrapper", "sampler": "ga", "n_trials": 300, "select.penalty": 0.1},
    ],
)
def test_selection_finds_five_columns_among_fifty_and_raises_the_score(
    make_table, evaluate, settings
):
    useful, gains = [f"x{index}" for index in range(10, 15)], []
    for seed in range(3):
        table = make_table(300, events=0.4, signal=0, n_features=50, seed=seed).drop(columns="ward")
        table[useful] += 0.8 * (table[["outcome"]] == "ill").to_numpy()
        selected, plain = (
            evaluate(table, model="knn", **each) for each in (settings, {"n_trials": 30})
        )
        frequency = selected.selection.frequency
        assert np.mean([frequency[name] for name in useful]) >= 0.8
        assert np.mean([share for name, share in frequency.items() if name not in useful]) < 0.4
        assert 0 < selected.selection.stability <= 1
        gains.append(selected.estimate.value - plain.estimate.value)
    assert np.mean(gains) > 0.02  # One table's gain has a spread of 0.03.


def test_a_category_is_one_feature_and_the_model_asks_only_for_what_it_uses(make_table, evaluate):
    table = make_table(signal=0)
    table.loc[table["outcome"] == "ill", "ward"] = ["north"] * 24 + ["east"] * 3
    result = evaluate(table, select="kbest", **{"select.k": 1})
    assert result.final.features == ("ward",)
    assert result.model.pipeline[-1].n_features_in_ == 3
    assert result.predict(table[["ward"]]).equals(result.predict(table))
    with pytest.raises(ValueError, match="needs: ward"):
        result.model.predict(table[["x0"]])


@pytest.mark.parametrize("model", ["ls_svm", "random_forest", "boosting"])
def test_the_other_models_learn(make_table, evaluate, model):
    assert evaluate(make_table(signal=2), model=model, n_trials=1).estimate.value > 0.75


def test_threshold_rules_need_two_classes(make_table, evaluate):
    with pytest.raises(NestlingError, match="needs two classes"):
        evaluate(make_table(classes=("a", "b", "c")), threshold={"rule": "fixed", "value": 0.3})


def test_yes_and_no_give_the_result_of_1_and_0(make_table, evaluate):
    table = make_table()
    flag = (table["x0"] > 0.3).astype(int)
    numbers, words = (table.assign(x0=each) for each in (flag, flag.map({1: "yes", 0: "no"})))
    by_number, by_word = evaluate(numbers, model="logreg"), evaluate(words, model="logreg")
    assert by_word.estimate == pytest.approx(by_number.estimate)
    assert by_word.predict(numbers).equals(by_word.predict(words))


def test_the_model_knows_the_tables_gaps_and_units(make_table, evaluate):
    table = make_table()
    marked = table.fillna(-999).assign(x0=table["x0"] * 1000)
    clean = evaluate(table, model="logreg")
    result = evaluate(marked, model="logreg", dataset={"missing": [-999], "units": ["x0/1000"]})
    expected = pytest.approx(clean.predict(table)["probability_ill"].to_numpy())
    assert result.model.predict(marked)["probability_ill"].to_numpy() == expected
    assert result.model.predict(marked.replace(-999, "?"))["probability_ill"].to_numpy() == expected
    with pytest.raises(ValueError, match="'x2' must hold numbers"):
        result.model.predict(marked.assign(x2="<0.5"))


def test_a_result_predicts_on_whatever_trained_it(make_table, evaluate):
    table = make_table().set_axis(np.arange(90)[::-1] * 2)
    typed = table.assign(
        x1=table["x1"].map(lambda x: "N.A." if np.isnan(x) else f"{x:.9f}".replace(".", ","))
    )
    result = evaluate(typed, model="logreg")
    pd.testing.assert_frame_equal(result.predict(typed), result.predict(table))
    assert result.predict(table).index.equals(table.index)

    X = np.column_stack([np.ones(90), table["x0"], table["x2"]])
    small = {"space": "none", "n_jobs": 1, "cv.repeats": 1, "tracking.enabled": False}
    result = nestling.evaluate(X, table["outcome"].to_numpy(), model="logreg", **small)
    assert (result.predict(X)["predicted"].to_numpy() == table["outcome"]).mean() > 0.6


def test_a_linear_kernel_gets_a_range_that_it_can_fit(make_table, evaluate):
    result = evaluate(make_table(400, signal=0.3), n_trials=12, **{"model.kernel": "linear"})
    assert (result.method.space.name, result.final.n_failed) == ("svm_linear", 0)
    assert (
        evaluate(make_table(), space="svm", **{"model.kernel": "linear"}).method.space.name == "svm"
    )


def test_patients_with_a_gap_get_their_own_risk(make_table, evaluate):
    table = make_table(400, signal=0)
    has_gap = np.random.default_rng(1).random(400) < np.where(table["outcome"] == "ill", 0.4, 0.08)
    result = evaluate(table.assign(x2=table["x2"].mask(has_gap)), model="logreg", metric="log_loss")
    tested = result.predictions.take(has_gap[result.predictions.row])
    assert tested.probabilities[:, 1].sum() == pytest.approx(tested.label.sum(), rel=0.15)
    assert max(result.weights, key=result.weights.get) == "x2 (missing)"


def test_a_model_that_met_no_gap_fills_one_with_the_median(make_table, evaluate):
    table = make_table().dropna().reset_index(drop=True)
    result, rows = evaluate(table, model="logreg"), table.drop(columns="outcome")[:9]
    gap, median = (
        rows.assign(x1=rows["x1"].mask(rows.index < 3, each))
        for each in (np.nan, table["x1"].median())
    )
    np.testing.assert_allclose(result.predict_proba(gap), result.predict_proba(median))
    assert not np.allclose(result.predict_proba(gap), result.predict_proba(rows))
