import doctest
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import nestling
from nestling.errors import FailedJobsError, NestlingError
from nestling.results import JobResult

SMALL = {"n_trials": 2, "cv": {"outer": 2, "repeats": 1, "inner": 2}, "n_jobs": 1}
UNTRACKED = SMALL | {"tracking": {"enabled": False}}


@pytest.mark.parametrize("name", [*nestling.__all__, "JobResult"])
def test_each_public_name_is_documented_with_an_example_that_runs(folder, name):
    assert name in (Path(__file__).parents[2] / "docs/python.md").read_text()
    text = (JobResult if name == "JobResult" else getattr(nestling, name)).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"nestling": nestling}, name, None, 0)
    assert example.examples and doctest.DocTestRunner().run(example).failed == 0


def test_lists_sweep_but_not_those_that_are_one_value(make_table):
    results = nestling.run(
        make_table(),
        "outcome",
        dataset={"drop": ["x2", "x3"]},
        model=["svm", SVC()],
        space={"model": {"C": {"choices": [1, 2]}}},
        seed=range(2),
        **UNTRACKED,
    )
    assert [(each.method.model.name, each.method.seed) for each in results] == [
        ("svm", 0), ("svm", 1), ("SVC", 0), ("SVC", 1),
    ]  # fmt: skip
    assert results.to_frame()["roc_auc"].tolist() == [each.estimate.value for each in results]
    with pytest.raises(NestlingError, match="tracked"):
        nestling.register(results, "risk")


def test_a_failed_job_does_not_lose_the_others(make_table):
    with pytest.raises(FailedJobsError, match="'C' parameter") as failure:
        nestling.run(make_table(), "outcome", model={"C": [-1, 1]}, **UNTRACKED)
    assert [each.method.model.params["C"] for each in failure.value.results] == [1]


def test_python_and_the_command_agree(folder, make_table, call):
    table = make_table()
    results = nestling.run(
        table, "outcome", model=["logreg", "knn"], tracking={"uri": "s"}, **SMALL
    )
    call("compare", "--csv", "out.csv", "--uri", "s")
    pd.testing.assert_series_equal(
        pd.read_csv("out.csv")["p_value"],
        nestling.compare([*results, *results]).to_frame()["p_value"],
    )
    registered = nestling.register(results, "risk")
    assert registered.description in call("register", "other", "--uri", "s")
    best = max(results, key=lambda each: each.estimate.value)
    assert nestling.load_model("risk@champion", "s").predict(table).equals(best.predict(table))


@pytest.mark.parametrize("classes", [("well", "ill"), (2, 0, 1)])
def test_probabilities_come_in_scikit_learns_order(make_table, evaluate, classes):
    table = make_table(150, events=0.5, signal=3, classes=classes)
    result = evaluate(table, model="logreg")
    chances = result.predict_proba(table)
    assert list(result.classes_) == sorted(classes)
    scores = chances if len(classes) > 2 else chances[:, 1]
    assert roc_auc_score(table["outcome"], scores, multi_class="ovr") > 0.9
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_a_notebook_shows_tables_in_which_names_stay_text(make_table):
    table = make_table(classes=("well", "<script>"))
    results = nestling.run(table, "outcome", label="<script>", model=["svm", "knn"], **UNTRACKED)
    for shown in (results, results[0], nestling.compare(results)):
        html = shown._repr_html_()
        assert "<table" in html and "&lt;script&gt;" in html and "<script>" not in html


HOST = """
import gc, logging, os, sys, warnings
import mlflow, optuna, sklearn
mlflow.set_experiment("mine")
def state():
    levels = [logging.getLogger(name).level for name in ("", "mlflow", "optuna")]
    variables = {k: v for k, v in os.environ.items() if "MLFLOW" in k}
    return variables, levels, gc.get_threshold(), sklearn.get_config()
before = state()
import nestling, nestling.tracking.store
assert state() == before
result = nestling.evaluate(model="logreg", n_trials=2, n_jobs=1, cv={"repeats": 1})
nestling.TunedClassifier(n_trials=2).fit([[0], [1], [2], [3]], [0, 1, 0, 1])
assert state() == before
assert mlflow.search_runs()["run_id"].tolist() == [result.run_id]
nestling.register(result, "risk")
assert nestling.load_model("risk").version == 1
"""


def test_the_host_program_keeps_its_settings_and_its_experiment(folder):
    variables = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW")}
    variables["MLFLOW_DISABLE_TELEMETRY"] = "true"
    done = subprocess.run(
        [sys.executable, "-c", HOST], env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
