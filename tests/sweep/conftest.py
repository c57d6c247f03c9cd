import os
from pathlib import Path

import pytest

AWKWARD = """
import ctypes, os, time
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Awkward(LogisticRegression):
    def __init__(self, C=1.0, fault=None, pause=0.0):
        super().__init__(C=C)
        self.fault, self.pause = fault, pause

    def fit(self, X, y):
        time.sleep(self.pause)
        with open(os.environ["AWKWARD_FITS"], "a") as fits:
            fits.write(".")
        if self.fault == "hang" and self.C == 2:
            ctypes.PyDLL(None).sleep(1000)  # native code that holds the interpreter's lock
        is_first = self.C == 2 and not Path("died").exists()
        if self.fault == "die" or (self.fault == "die once" and is_first):
            Path("died").touch()
            os.kill(os.getpid(), 9)
        if self.fault == "die late" and Path("short of memory").exists():
            time.sleep(0.2)  # so that each trial is reported before the next
            if Path(os.environ["AWKWARD_FITS"]).stat().st_size > 4:
                os.kill(os.getpid(), 9)
        if self.fault == "raise":
            raise RuntimeError("out of order")
        return super().fit(X, y)
"""


@pytest.fixture
def cohort(folder, make_table, monkeypatch):
    """The arguments of a small job, in a project that has a troublesome `model=awkward`."""
    make_table().to_csv("cohort.csv", index=False)
    Path("awkward.py").write_text(AWKWARD)
    for name, text in {
        "conf/model": "_target_: awkward.Awkward",
        "search_spaces": "model:\n  C: {choices: [1, 2, 3]}",
    }.items():
        Path(name).mkdir(parents=True)
        Path(name, "awkward.yaml").write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("AWKWARD_FITS", str(folder / "fits"))
    table = ["dataset=file", "dataset.path=cohort.csv", "dataset.target=outcome"]
    return [*table, "cv.outer=2", "cv.repeats=1", "cv.inner=2", "cv.inner_repeats=1"]


@pytest.fixture
def contents(stored_runs):
    """What a store holds, without ids and times."""

    def read(folder="mlruns"):
        runs = [
            run
            for each in stored_runs(f"sqlite:///{Path(folder).resolve()}/mlflow.db").values()
            for run in each
        ]
        names = {run.info.run_id: run.info.run_name for run in runs}
        return sorted(
            (
                [
                    names.get(run.data.tags.get(tag), "")
                    for tag in ("nestling.job", "mlflow.parentRunId")
                ],
                run.info.run_name,
                run.info.status,
                sorted(run.data.params.items()),
                sorted(run.data.metrics.items()),
            )
            for run in runs
        )

    return read
