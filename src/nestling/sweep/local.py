"""One pool of worker processes for the whole sweep."""

import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from nestling.data.dataset import Dataset
from nestling.scorers.cache import memory_budget
from nestling.sweep.work import Work
from nestling.sweep.worker import Emit, Worker


class Listener(NamedTuple):
    """Hears about one piece of work, from any thread."""

    emit: Emit
    done: Callable[[Any], None]
    """Gets the result, or the exception that ended the work."""
    is_wanted: Callable[[], bool]


class LocalPool:
    """A thread feeds each worker, so none waits while the driver loads MLflow or writes to it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._tasks: queue.SimpleQueue = queue.SimpleQueue()
        # Forking is unsafe on macOS, and absent on Windows.
        self._workers = [Worker(memory_budget(size), sys.platform == "linux") for _ in range(size)]
        for worker in self._workers:
            threading.Thread(target=self._feed, args=(worker,), daemon=True).start()

    def submit(self, work: Work, dataset: Dataset, listener: Listener) -> None:
        self._tasks.put((work, dataset, listener))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
            self._tasks.put(None)

    def _feed(self, worker: Worker) -> None:
        for work, dataset, listener in iter(self._tasks.get, None):
            if listener.is_wanted():
                try:
                    listener.done(worker.run(work, dataset, listener.emit))
                except Exception as error:
                    listener.done(error)
