"""MLflow's own panels: the description, the dataset and the logged model."""

import getpass
import json
import re
from pathlib import Path
from urllib.parse import parse_qsl

import mlflow.pyfunc
import pytest

from nestling.errors import NestlingError
from nestling.tracking import descriptions, runs, views
from nestling.tracking.location import Location
from nestling.tracking.store import Store

TRACKED = {"tracking.enabled": True, "dataset.name": "ward"}


def opened():
    return Store(Location.parse(None)).client


def linked_runs(client, job, text):
    """What MLflow lists behind a link in the job's description, and the columns of its view."""
    note = client.get_run(job).data.tags[runs.NOTE]
    number, query = re.search(rf"\[{text}\]\(#/experiments/(\d+)/runs\?(.*?)\)", note).groups()
    query = dict(parse_qsl(query))
    saved = client.get_experiment(number).tags[views.PREFIX + query["viewStateShareKey"]]
    view = json.loads(saved) | query
    order = f"{view['orderByKey']} {'ASC' if view['orderByAsc'] in (True, 'true') else 'DESC'}"
    found = client.search_runs([number], view["searchFilter"], order_by=[order])
    return found, view["selectedColumns"]


def test_a_job_has_its_user_dataset_and_model(folder, make_table, evaluate, monkeypatch):
    monkeypatch.setattr("sys.argv", ["scripts/study.py", "patient 7"])
    result = evaluate(make_table(), metric="brier", **TRACKED | {"tracking.experiment": "Default"})
    client = opened()
    job = client.get_run(result.run_id)
    assert job.info.user_id == getpass.getuser()
    assert job.data.tags["mlflow.source.name"] == "study.py"
    assert next(iter(job.data.metrics)) == "brier"
    view = json.loads(client.get_experiment("0").tags[views.PREFIX + views.JOB_LIST])
    assert view["selectedColumns"][0] == "metrics.`brier`"

    (dataset,) = (each.dataset for each in job.inputs.dataset_inputs)
    assert (dataset.name, dataset.digest) == ("ward", result.data.digest[:12])
    columns = json.loads(dataset.schema)["mlflow_colspec"]
    assert [(each["name"], each["type"]) for each in columns[-3:]] == [
        ("x3", "double"),
        ("ward", "string"),
        ("outcome", "string"),
    ]

    (output,) = job.outputs.model_outputs
    model = client.get_logged_model(output.model_id)
    assert (model.name, model.status) == ("svm tpe ward", "READY")
    metrics = {each.key: each.value for each in model.metrics}
    assert (metrics["brier"], metrics["brier_low"], metrics["brier_high"]) == result.estimate
    answer = mlflow.pyfunc.load_model(model.artifact_location).predict(make_table())
    assert answer.equals(result.predict(make_table()))


def test_a_job_cut_short_at_its_last_write_gets_nothing_twice(
    folder, make_table, evaluate, monkeypatch, stored_runs
):
    def full_disk(*arguments):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(runs, "finished_job", full_disk)
        with pytest.raises(NestlingError, match="No space left"):
            evaluate(make_table(), **TRACKED)
    result, client = evaluate(make_table(), **TRACKED), opened()
    assert [len(each) for each in stored_runs().values()] == [1, 4, 24]
    job = client.get_run(result.run_id)
    (model,) = client.search_logged_models([job.info.experiment_id])
    assert [each.model_id for each in job.outputs.model_outputs] == [model.model_id]
    assert len(model.metrics) == 3 * len(result.estimates)
    assert len(job.inputs.dataset_inputs) == 1
    assert len(client.get_metric_history(result.run_id, "roc_auc")) == 1


@pytest.mark.parametrize("most_saved", [1000, 0])
def test_a_link_leads_to_one_studys_trials_best_first(
    folder, make_table, evaluate, monkeypatch, most_saved
):
    monkeypatch.setattr(views, "MOST_SAVED", most_saved)
    evaluate(make_table(), n_trials=2, **TRACKED)
    usual = {"cv.outer": 5, "cv.repeats": 3, "n_trials": 4, "pruner": "none"}
    result, client = evaluate(make_table(), metric="brier", **usual | TRACKED), opened()
    trials, columns = linked_runs(client, result.run_id, "fold 1")
    expected = result.trials.query("study == 'repeat 0 fold 1'")["value"]
    assert [trial.data.metrics["brier"] for trial in trials] == pytest.approx(sorted(expected))
    assert columns == ["metrics.`brier`", "params.`model.C`", "params.`model.gamma`"]
    assert len(linked_runs(client, result.run_id, "studies")[0]) == 16
    assert client.get_run(result.run_id).data.tags[runs.NOTE].count("[fold 4]") == 3


def test_an_optimistic_job_and_its_model_say_so(folder, make_table, evaluate):
    table = make_table()
    result, client = evaluate(table, protocol="tune_on_folds", **TRACKED), opened()
    job = client.get_run(result.run_id)
    assert job.info.run_name == "OPTIMISTIC svm tpe ward"
    note = job.data.tags[runs.NOTE]
    assert note.startswith("**OPTIMISTIC, not for publication: this job tuned on its test rows.")
    assert "never saw" not in note
    logged = client.get_logged_model(job.outputs.model_outputs[0].model_id)
    assert (logged.name, logged.tags[runs.OPTIMISTIC]) == (job.info.run_name, result.optimistic)

    warning = "OPTIMISTIC model: its job tuned on its test rows"
    with pytest.warns(UserWarning, match=warning):
        ours = result.predict(table)
    assert not ours["note"].str.contains("OPTIMISTIC").any()
    with pytest.warns(UserWarning, match=warning):
        model = mlflow.pyfunc.load_model(logged.artifact_location)
        theirs = model.predict(table)
    assert model.metadata.metadata["optimistic"] == result.optimistic
    assert theirs.pop("warning").str.startswith(warning).all()
    assert theirs.equals(ours)


def test_a_failed_job_describes_its_error(folder, make_table, evaluate, stored_runs):
    clash = {"model": "logreg", "model.solver": "liblinear", "model.l1_ratio": 0.5}
    with pytest.raises(NestlingError):
        evaluate(make_table(), **clash | TRACKED)
    (job,) = stored_runs()["job"]
    assert job.data.tags[runs.NOTE].startswith("**Failed:** All 6 trials failed.")
    assert "got solver=liblinear" in job.data.tags[runs.NOTE]
    assert not list(Path("mlruns").rglob("MLmodel"))


def test_a_description_fits_whatever_the_error_and_the_number_of_studies():
    links = {f"split {number}": "#" + "x" * 300 for number in range(1000)}
    note = descriptions.of_job("splits patients", "#", links, "<img> ![a](b) " * 1000)
    assert len(note) < runs.MAX_TAG
    assert "&#60;img&#62; !&#91;a&#93;(b)" in note
    assert note.endswith("x); and others.")
