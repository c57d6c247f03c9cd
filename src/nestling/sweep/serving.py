"""What runs inside a worker process."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from multiprocessing.connection import Connection
from typing import Any

import numba.core.event
import sklearn
from threadpoolctl import threadpool_limits

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.garbage import RARELY
from nestling.results import Trial
from nestling.sweep.starting import ONE_THREAD
from nestling.sweep.work import Work

FLUSH_SECONDS = 0.25
REST_SECONDS = 300
"""A worker that no sweep has wanted for this long ends, and frees its memory."""


class _Reporter(numba.core.event.Listener):
    """Sends finished trials in batches. Under a time limit, it also says which trial is running."""

    def __init__(self, pipe: Connection, timed: bool) -> None:
        self._pipe, self._timed = pipe, timed
        self._finished: list[Trial] = []
        self._running: Trial | None = None
        self._sent, self._compiling = time.monotonic(), 0

    def __call__(self, trial: Trial) -> None:
        self._running = None if trial.end or not self._timed else trial
        if trial.end:
            self._finished.append(trial)
        if self._timed or time.monotonic() - self._sent > FLUSH_SECONDS:
            self.send()

    def send(self) -> None:
        self._pipe.send(("trials", (self._finished, None if self._compiling else self._running)))
        self._finished, self._sent = [], time.monotonic()

    # Compiling a kernel is not the trial's fault, so its clock stops meanwhile.
    def on_start(self, event: Any) -> None:
        self._compiling += 1
        if self._running:
            self.send()

    def on_end(self, event: Any) -> None:
        self._compiling -= 1
        if self._running:
            self.send()


def serve(pipe: Connection, memory: int, driver: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=(driver,), daemon=True).start()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    sklearn.set_config(transform_output="default")
    gc.set_threshold(*RARELY)
    gc.freeze()
    datasets: dict[str, Dataset] = {}
    patience = None
    while pipe.poll(patience):
        try:
            kind, value = pipe.recv()
        except EOFError:
            return
        patience = REST_SECONDS if kind == "rest" else None
        if kind == "rest":
            datasets.clear()
        elif kind == "wake":
            memory, folder, sys.path[:], variables = value
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(variables | ONE_THREAD)
        else:
            work, digest, dataset = value
            pipe.send(_answer(work, datasets.setdefault(digest, dataset), memory, pipe))
            gc.collect()  # Optuna's study is a cycle, and through it the study's cache would stay.
            gc.freeze()  # What is left, such as compiled code, need not be scanned again.


def _answer(work: Work, dataset: Dataset, memory: int, pipe: Connection) -> tuple[str, Any]:
    report = _Reporter(pipe, work.method.trial_timeout is not None)
    try:
        with numba.core.event.install_listener("numba:compiler_lock", report):
            result = work.run(dataset, memory, report)
            # Here, so that a user's model that cannot be saved is an error and not a death.
            return "result", pickle.dumps(result)
    except Exception as error:
        kind = "" if isinstance(error, NestlingError) else f"{type(error).__name__}: "
        return "error", (f"{kind}{error}", traceback.format_exc())
    finally:
        report.send()


def _end_with(driver: int) -> None:
    """A driver that is killed outright cannot stop its workers, so they watch it."""
    while os.getppid() == driver:
        time.sleep(0.1)
    os._exit(1)
