import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow import MlflowClient
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

import nestling
from nestling.cli.main import run
from nestling.errors import NestlingError
from nestling.external.overlap import _count_copies
from nestling.external.validation import calibration
from nestling.predictions import Predictions


@pytest.fixture(scope="module")
def trained(tmp_path_factory, make_table):
    home = tmp_path_factory.mktemp("store")
    uri = f"sqlite:///{home}/mlflow.db"
    make_table().to_csv(home / "train.csv", index=False)
    job = nestling.evaluate(
        dataset="file", **{"dataset.path": home / "train.csv", "dataset.target": "outcome"},
        model="logreg", n_trials=2, n_jobs=1, cv={"repeats": 1, "inner_repeats": 1},
        tracking={"uri": uri},
    )  # fmt: skip
    run(["register", "risk", "--uri", uri])
    return uri, job


@pytest.fixture
def validate(trained, tmp_path, capsys):
    """What the version holds after a table is validated."""

    def record(table, *settings):
        table.to_csv(tmp_path / "St Anne's.csv", index=False)
        path = f"dataset.path={tmp_path}/St Anne's.csv"
        assert run(["validate", "risk@champion", path, *settings, "--uri", trained[0]]) == 0
        key = capsys.readouterr().out.split()[-1].rstrip(".")
        version = MlflowClient(trained[0], trained[0]).get_model_version("risk", "1")
        return json.loads(version.tags[key]) | {"description": version.description}

    return record


def test_the_record_matches_scikit_learn(trained, validate, make_table):
    # The event is the commoner class here, so by its own counts the cohort would reverse them.
    cohort = make_table(n=200, events=0.7, seed=1)
    record, predicted = validate(cohort), trained[1].predict(cohort)
    y, chance = cohort["outcome"] == "ill", predicted["probability_ill"]
    assert record["metrics"]["roc_auc"]["value"] == pytest.approx(roc_auc_score(y, chance))
    recall = recall_score(y, predicted["predicted"] == "ill")
    assert record["metrics"]["sensitivity"]["value"] == pytest.approx(recall)
    found, log_odds = record["calibration"]["ill"], special.logit(chance.to_numpy())
    refit = LogisticRegression(C=np.inf, tol=1e-8).fit(log_odds[:, None], y)
    assert found["slope"]["value"] == pytest.approx(refit.coef_.item(), abs=1e-3)
    assert special.expit(log_odds + found["intercept"]["value"]).sum() == pytest.approx(140)
    assert (found["observed"], found["expected"]) == pytest.approx((140, chance.sum()))
    assert found["ratio"]["low"] > 1 and record["optimistic"] is None
    assert validate(cohort)["description"].count("200 rows") == 1


def test_other_names_and_units_need_saying(validate, make_table):
    cohort = make_table(seed=2)
    local = cohort.replace({"outcome": {"ill": "yes", "well": "no"}}).assign(x0=cohort["x0"] * 10)
    for settings in ([], ["dataset.positive=yes"]):
        with pytest.raises(NestlingError, match=r"dataset\.labels"):
            validate(local, *settings)
    told = validate(
        local, "dataset.labels=[outcome:yes:ill,outcome:no:well]", "dataset.units=[x0/10]"
    )
    assert told["metrics"]["brier"] == pytest.approx(validate(cohort)["metrics"]["brier"])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("dataset.positive=well", "model's event is 'ill'"),
        ("dataset.filter=outcome == well", "no row of class 'ill'"),
        ("model=knn", "model is fixed"),
    ],
)
def test_another_task_is_refused(validate, make_table, setting, message):
    with pytest.raises(NestlingError, match=message):
        validate(make_table(seed=2), setting)


def test_a_column_in_other_units_is_refused_unless_extrapolating(validate, make_table):
    cohort = make_table(seed=2)
    cohort["x0"] *= 88.4
    with pytest.raises(NestlingError, match=r"(?s)'x0' runs from.*dataset\.units.*--extrapolate"):
        validate(cohort)
    record = validate(cohort, "--extrapolate")
    assert record["n_rows"] == 90 and "extrapolating" in record["description"]


def test_withheld_rows_are_counted_and_not_scored(validate, make_table):
    cohort = make_table(seed=4)
    slipped = validate(cohort.assign(x2=cohort["x2"].mask(cohort.index < 3, 999)))
    assert (slipped["n_rows"], slipped["n_withheld"]) == (87, 3)
    assert slipped["metrics"] == validate(cohort[3:])["metrics"]


def test_an_empty_column_is_named_and_scored(trained, make_table, folder, call):
    make_table(seed=5).assign(x2=None).to_csv("site.csv", index=False)
    printed = call("validate", "risk", "dataset.path=site.csv", "--uri", trained[0])
    assert "'x2' is empty" in printed and "90 rows" in printed


def test_words_among_a_cohorts_numbers_come_with_a_setting(validate, make_table):
    cohort = make_table(seed=6).astype(object)
    cohort.loc[0, "x0"], cohort.loc[1, "x2"] = "lost", "clotted"
    with pytest.raises(NestlingError, match=r"would work: dataset\.missing=") as refusal:
        validate(cohort)
    assert validate(cohort, str(refusal.value).split()[-1])["n_rows"] == 90


def test_an_outcome_in_other_codes_is_refused(folder, make_table, call):
    make_table(classes=(0, 1)).to_csv("train.csv", index=False)
    make_table(classes=(1, 2), seed=1).to_csv("site.csv", index=False)
    job = ["dataset.path=train.csv", "dataset.target=outcome", "dataset.positive=1"]
    call(*job, "model=logreg", "space=none", "cv.repeats=1", "n_jobs=1")
    call("register", "m")
    site = ["validate", "m", "dataset.path=site.csv"]
    assert "has 2, but the model's classes are 0, 1" in call(*site, code=2)
    printed = call(*site, "dataset.labels=[outcome:1:0,outcome:2:1]")
    assert "the event is '1' in 27 rows" in printed


def test_a_cohort_must_be_named(trained):
    with pytest.raises(NestlingError, match="Name the cohort"):
        run(["validate", "risk", "--uri", trained[0]])


def test_training_rows_are_recognised_under_another_name(validate, make_table):
    record = validate(make_table())
    assert record["optimistic"] == "the cohort is the training table"
    assert "OPTIMISTIC" in record["description"]
    part = validate(make_table(), "dataset.filter=ward == north")
    assert "rows are in the training table" in part["optimistic"]


def test_a_patients_rows_are_not_more_patients(validate, make_table):
    cohort = make_table(seed=3).assign(patient=np.arange(90))
    visits = cohort.loc[cohort.index.repeat(4)].reset_index(drop=True)
    visits["x3"] += np.arange(360) * 1e-9
    once, often = validate(cohort), validate(visits, "dataset.group=patient")
    assert often["metrics"]["sensitivity"] == pytest.approx(once["metrics"]["sensitivity"])
    assert often["calibration"]["ill"]["ratio"] == pytest.approx(
        once["calibration"]["ill"]["ratio"]
    )


def predictions(y, chance):
    rows = np.arange(len(y))
    return Predictions(rows, 0 * y, 0 * y, rows, y, y, np.column_stack([1 - chance, chance]))


def test_calibration_intervals_cover_a_calibrated_model():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        chance = special.expit(rng.normal(-1, 1.5, 150))
        found = calibration(predictions(rng.binomial(1, chance), chance))
        ideals = ((found.ratio, 1), (found.intercept, 0), (found.slope, 1))
        covered.append([each.low < ideal < each.high for each, ideal in ideals])
    assert (np.mean(covered, axis=0) > 0.92).all()


@pytest.mark.parametrize("chance", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4, [0.0, 0.0, 1.0, 1.0]])
def test_no_slope_fits_separate_or_constant_probabilities(chance):
    found = calibration(predictions(np.array([0, 0, 1, 1]), np.array(chance)))
    assert found.slope is None and np.isfinite([*found.intercept, *found.ratio]).all()


@given(st.integers(0, 10_000), st.sampled_from([0, 1, 3]))
def test_copies_are_told_from_chance_however_coarse_the_features(seed, decimals):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(0, 2.5, (900, 3)).round(decimals), rng.integers(0, 2, 900)
    X[:, 2] = X[:, 0] > 0  # Such a tie makes twins that shuffled columns would not.

    def count(rows, empty=()):
        seen = X[rows].copy()
        seen[:, empty] = np.nan
        return _count_copies(X[:500], y[:500], SimpleNamespace(X=seen, y=y[rows], truth=y[rows]))

    assert count(np.arange(500, 900)) == 0
    assert count(np.arange(300)) == count(np.arange(300), [2]) == 300
    if decimals == 3:
        assert count(np.arange(480, 900)) == 20


def test_a_cohort_that_partly_fails_the_training_filter_needs_a_choice(folder, make_table, call):
    make_table(200).to_csv("train.csv", index=False)
    make_table(100, seed=1).to_csv("later.csv", index=False)
    small = ["model=logreg", "n_trials=1", "cv.repeats=1", "n_jobs=1"]
    call("dataset.path=train.csv", "dataset.target=outcome", "dataset.filter=x2 > 0", *small)
    call("register", "risk")
    typed = ["validate", "risk", "dataset.path=later.csv"]
    assert "Add 'dataset.filter=x2 > 0' to" in call(*typed, code=2)
    assert "later: 100 rows" in call(*typed, "dataset.filter=null", "--extrapolate")
    assert "The filter leaves out" in call(*typed, "dataset.filter=x2 > 0")
    call("export", "risk")
    assert "x2 &gt; 0" in (folder / "export/model_card.html").read_text()


def test_the_training_patients_at_a_later_visit_are_no_outside_cohort(folder, make_table, call):
    first, second = (
        make_table(seed=visit).assign(visit=visit, patient=np.arange(90) + 60 * (visit - 1))
        for visit in (1, 2)
    )
    pd.concat([first, second]).to_csv("visits.csv", index=False)
    file = {"path": "visits.csv", "target": "outcome", "group": "patient", "filter": "visit == 1"}
    job = nestling.evaluate(dataset=file, model="logreg", n_trials=2, n_jobs=1, cv={"repeats": 1})
    nestling.register(job, "risk")
    line = "validate", "risk", "dataset.path=visits.csv"
    assert "30 of the cohort's rows are of patients in" in call(*line, "dataset.filter=visit == 2")
    assert "OPTIMISTIC" not in call(*line, "dataset.filter=visit == 2 and patient >= 90")
