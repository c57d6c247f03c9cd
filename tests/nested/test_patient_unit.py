import warnings
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nestling
from nestling.errors import NestlingError


@pytest.fixture(scope="module")
def visits(make_table):
    def make(seed=0, **options):
        rng, table = np.random.default_rng(seed), make_table(100, seed=seed, **options)
        table = table.assign(patient=[f"P{n:03}" for n in range(100)]).drop(columns=["ward", "x1"])
        table = table.loc[table.index.repeat(rng.integers(1, 6, 100))]
        table[["x0", "x2", "x3"]] += rng.normal(size=(len(table), 3))
        return table.sample(frac=1, random_state=0).reset_index(drop=True)

    return make


def test_the_estimate_is_that_of_each_patients_mean_score(visits, evaluate):
    table = visits()
    result = evaluate(table, "patient", model=LogisticRegression(), unit="patient")
    tested, X, y, areas = result.predictions, table.filter(like="x"), table["outcome"] == "ill", []
    for fold in range(3):
        is_test = table["patient"].isin(table["patient"][tested.row[tested.fold == fold]])
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[~is_test], y[~is_test])
        scores = pd.DataFrame({"y": y[is_test], "score": model.decision_function(X[is_test])})
        areas.append(roc_auc_score(*scores.groupby(table["patient"]).mean().T.to_numpy()))
    assert result.estimate.value == pytest.approx(np.mean(areas))
    assert np.sum(result.matrix) == np.sum(result.final.matrix) == 100
    assert result.variance_factor == 2
    assert result.estimates["observed_expected"].value == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "auto"},
        {"model": "knn", "resample": "smote", "protocol": "holdout"},
        {"model": "logreg", "permutations": 2, "select": "kbest", "dataset.scores": ["x0"]},
    ],
    ids=lambda settings: settings["model"],
)
@pytest.mark.parametrize("classes", [("well", "ill"), ("a", "b", "c")])
def test_a_patient_gets_one_decision(visits, evaluate, settings, classes):
    result = evaluate(visits(events=0.5, classes=classes), "patient", unit="patient", **settings)
    new = visits(1, events=0.5, classes=classes)
    answer = result.predict(new).drop(columns="note")
    assert (answer.groupby(new["patient"]).nunique() == 1).all(axis=None)
    alone = result.predict(new[new["patient"] == "P007"], extrapolate=True).drop(columns="note")
    pd.testing.assert_frame_equal(alone, answer.loc[alone.index])


def test_it_goes_from_the_table_to_the_ward(folder, visits, call):
    table, new = (visits(seed) for seed in (0, 1))
    for name, each in (("cohort", table), ("new", new)):
        each.assign(patient=each["patient"] + "-" + each.index.astype(str)).to_csv(
            f"{name}.csv", index=False
        )
    job = ["dataset.path=cohort.csv", "dataset.target=outcome", "dataset.group=patient"]
    job += ["dataset.group_pattern=P[0-9]+", "model=logreg", "n_trials=3", "cv.repeats=2"]
    job += ["cv.inner=2", "cv.inner_repeats=1"]
    call("-m", *job, "unit=row,patient", "dataset.subgroups=[x2]", "n_jobs=1")
    assert "100 patients: 5 folds" in call("compare")
    assert call("report", "--learning-curve") == "Wrote report.html, on 2 jobs.\n"
    assert "with one decision for each patient" in Path("report.html").read_text()
    refusal = call("register", "whole", code=2)
    call("register", "whole", "--run", refusal.split("unit=patient")[1].split("--run ")[1][:7])
    assert "for 100 patients in all" in call("predict", "whole", "new.csv")
    written, rows = pd.read_csv("predictions.csv"), pd.read_csv("new.csv")
    assert (written.groupby(new["patient"])["probability_ill"].nunique() == 1).all()
    model = nestling.load_model("whole")
    (saved,) = Path("mlruns/artifacts").glob(f"*/{model.result.run_id}/artifacts/model")
    with warnings.catch_warnings(action="ignore"):
        served = mlflow.pyfunc.load_model(str(saved)).predict(rows)
    assert served["probability_ill"].tolist() == pytest.approx(list(written["probability_ill"]))
    by_patient = written.assign(y=new["outcome"] == "ill").groupby(new["patient"]).first()
    area = roc_auc_score(by_patient["y"], by_patient["probability_ill"])
    assert f"{area:.3f} (" in call("validate", "whole", "dataset.path=new.csv")
    with pytest.raises(NestlingError, match="lacks 1 column that the model needs: patient"):
        model.predict(rows.drop(columns="patient"))
    with pytest.raises(NestlingError, match="'patient' is empty in row 1"):
        model.predict(rows.assign(patient=rows["patient"].mask(rows.index == 0)))


def test_it_needs_patients_with_one_outcome_each(make_table, evaluate):
    with pytest.raises(NestlingError, match=r"needs dataset\.group"):
        evaluate(make_table(), unit="patient")
    with pytest.raises(NestlingError, match="changes between the rows of"):
        evaluate(make_table(), np.arange(90) // 2, unit="patient")
