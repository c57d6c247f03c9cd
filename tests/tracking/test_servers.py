"""Team stores: PostgreSQL, and an MLflow server over HTTP."""

import subprocess
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest

SMALL = ["model=logreg", "cv.outer=3", "cv.repeats=1", "cv.inner_repeats=1"]


def every_byte(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_postgres_from_sweep_to_prune_with_no_password_anywhere(
    folder, postgres, start, call, stored_runs
):
    sweeps = [
        start("nestling", *SMALL, "n_trials=5", f"seed={seed}", f"tracking.uri={postgres}")
        for seed in range(2)
    ]
    printed = "".join(sweep.communicate()[0] for sweep in sweeps)
    assert [sweep.returncode for sweep in sweeps] == [0, 0], printed
    runs = stored_runs(postgres)
    assert [len(each) for each in runs.values()] == [2, 8, 40]
    for arguments in (["register", "team"], ["compare"], ["report"], ["prune", "--older-than=0"]):
        printed += call(*arguments, "--uri", postgres)
    assert [len(each) for each in stored_runs(postgres).values()] == [2, 8, 0]
    assert urlsplit(postgres).password.encode() not in (printed + repr(runs)).encode() + every_byte(
        folder.parent
    )


@pytest.mark.parametrize("scheme", ["postgresql", "http"])
def test_an_unreachable_store_gives_one_line_without_credentials(
    folder, command, port, scheme, monkeypatch
):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")
    printed = command(f"tracking.uri={scheme}://me:hunter2@127.0.0.1:{port}/x", code=2)
    assert printed.splitlines()[-1].startswith(
        f"Error: Cannot use the store at {scheme}://127.0.0.1"
    )
    assert "hunter2" not in printed
    assert "Traceback" not in printed


def test_results_outlive_a_server_outage(
    folder, start, call, stored_runs, wait_for, port, evaluate, make_table, monkeypatch
):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    uri = f"http://127.0.0.1:{port}"
    evaluate(make_table(), n_trials=1, **{"tracking.enabled": True, "tracking.experiment": "other"})

    def serve():
        options = [
            "--backend-store-uri=sqlite:///mlruns/mlflow.db",
            f"--port={port}",
            "--workers=1",
        ]
        server = start("mlflow", "server", *options, stdout=subprocess.DEVNULL)
        wait_for(lambda: urlopen(f"{uri}/health").status == 200)
        return server

    server, arguments = serve(), [*SMALL, "n_trials=40", f"tracking.uri={uri}"]
    sweep = start("nestling", *arguments)
    wait_for(lambda: len(stored_runs()["trial"]) > 10)
    processes = [*server.children(recursive=True), server]
    for process in processes:
        process.kill()
    psutil.wait_procs(processes, 1)
    assert "Finished trials are kept" in sweep.communicate()[0]
    assert sweep.returncode == 2
    assert list(folder.parent.glob("state/**/*.jsonl"))

    serve()
    call(*arguments)
    runs = stored_runs(uri)
    assert [len(each) for each in runs.values()] == [2, 8, 164]
    assert {run.info.status for each in runs.values() for run in each} == {"FINISHED"}
    is_stopped = ["nestling.stopped" in run.data.tags for run in runs["trial"]]
    assert [len(run.data.metrics) for run in runs["trial"]] == [21 - each for each in is_stopped]
    call("register", "team", "--uri", uri, "--experiment", "nestling")
    from sklearn.datasets import load_breast_cancer

    load_breast_cancer(as_frame=True).data.head().to_csv("new.csv", index=False)
    call("predict", "team", "new.csv", "--uri", uri)
    assert Path("predictions.csv").read_text().count(",malignant,") == 5
