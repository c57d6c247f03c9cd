"""Stores written by each release must open in every later one."""

import json
import shutil
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
from mlflow import MlflowClient

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_a_stored_project_opens_whole(archive, folder, call, stored_runs):
    """Each holds two jobs on a simulated table, a model, and what that release made of them."""
    shutil.unpack_archive(archive, folder, filter="data")
    (then,) = json.loads(Path("compare.json").read_text())["cohorts"]
    (now,) = json.loads(call("compare", "--json"))["cohorts"]
    assert [job["metrics"] for job in now["jobs"]] == [job["metrics"] for job in then["jobs"]]
    assert [len(each) for each in stored_runs().values()] == [2, 6, 12]

    call("predict", "risk@champion", "cohort.csv", "-o", "again.csv")
    then = pd.read_csv("predictions.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv")[then.columns], then)
    assert call("report").startswith("Wrote report.html, on 2 jobs")
    assert "is the training table" in call("validate", "risk", "dataset.path=cohort.csv")
    assert "version 2" in call("register", "risk")


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_a_stored_model_is_guarded_and_still_loads_by_its_own_code(archive, folder, call):
    shutil.unpack_archive(archive, folder, filter="data")
    table = pd.read_csv("cohort.csv")
    table.assign(marker=table["marker"] * 88.4).to_csv("units.csv", index=False)
    assert "'marker' runs from" in call("predict", "risk", "units.csv", code=2)

    client = MlflowClient(*[f"sqlite:///{folder}/mlruns/mlflow.db"] * 2)
    (stored,) = Path().glob(f"mlruns/*/*/{client.get_model_version('risk', '1').run_id}/*/model")
    answer = mlflow.pyfunc.load_model(shutil.copytree(stored, folder.parent / "m")).predict(table)
    assert list(answer["predicted"]) == list(pd.read_csv("predictions.csv")["predicted"])
