import mlflow.pyfunc
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import nestling
from nestling.external.recalibration import fit_update

COHORT = ["dataset.path=there.csv", "dataset.target=outcome"]


@given(st.integers(0, 1000), st.booleans())
def test_the_update_is_statsmodels(seed, has_slope):
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 1.5, 300)
    y = (rng.random(300) < special.expit(0.8 + 0.6 * odds)).astype(int)
    X, offset = (sm.add_constant(odds), None) if has_slope else (np.ones(300), odds)
    expected = [*sm.GLM(y, X, sm.families.Binomial(), offset).fit().params, 1][:2]
    update = fit_update(odds[:, None], y, has_slope)
    assert [*update.intercepts, update.slope] == pytest.approx(expected, abs=1e-5)


@pytest.fixture
def parent(folder, make_table, evaluate):
    def register(table=None, **settings):
        table = make_table() if table is None else table
        result = evaluate(
            table, model="logreg", n_trials=2, **{"tracking.enabled": True} | settings
        )
        return nestling.register(result, "risk")

    return register


def test_a_new_version_is_right_everywhere_and_the_alias_stays(parent, make_table, call):
    old = parent(**{"threshold.rule": "sensitivity", "threshold.value": 0.9})
    there = make_table(200, events=0.6, seed=1).assign(x3=np.nan)
    there.assign(x0=there.x0 * 10).to_csv("there.csv", index=False)
    printed = call("recalibrate", "risk@champion", *COHORT, "dataset.units=[x0/10]")
    assert (
        "risk/1 was recalibrated on there" in printed
        and "patients with no x3" in printed
        and "multiplied" in printed
    )
    assert nestling.load_model("risk@champion").version == 1

    # The new version reads that cohort's files: in its units, and with its empty column.
    call("predict", "risk/2", "there.csv", "--explain")
    answer, y = pd.read_csv("predictions.csv"), there["outcome"] == "ill"
    before = special.logit(old.predict(there, extrapolate=True)["probability_ill"])
    expected = sm.Logit(y, sm.add_constant(before)).fit(disp=0).predict()
    np.testing.assert_allclose(answer["probability_ill"], expected, atol=1e-5)
    assert (answer["predicted"][y] == "ill").mean() == pytest.approx(0.9)
    assert answer.columns[-1] == "note" and answer["feature_1"].notna().all()
    mlflow.set_registry_uri(old.result.store)
    try:
        served = mlflow.pyfunc.load_model("models:/risk/2").predict(pd.read_csv("there.csv"))
    finally:
        mlflow.set_registry_uri(None)
    np.testing.assert_allclose(served["probability_ill"], expected, atol=1e-5)

    again = call("validate", "risk/2", *COHORT)
    assert "OPTIMISTIC" in again and "cross-validated on there" in again
    assert "OPTIMISTIC" in call("validate", "risk/2", *COHORT, "dataset.filter=ward == north")
    assert "OPTIMISTIC" not in call("validate", "risk/1", *COHORT, "dataset.units=[x0/10]")
    call("export", "risk/2")
    terms = pd.read_csv("export/equation.csv").set_index("term")["coefficient"]
    pair = pd.read_csv("there.csv").loc[[0, 0]].assign(x0=[0, 1])
    odds = special.logit(nestling.load_model("risk/2").predict(pair)["probability_ill"])
    assert terms["x0"] == pytest.approx(np.diff(odds).item())
    assert call("compare").count("logreg") == call("compare", "--dataset", "data").count("logreg")


def test_few_events_get_an_intercept_alone_and_an_alias_moves_if_asked(parent, make_table, call):
    classes = {"classes": ("a", "b", "c")}
    parent(make_table(events=0.6, **classes))
    there = make_table(120, events=0.3, seed=1, **classes)
    there.to_csv("there.csv", index=False)
    assert "too few patients for a new slope" in call(
        "recalibrate", "risk", *COHORT, "--alias", "champion"
    )
    new = nestling.load_model("risk")
    assert new.version == 2 and "risk/1" in new.description
    counts = there["outcome"].value_counts().sort_index()
    np.testing.assert_allclose(new.predict_proba(there).sum(axis=0), counts, atol=1e-3)


def test_what_recalibration_cannot_mend_is_refused(folder, make_table, call):
    make_table().to_csv("train.csv", index=False)
    call(
        "dataset.path=train.csv",
        "dataset.target=outcome",
        "model=logreg",
        "n_trials=2",
        "cv.repeats=1",
        "n_jobs=1",
    )
    call("register", "risk")
    cohorts = {
        "never saw": make_table(),
        "needs 10 of each class": make_table(events=0.1, seed=1),
        "do not rise": make_table(200, events=0.5, signal=-1, seed=1),
    }
    for message, table in cohorts.items():
        table.to_csv("there.csv", index=False)
        assert message in call("recalibrate", "risk", *COHORT, code=2)
    assert "no version '2'" in call("export", "risk/2", code=2)


def test_a_new_version_reads_codes_as_its_cohort_labels_them(parent, make_table, call):
    def smokers(table):
        return table.assign(smoker=np.where(table.pop("x0") > 0.3, "yes", "no"))

    parent(smokers(make_table()))
    there = smokers(make_table(200, events=0.5, seed=1))
    coded = there.assign(smoker=there["smoker"].map({"yes": 1, "no": 2}))
    pyreadstat.write_sav(coded, "there.sav", variable_value_labels={"smoker": {1: "yes", 2: "no"}})
    call("recalibrate", "risk", "dataset.path=there.sav", "dataset.target=outcome")
    new = nestling.load_model("risk/2")
    assert new.predict(coded).equals(new.predict(there))
