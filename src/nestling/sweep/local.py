"""One pool of worker processes for the whole sweep."""

import os
import queue
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from nestling.data.dataset import Dataset
from nestling.scorers.cache import memory_budget
from nestling.scorers.compiled import load_numba
from nestling.sweep.work import Work
from nestling.sweep.worker import Emit, Worker

_resting: dict[int, list[Worker]] = defaultdict(list)
"""Idle workers of earlier sweeps, by their parent's id. A new one takes seconds to start."""


class Listener(NamedTuple):
    """Hears about one piece of work, from any thread."""

    emit: Emit
    done: Callable[[Any], None]
    """Gets the result, or the exception that ended the work."""
    is_wanted: Callable[[], bool]


class LocalPool:
    """A thread feeds each worker, so none waits while the driver loads MLflow or writes to it."""

    def __init__(self, size: int, may_fork: bool = False) -> None:
        """Only a fresh process `may_fork`: once OpenMP has run, a forked child hangs in it."""
        self.size = size
        self._queue: queue.SimpleQueue = queue.SimpleQueue()
        # Forking is unsafe on macOS, and absent on Windows.
        self._forks = may_fork and sys.platform == "linux"
        if self._forks:
            load_numba()
        self._workers = [self._worker(memory_budget(size)) for _ in range(size)]
        self._lock, self._closed = threading.Lock(), False
        self._busy: set[Worker] = set()
        for worker in self._workers:
            threading.Thread(target=self._feed, args=(worker,), daemon=True).start()

    def submit(self, work: Work, dataset: Dataset, listener: Listener) -> None:
        self._queue.put((work, dataset, listener))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                if self._forks or worker in self._busy or not worker.rest():
                    worker.close()
                else:
                    _resting[os.getpid()].append(worker)
                self._queue.put(None)

    def _worker(self, memory: int) -> Worker:
        while not self._forks and (resting := _resting[os.getpid()]):
            if (worker := resting.pop()).wake(memory):
                return worker
            worker.close()
        return Worker(memory, self._forks)

    def _feed(self, worker: Worker) -> None:
        for work, dataset, listener in iter(self._queue.get, None):
            with self._lock:
                if self._closed or not listener.is_wanted():
                    continue
                self._busy.add(worker)
            try:
                outcome = worker.run(work, dataset, listener.emit)
            except Exception as error:
                outcome = error
            self._busy.discard(worker)
            listener.done(outcome)
