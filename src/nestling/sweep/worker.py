"""A process that does work and can be killed, and the supervision that kills and restarts it."""

import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from joblib.externals.loky.backend import get_context

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError, WorkerDiedError
from nestling.results import Trial
from nestling.sweep.starting import start
from nestling.sweep.work import StudyWork, Work

ATTEMPTS = 3
Emit = Callable[[list[Trial]], None]


class Worker:
    def __init__(self, memory: int, fork: bool = False) -> None:
        """A fork starts at once, with everything imported. It is safe only before threads start.

        Otherwise loky starts it, which unlike `spawn` does not run the user's script again.
        """
        self._memory, self._closed = memory, False
        self._start(multiprocessing.get_context("fork") if fork else get_context("loky"))

    def run(self, work: Work, dataset: Dataset, emit: Emit) -> Any:
        """The work's result. Finished trials go to `emit` on the way, some of them twice."""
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
            except EOFError, ConnectionError:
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

    def rest(self) -> bool:
        """Have it forget its tables, and wait for another sweep. False if it has ended."""
        self._datasets.clear()
        return self._tell("rest", None)

    def wake(self, memory: int) -> bool:
        """Bring it up to date with this process, as if it had just started. False if it ended."""
        self._memory = memory
        return self._tell("wake", (memory, Path.cwd(), sys.path, dict(os.environ)))

    def _tell(self, kind: str, value: Any) -> bool:
        try:
            self._pipe.send((kind, value))
        except OSError:
            return False
        return self._process.is_alive()

    def _attempt(self, work: Work, dataset: Dataset, emit: Emit) -> Any:
        is_new = dataset.model_digest not in self._datasets
        self._pipe.send(("work", (work, dataset.model_digest, dataset if is_new else None)))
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
                return pickle.loads(value)
            else:
                error = NestlingError(value[0])
                error.add_note(value[1])
                raise error

    def _start(self, context: Any) -> None:
        self._pipe, theirs = context.Pipe()
        self._datasets: set[str] = set()
        self._process = context.Process(target=start, args=(theirs, self._memory, os.getpid()))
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
