import json
import re
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from nestling.errors import NestlingError
from nestling.tracking.location import Location
from nestling.tracking.store import Store

TRACKED = {"tracking.enabled": True}


def artifact(name):
    (path,) = Path("mlruns/artifacts").glob(f"*/*/artifacts/{name}")
    return path


def test_jobs_studies_and_trials(folder, make_table, evaluate, stored_runs):
    result = evaluate(make_table(), sampler="pso", resample="under", **TRACKED)
    (job,), studies, trials = stored_runs().values()
    assert (len(studies), len(trials)) == (4, 24)
    assert {run.info.status for run in [job, *studies, *trials]} == {"FINISHED"}
    assert {run.info.experiment_id for run in studies + trials} == {
        str(int(job.info.experiment_id) + 1)
    }
    assert {run.data.tags["mlflow.parentRunId"] for run in studies} == {job.info.run_id}
    assert {run.data.tags["mlflow.parentRunId"] for run in trials} == {
        s.info.run_id for s in studies
    }
    assert [job.data.params[key] for key in ("model", "sampler", "cv.outer")] == ["svm", "pso", "3"]
    assert (
        tuple(job.data.metrics[f"roc_auc{end}"] for end in ("", "_low", "_high")) == result.estimate
    )
    for trial in trials:
        metrics, logged = trial.data.metrics, json.loads(trial.data.tags["confusion_matrix"])
        params = trial.data.params
        assert set(params) == {"model.C", "model.gamma", "log10.model.C", "log10.model.gamma"}
        assert 10 ** float(params["log10.model.C"]) == pytest.approx(float(params["model.C"]), 1e-3)
        assert "e" not in params["model.gamma"]
        assert list(metrics)[:2] == ["roc_auc", "Tuned roc_auc"]
        assert set(metrics) == {*result.final.inner, "Tuned roc_auc", "tp", "fp", "fn", "tn"}
        assert logged["labels"] == ["well", "ill"]
        assert np.ravel(logged["matrix"]).tolist() == [
            metrics[key] for key in ("tn", "fp", "fn", "tp")
        ]
        assert all(a == b for a, b in json.loads(trial.data.tags["fitted_class_counts"]))
    assert all({"best_so_far", "population_mean"} <= set(study.data.metrics) for study in studies)

    table = pd.read_csv(artifact("predictions.csv")).groupby(["repeat", "fold"])
    aucs = [roc_auc_score(fold["label"] == "ill", fold["probability_ill"]) for _, fold in table]
    assert np.mean(aucs) == pytest.approx(job.data.metrics["roc_auc"])
    assert all(
        artifact(name).stat().st_size for name in ("roc.png", "confusion_matrix.png", "config.yaml")
    )


def test_a_trial_says_where_it_lies_and_how_to_read_its_matrix(
    folder, make_table, evaluate, stored_runs
):
    evaluate(make_table(), **{"cv.inner_repeats": 3, "dataset.name": "ward"} | TRACKED)
    _, studies, trials = stored_runs().values()
    by_id = {study.info.run_id: study.info.run_name for study in studies}
    assert "repeat 0 fold 2 · svm tpe ward" in by_id.values()
    assert len({trial.info.run_id[:8] for trial in trials}) == 24
    assert any(not trial.data.metrics["tp"].is_integer() for trial in trials)
    for trial in trials:
        tags, study = trial.data.tags, by_id[trial.data.tags["mlflow.parentRunId"]]
        assert re.fullmatch(rf"trial [0-5] · {study}", trial.info.run_name)
        assert study.startswith(tags["nestling.study"])
        logged = json.loads(tags["confusion_matrix"])
        assert (logged["rows"], logged["columns"]) == ("true class", "predicted class")
        assert logged["matrix"][1] == [round(trial.data.metrics[key], 2) for key in ("fn", "tp")]


def test_a_jobs_name_starts_with_what_sets_it_apart(folder, make_table, evaluate, stored_runs):
    table, small = make_table(), {"dataset.name": "o'ward", "n_trials": 1} | TRACKED
    for change in ({}, {"seed": 1}, {"seed": 1, "metric": "brier"}, {"model": "logreg"}):
        evaluate(table, **small | change)
    digest = evaluate(make_table(seed=1), **small).data.digest
    assert [job.info.run_name for job in stored_runs()["job"]] == [
        f"data={digest[:7]} svm tpe o'ward",
        "logreg tpe o'ward",
        "metric=brier svm tpe o'ward",
        "seed=1 svm tpe o'ward",
        "svm tpe o'ward",
    ]


def test_awkward_names_and_500_features_log_whole(folder, make_table, evaluate, stored_runs):
    table = make_table(events=0.6, n_features=1000, classes=("<=50K", ">50K", "=1+1"))
    table = table.rename(columns={"x0": "Na+, serum (mmol/L)", "x1": "age>=65"})
    settings = {
        "model": "logreg",
        "select": "wrapper",
        "sampler": "random",
        "n_trials": 2,
    } | TRACKED
    result = evaluate(table, **settings)
    (job,), _, trials = stored_runs().values()
    assert {len(trial.data.params["select.mask"]) for trial in trials} == {1001}
    assert {f"class_{index}/roc_auc" for index in range(3)} <= set(job.data.metrics)
    assert set(json.loads(job.data.tags["confusion_matrix"])["labels"]) == set(table["outcome"])
    assert ",=1+1" not in artifact("predictions.csv").read_text()

    stored = evaluate(table, **settings)
    assert stored.model_dump() == result.model_dump()
    assert len(stored.final.features) > 400
    assert (stored.predictions.label == result.predictions.label).all()
    assert (stored.predictions.probabilities == result.predictions.probabilities).all()
    assert stored.predict(table).equals(result.predict(table))


def test_no_patient_id_or_feature_value_is_logged(folder, make_table, evaluate):
    table = make_table().assign(x2=lambda table: 987654.25 + np.arange(len(table)) % 7)
    evaluate(table, [f"MRN-{row // 2}" for row in range(90)], **TRACKED)
    files = [file for file in Path("mlruns").rglob("*") if file.is_file() and file.suffix != ".pkl"]
    assert len(files) > 10
    for file in files:
        assert not any(secret in file.read_bytes() for secret in (b"MRN-", b"987654.25", b"north"))


def test_a_changed_table_or_space_is_a_new_job_and_force_runs_again(folder, make_table, evaluate):
    table = make_table()
    edited = table.assign(x0=table["x0"].mask(table.index == 3, 0.5))
    first = evaluate(table, **TRACKED).run_id
    assert evaluate(table, n_jobs=2, **TRACKED).run_id == first
    changes = [(edited, {}), (table, {"space.model.C.high": 9.0}), (table, {"force": True})]
    assert len({first, *(evaluate(X, **change, **TRACKED).run_id for X, change in changes)}) == 4


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_keeps_its_models(
    folder, make_table, evaluate, call, move, monkeypatch
):
    table = make_table()
    result = evaluate(table, **TRACKED)
    call("register", "mine")
    moved = folder.with_name("a?b %20 ü")
    move(folder, moved)
    monkeypatch.chdir(moved)
    store = Store(Location.parse(None))
    shutil.rmtree(folder, ignore_errors=True)
    assert "roc.png" in [each.path for each in store.client.list_artifacts(result.run_id)]
    table.to_csv("new.csv", index=False)
    call("predict", "mine", "new.csv")
    written = pd.read_csv("predictions.csv", keep_default_na=False).drop(columns="source_row")
    assert written.equals(result.predict(table))
    assert store.client.get_model_version_download_uri("mine", "1").startswith(moved.as_uri())
    assert evaluate(table, **TRACKED).run_id == result.run_id
    evaluate(table, seed=1, **TRACKED)
    assert not folder.exists()


def test_prune_frees_the_trials_and_keeps_the_rest(folder, make_table, evaluate, call, stored_runs):
    result = evaluate(make_table(), n_trials=100, sampler="random", **TRACKED)
    assert "Removed 0 trial runs" in call("prune")
    before = Path("mlruns/mlflow.db").stat().st_size
    assert "Removed 400 trial runs" in call("prune", "--older-than", 0)
    assert [len(each) for each in stored_runs().values()] == [1, 4, 0]
    assert Path("mlruns/mlflow.db").stat().st_size < before / 2
    assert evaluate(make_table(), n_trials=100, sampler="random", **TRACKED).run_id == result.run_id


def test_a_store_from_a_newer_release_is_refused(folder, make_table, evaluate):
    evaluate(make_table(), **TRACKED)
    with sqlite3.connect("mlruns/mlflow.db") as connection:
        connection.execute("UPDATE experiment_tags SET value = '99' WHERE key = 'nestling.format'")
    with pytest.raises(NestlingError, match="A newer Nestling"):
        evaluate(make_table(), **TRACKED)
