"""A process that runs tasks and can be killed, and the supervision that kills and restarts it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import numba.core.event
import psutil
import sklearn
from joblib.externals.loky.backend import get_context
from threadpoolctl import threadpool_limits

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError, WorkerDiedError
from nestling.results import Trial
from nestling.sweep.work import StudyWork, Work

ATTEMPTS = 3
FLUSH_SECONDS = 0.25
Emit = Callable[[list[Trial]], None]


class Worker:
    def __init__(self, memory: int, fork: bool = False) -> None:
        """A fork starts at once, with everything imported. It is safe only before threads start."""
        self._memory, self._closed = memory, False
        self._start(multiprocessing.get_context("fork") if fork else get_context("loky"))

    def run(self, work: Work, dataset: Dataset, emit: Emit) -> Any:
        """The task's result. Finished trials go to `emit` on the way, some of them twice."""
        finished: list[Trial] = []

        def keep(trials: list[Trial]) -> None:
            finished.extend(trials if isinstance(work, StudyWork) else ())
            emit(trials)

        deaths = 0
        while True:
            try:
                return self._attempt(work, dataset, keep)
            except _TimedOutError as timed_out:
                error = f"Passed the time limit of {work.method.trial_timeout:g} s."
                finished.append(replace(timed_out.trial, error=error))
            except (EOFError, ConnectionError):
                deaths += 1
                if self._closed or deaths == ATTEMPTS:
                    self._restart()
                    raise WorkerDiedError(
                        f"A worker died {deaths} times in a study. Out of memory? Lower n_jobs."
                    ) from None
            self._restart()
            work = replace(work, recorded=(*work.recorded, *finished))
            finished.clear()

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _attempt(self, work: Work, dataset: Dataset, emit: Emit) -> Any:
        is_new = dataset.model_digest not in self._datasets
        self._pipe.send((work, dataset.model_digest, dataset if is_new else None))
        self._datasets.add(dataset.model_digest)
        limit, running = work.method.trial_timeout, None
        while True:
            if running and not self._pipe.poll(limit):
                raise _TimedOutError(running)
            kind, value = self._pipe.recv()
            if kind == "trials":
                trials, running = value
                if trials:
                    emit(trials)
            elif kind == "result":
                return value
            else:
                raise NestlingError(value)

    def _start(self, context: Any) -> None:
        self._pipe, theirs = context.Pipe()
        self._datasets: set[str] = set()
        self._process = context.Process(target=_serve, args=(theirs, self._memory, os.getpid()))
        # As a daemon it ends with its parent, and joblib starts no further processes in it.
        self._process.daemon = True
        self._process.start()
        theirs.close()

    def _kill(self) -> None:
        if self._process.is_alive():
            psutil.Process(self._process.pid).kill()
        self._process.join()

    def _restart(self) -> None:
        if not self._closed:
            self._kill()
            self._start(get_context("loky"))


class _TimedOutError(Exception):
    def __init__(self, trial: Trial) -> None:
        self.trial = trial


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


def _serve(pipe: Connection, memory: int, driver: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=(driver,), daemon=True).start()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    sklearn.set_config(transform_output="default")
    gc.freeze()
    datasets: dict[str, Dataset] = {}
    while True:
        try:
            work, digest, dataset = pipe.recv()
        except EOFError:
            return
        dataset = datasets.setdefault(digest, dataset)
        report = _Reporter(pipe, work.method.trial_timeout is not None)
        try:
            with numba.core.event.install_listener("numba:compiler_lock", report):
                answer = ("result", work.run(dataset, memory, report))
        except Exception as error:
            kind = "" if isinstance(error, NestlingError) else f"{type(error).__name__}: "
            answer = ("error", f"{kind}{error}")
        report.send()
        pipe.send(answer)


def _end_with(driver: int) -> None:
    """A driver that is killed outright cannot stop its workers, so they watch it."""
    while os.getppid() == driver:
        time.sleep(0.1)
    os._exit(1)
