import contextlib
import copy
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import settings

import nestling
from nestling.cli.main import exit_code
from nestling.config.loader import Loader
from nestling.config.search_path import BUNDLED
from nestling.garbage import RARELY
from nestling.tracking.host import QUIET_AND_QUICK

CONFIG_FOLDERS = ("conf", "search_spaces", "experiments")

# Tests also call MLflow themselves.
os.environ.update(QUIET_AND_QUICK, MLFLOW_DISABLE_TELEMETRY="true")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
gc.set_threshold(*RARELY)


def pytest_collection_finish():
    # Every library is imported by now, and each full collection would scan them all again.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def compose_each_config_once():
    """Hydra takes a tenth of a second, and from the bundled files alone its answer is the same."""
    load, composed = Loader.load, {}

    def load_once(loader, arguments, *mode):
        has_own_files = Path.cwd() != BUNDLED and any(map(os.path.exists, CONFIG_FOLDERS))
        # Only a launcher gives a mode, and its config holds the working folder.
        if has_own_files or loader.folder or mode:
            return load(loader, arguments, *mode)
        key = (loader.primary, *arguments)
        if key not in composed:
            composed[key] = load(loader, arguments)
        return copy.deepcopy(composed[key])

    with mock.patch.object(Loader, "load", load_once):
        yield


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("NESTLING_DATA")
    if not folder:
        pytest.skip("needs the public clinical files: set NESTLING_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def suite():
    folder = os.environ.get("NESTLING_SUITE")
    if not folder:
        pytest.skip("needs a folder of real tables: set NESTLING_SUITE")
    return sorted(Path(folder).resolve().glob("*.csv"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, with a name that needs quoting."""
    path = tmp_path / "my étude (1)"
    path.mkdir()
    monkeypatch.chdir(path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return path


@pytest.fixture(scope="session")
def make_table():
    """Numbers, gaps and a category, with an `outcome` that the first two columns predict."""

    def make(n=90, events=0.3, signal=1.2, n_features=4, seed=0, classes=("well", "ill")):
        rng = np.random.default_rng(seed)
        y = np.zeros(n, int)
        n_events = round(n * events)
        y[:n_events] = 1 + np.arange(n_events) % (len(classes) - 1)
        rng.shuffle(y)
        table = pd.DataFrame(rng.normal(size=(n, n_features))).add_prefix("x")
        table["x0"] += signal * y
        table["x1"] = (table["x1"] - signal * (y == 1)).mask(rng.random(n) < 0.1)
        table["ward"] = rng.choice(["north", "south", "east"], n)
        return table.assign(outcome=np.array(classes)[y])

    return make


@pytest.fixture(scope="session")
def evaluate():
    """`nestling.evaluate` on a table with an `outcome`, at a small budget and untracked."""

    def run(table, groups=None, **changes):
        small = {"n_trials": 6, "cv.outer": 3, "cv.repeats": 1, "cv.inner": 3}
        small |= {"cv.inner_repeats": 1, "n_jobs": 1, "tracking.enabled": False}
        X, y = table.drop(columns="outcome"), table["outcome"]
        return nestling.evaluate(X, y, groups, **small | changes)

    return run


@pytest.fixture(scope="session")
def command():
    """Runs `nestling` as a user would, and checks its exit code."""

    def run(*arguments, code=0, **options):
        line = [sys.executable, "-m", "nestling", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def call(capfd):
    """Like `command`, but in this process, which saves seconds of imports."""

    def run(*arguments, code=0):
        capfd.readouterr()
        returned = exit_code(list(map(str, arguments)))
        printed = "".join(capfd.readouterr())
        assert returned == code, printed
        return printed

    return run


@pytest.fixture(scope="session")
def stored_runs():
    """Every run in a store by kind, read with MLflow's own client."""

    def read(uri="sqlite:///mlruns/mlflow.db"):
        from mlflow import MlflowClient

        client = MlflowClient(uri.replace("///mlruns", f"///{Path.cwd()}/mlruns"))
        ids = [each.experiment_id for each in client.search_experiments()]
        runs = {"job": [], "study": [], "trial": []}
        for run in client.search_runs(ids, max_results=50_000):
            runs[run.data.tags["nestling.kind"]].append(run)
        return runs

    return read


@pytest.fixture
def postgres():
    """The URI of a new, empty database."""
    server = os.environ.get("NESTLING_TEST_POSTGRES")
    if not server:
        pytest.skip(
            "needs PostgreSQL: set NESTLING_TEST_POSTGRES to postgresql://USER:PASSWORD@HOST"
        )
    import psycopg

    name = f"nestling_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def start():
    """Starts a process, and ends it with its children after the test."""
    started = []

    def run(*arguments, **options):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        output["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        started.append(
            psutil.Popen([sys.executable, "-m", *map(str, arguments)], **output | options)
        )
        return started[-1]

    yield run
    for process in started:
        if process.poll() is None:
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition):
        for _ in range(6000):
            with contextlib.suppress(OSError):
                if value := condition():
                    return value
            time.sleep(0.02)
        raise AssertionError("the awaited state never came")

    return wait


@pytest.fixture(scope="session")
def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    return found or pytest.skip("needs Chromium on PATH")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
