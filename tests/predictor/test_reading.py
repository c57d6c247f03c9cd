"""New rows are read as the training rows were."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import nestling
from nestling.data.formats.read import read_table
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.predictor import saved

SMALL = {
    "model": "logreg",
    "space": "none",
    "n_jobs": 1,
    "cv.repeats": 1,
    "tracking.enabled": False,
}


@pytest.mark.parametrize(
    "classes", [(0, 1), (False, True), (0.0, 1.0), ("0", "1"), ("7", "007"), (-1, 1), ("no", "yes")]
)
def test_predicted_has_the_type_of_y(patients, fit, classes):
    table = patients(120)
    y = table.outcome.map(dict(enumerate(classes)))
    for labels in (y, y.astype("category")):
        predicted = fit(table.assign(outcome=labels)).predict(table).predicted
        assert predicted.dtype == y.dtype and (predicted == y).mean() > 0.6


def test_other_ways_to_write_a_value_give_the_same_answer(trained, patients):
    table = patients(30)
    for written in (
        table.assign(smoker=table.smoker == 1),
        table.assign(smoker=table.smoker.map({1: "Yes", 0: "no"})),
        table.astype({"creatinine": "float32", "age": "Int64", "ward": "category"}),
        table.astype(str).rename(columns=str.upper).replace("Male", " MALE"),
        table.assign(creatinine=table.creatinine.astype(str).str.replace(".", ",")),
    ):
        pd.testing.assert_frame_equal(trained.predict(written), trained.predict(table), rtol=0)


def test_all_unreadable_columns_are_named_at_once(trained, patients):
    table = patients(5).astype(object)
    table.loc[1, "age"], table.loc[3, "crp"] = "old", "<5"
    with pytest.raises(NestlingError, match=r"'age'.*'old' in row 2.*'crp'.*'<5' in row 4"):
        trained.predict(table)


def test_a_none_that_pandas_has_lost_is_pointed_out(trained, patients):
    with pytest.warns(UserWarning, match="keep_default_na=False"):
        trained.predict(patients(30).replace("None", None))


def test_codes_are_matched_by_their_spelling(patients, fit):
    table = patients(200)
    table["icd"] = np.where(table.outcome, "0389", "389")
    table.loc[::3, "icd"] = "250.1"
    result = fit(table, dataset={"categorical": ["icd"]})
    new = table.loc[[0] * 4].assign(icd=["0389", "389", "250.1", "250.10"]).reset_index(drop=True)
    answer = result.predict(new)
    assert answer.probability_1[0] > answer.probability_1[2] > answer.probability_1[1]
    assert list(answer.note != "") == [False, False, False, True]
    with pytest.raises(NestlingError, match="came as numbers"):
        result.predict(new.astype({"icd": float}))


@pytest.mark.parametrize("trained_on_labels", [True, False])
def test_labels_and_their_codes_give_the_same_answer(patients, tmp_path, trained_on_labels):
    table = patients(150)[["creatinine", "sex", "smoker", "pain", "outcome"]]
    table = table.assign(sex=(table.sex == "Male") + 1, smoker=table.smoker + 1)
    labels = {
        "sex": {1: "f", 2: "m"},
        "smoker": {1: "no", 2: "yes"},
        "pain": {1: "none", 4: "worst"},
    }
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels)
    table.astype(float).to_csv(tmp_path / "a.csv", index=False)
    path = tmp_path / ("a.sav" if trained_on_labels else "a.csv")
    source = {"dataset.path": path, "dataset.target": "outcome", "dataset.categorical": ["sex"]}
    model = nestling.evaluate(**source, **SMALL).model
    from_labels, from_codes = (
        model.read(read_table(tmp_path / name, DatasetSpec())) for name in ("a.sav", "a.csv")
    )
    np.testing.assert_array_equal(from_labels.X, from_codes.X)
    assert not from_labels.notes.any()
    if trained_on_labels:
        assert model.predict(table.replace(labels)).equals(model.predict(table))
        with pytest.raises(NestlingError, match="'smoker' holds"):
            model.predict(table.assign(smoker=table.smoker - 1))


def test_the_saved_code_runs_without_nestling(trained, patients, tmp_path):
    saved.save(trained.model, tmp_path / "model.pkl")
    package = saved.copy_code(tmp_path)
    patients(9).to_pickle(tmp_path / "new.pkl")
    script = f"""
import pathlib, sys, pandas
sys.modules["nestling"] = None
from {package.name}.predictor.saved import load
load(pathlib.Path("model.pkl")).predict(pandas.read_pickle("new.pkl")).to_pickle("answer.pkl")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert pd.read_pickle(tmp_path / "answer.pkl").equals(trained.predict(patients(9)))
