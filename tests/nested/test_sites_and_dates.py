import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nestling
from nestling.config.compose import compose_jobs
from nestling.data.load import from_frame
from nestling.errors import NestlingError
from nestling.nested.plan import make_plan

BY_SITE = {"protocol": "by_site", "dataset.site": "clinic", "model": "logreg"}
BY_DATE = {"protocol": "by_date", "dataset.date": "seen", "model": "logreg"}


@pytest.fixture(scope="module")
def clinics(make_table):
    def make(n=300, **options):
        table = make_table(n, **options).drop(columns=["ward", "x1"])
        return table.assign(clinic=np.resize(["Porto", "$<b>|", "Brno", "Cork"], n))

    return make


def planned(table, settings, groups=None):
    method = compose_jobs({"dataset": "file"} | settings)[0].method
    return make_plan(method, from_frame(table, "outcome", groups, method.dataset)).studies


def test_each_site_has_scikit_learns_auc(clinics, evaluate):
    table = clinics()
    result = evaluate(table, **BY_SITE | {"model": LogisticRegression()})
    X, y = table.filter(like="x"), table["outcome"] == "ill"
    stock = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(
        stock, X, y, groups=table["clinic"], cv=LeaveOneGroupOut(), scoring="roc_auc"
    )
    (sites,) = result.breakdowns
    assert [level.name for level in sites.levels] == sorted(set(table["clinic"]))
    assert [level.estimates["roc_auc"].value for level in sites.levels] == pytest.approx(expected)
    assert result.estimate.value == pytest.approx(expected.mean())
    assert "clinic" not in result.data.features and result.data.n_patients is None


def test_no_site_is_on_both_sides_of_any_split(clinics):
    table = clinics()
    sites = table["clinic"].to_numpy()
    for study in planned(table, BY_SITE):
        for split in study.tuning:
            assert not set(sites[split.train]) & set(sites[split.test])
            assert not set(sites[study.tests[0].test]) & {*sites[split.train], *sites[split.test]}


def test_what_only_a_site_explains_is_no_skill(clinics, evaluate):
    table, rng = clinics(600, signal=0), np.random.default_rng(0)
    level = pd.factorize(table["clinic"])[0]
    table["outcome"] = rng.random(600) < np.array([0.1, 0.3, 0.6, 0.9])[level]
    table["x0"] += 2 * level
    mixed = evaluate(table, **BY_SITE | {"protocol": "nested"})
    assert mixed.estimate.low > 0.7 > evaluate(table, **BY_SITE).estimate.high
    assert mixed.breakdowns[0].kind == "subgroup"


@pytest.mark.parametrize(("n_sites", "model"), [(3, "auto"), (4, "svm")])
def test_a_site_with_one_class_is_reported(folder, clinics, call, stored_runs, n_sites, model):
    table = clinics().query("clinic != 'Brno' or @n_sites == 4")
    table = table.assign(outcome=table["outcome"].mask(table["clinic"] == "Cork", "well"))
    table.to_csv("sites.csv", index=False)
    job = ["dataset.path=sites.csv", "dataset.target=outcome", "dataset.positive=ill", "n_trials=8"]
    job += ["cv.inner=2", "cv.inner_repeats=1"]
    printed = call(*job, "dataset.site=clinic", "protocol=by_site", f"model={model}", "n_jobs=1")
    assert "0/75" in printed and ("a new site" in printed)
    (cohort,) = json.loads(call("compare", "--json"))["cohorts"]
    (sites,) = cohort["jobs"][0]["breakdowns"]
    cork = next(level for level in sites["levels"] if level["name"] == "Cork")
    assert set(cork["estimates"]) == {"specificity", "observed_expected"}
    assert cork["estimates"]["observed_expected"]["value"] == 0
    metrics = stored_runs()["job"][0].data.metrics
    assert metrics["sites_pooled/roc_auc"] == sites["pooled"]["roc_auc"]["mean"]["value"]
    assert call("report", "--learning-curve") == "Wrote report.html, on 1 job.\n"
    page = Path("report.html").read_text()
    assert "1 site lacked a class" in page and "$&lt;b&gt;|" in page and "<b>|" not in page
    assert ("site-wise" in page) == (n_sites == 4)
    call("register", "sites")


def test_the_four_heart_sites_are_one_dataset(shared_data):
    small = {"model": "logreg", "n_trials": 3, "n_jobs": 1, "tracking.enabled": False}
    (sites,) = nestling.evaluate(dataset="heart", protocol="by_site", **small).breakdowns
    assert [each.class_counts for each in sites.levels] == [
        [188, 106],
        [164, 139],
        [51, 149],
        [8, 115],
    ]


def test_clinics_given_as_patients_are_pointed_out(clinics, evaluate):
    advice = "dataset.site=clinic protocol=by_site"
    checks = evaluate(clinics(), "clinic", model="logreg", **{"cv.inner": 2}).checks
    assert any(advice in check.message for check in checks)
    with pytest.raises(NestlingError, match=advice):
        evaluate(clinics(), "clinic")


@given(st.integers(0, 50), st.sampled_from([6, 3000]))
def test_training_is_always_earlier_and_no_patient_crosses(make_table, seed, n_dates):
    rng, patients = np.random.default_rng(seed), np.arange(240) // 2
    dates = (
        2000
        + rng.integers(n_dates, size=120)[patients]
        + rng.integers(2, size=240) * (n_dates // 6)
    )
    studies = planned(make_table(240).assign(seen=dates), BY_DATE, patients)
    for study in studies:
        for split in [*study.tuning, *(each for each in study.tests if len(each.test))]:
            assert dates[split.train].max() < dates[split.test].min()
            assert not set(patients[split.train]) & set(patients[split.test])
        assert all({*s.train, *s.test} <= set(study.tests[0].train) for s in study.tuning)
    tested = np.concatenate([study.tests[0].test for study in studies])
    assert len(set(tested)) == len(tested) > 0


def test_a_drift_shows_in_the_later_periods(folder, make_table, evaluate):
    table = make_table(600, signal=2).drop(columns=["ward", "x1"])
    table["seen"] = pd.date_range("2015-01-01", periods=600).strftime("%d/%m/%Y")
    table.loc[480:, "x0"] *= -1
    result = evaluate(table.sample(frac=1, random_state=0), **BY_DATE | {"cv.repeats": 3})
    (periods,) = result.breakdowns
    assert periods.levels[-1].name == "2016-04-25 to 2016-08-22"
    areas = [level.estimates["roc_auc"].value for level in periods.levels]
    assert min(areas[:2]) > 0.8 and areas[2] < 0.2
    last = result.predictions.take(result.predictions.fold == 2)
    assert areas[2] == pytest.approx(roc_auc_score(last.label, last.probabilities[:, 1]))
    with pytest.warns(match="given from Python"):
        nestling.write_report(result, "report.html")
    assert "forward validation in time" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protocol": "by_site"}, "needs dataset.site"),
        ({"protocol": "by_date"}, "needs dataset.date"),
        (BY_SITE | {"permutations": 9}, "Set permutations=0"),
        (BY_SITE | {"cv.repeats": 2}, "would have no effect"),
        (BY_SITE | {"dataset.group": "clinic"}, "take it out of dataset.group"),
        (BY_SITE | {"dataset.group": "number"}, "lie at several sites"),
        (BY_SITE | {"dataset.folds": "seen"}, "draws its own splits"),
        (BY_SITE | {"dataset.filter": "clinic == Cork"}, "from 2 to 200"),
        (BY_DATE, "cannot cut 'seen' into three spans"),
        (BY_DATE | {"cv.repeats": 5}, "80% at most"),
        ({"dataset.date_order": "dmy"}, "needs dataset.date"),
    ],
)
def test_it_is_refused(clinics, evaluate, settings, message):
    table = clinics().assign(seen=2020 + np.arange(300) % 2, number=np.arange(300) // 4)
    with pytest.raises(NestlingError, match=message):
        evaluate(table, **{"dataset.group": "none"} | settings)


def test_a_subgroups_auc_compares_patients_of_one_site(clinics, evaluate):
    table = clinics().assign(sex=np.resize(["f", "f", "m"], 300))
    result = evaluate(table, **BY_SITE, **{"dataset.subgroups": ["sex"]})
    tested = result.predictions.to_frame(result.data.classes)
    tested = tested[table["sex"].to_numpy()[tested["row"]] == "f"].assign(
        ill=lambda t: t.label == "ill"
    )
    sites = [each for _, each in tested.groupby("fold")]
    areas = [roc_auc_score(each.ill, each.probability_ill) for each in sites]
    pairs = [each.ill.sum() * (~each.ill).sum() for each in sites]
    found = result.breakdowns[1].levels[0].estimates["roc_auc"]
    assert found.value == pytest.approx(np.average(areas, weights=pairs))
    assert 0.05 < found.high - found.low < 0.3


def test_a_patient_at_two_sites_cannot_get_one_decision(clinics, evaluate):
    table = clinics().sort_values(["clinic", "outcome"], ignore_index=True)
    patients = np.arange(300)
    patients[table.index[table.outcome == "ill"][[0, -1]]] = 999
    with pytest.raises(NestlingError, match="one site for each patient"):
        evaluate(table, patients, **BY_SITE, unit="patient")


def test_a_model_that_found_no_signal_is_named_and_has_no_slope(clinics, evaluate):
    result = evaluate(clinics(), **BY_SITE | {"model": DummyClassifier()})
    assert (
        "4 of the 4 outer models"
        in {each.name: each.message for each in result.checks}["flat-risks"]
    )
    assert "calibration_slope" not in result.breakdowns[0].pooled
