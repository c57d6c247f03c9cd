"""Dask and Hydra's launchers give what the local pool gives."""

import socket
import subprocess
from pathlib import Path

import pytest


def test_dask_gives_the_same_runs_though_a_worker_is_killed(
    cohort, start, call, contents, wait_for, port, tmp_path
):
    arguments = [
        *cohort,
        "model=awkward",
        "model.pause=0.02",
        "space=logreg",
        "n_trials=20",
        "-m",
        "sampler=tpe,pso",
    ]
    call(*arguments, "tracking.uri=local")
    whole = Path("fits").stat().st_size
    # The workers' folder has neither the table nor the store.
    away, address = {"cwd": tmp_path, "stdout": subprocess.DEVNULL}, f"tcp://127.0.0.1:{port}"
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    start("dask", "scheduler", *loopback, f"--port={port}", **away)
    wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
    options = [address, *loopback, "--nthreads=1"]
    start("dask", "worker", *options, **away)
    doomed = start("dask", "worker", *options, "--no-nanny", **away)

    sweep = start("nestling", *arguments, "compute=dask", f"compute.address={address}")
    wait_for(lambda: doomed.children() and Path("fits").stat().st_size > 1.3 * whole)
    doomed.kill()
    printed = sweep.communicate()[0]
    assert sweep.returncode == 0, printed
    assert contents() == contents("local")


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_writes_one_store_and_saves_no_address(
    cohort, call, command, contents, launcher
):
    arguments = [*cohort, "n_trials=4", "-m", "model=svm,knn"]
    call(*arguments)
    printed = command(*arguments, f"hydra/launcher={launcher}", "tracking.uri=hunter2")
    assert "knn tpe" in printed
    assert contents("hunter2") == contents()
    assert len(list(Path().rglob("mlflow.db"))) == 2
    saved = [file for file in Path("multirun").rglob("*") if file.is_file()]
    assert saved
    assert not any(b"hunter2" in file.read_bytes() for file in saved)
