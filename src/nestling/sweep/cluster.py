"""Studies on a Dask cluster. Each Dask thread supervises a worker process, as the driver does."""

import logging
import multiprocessing
import pickle
import threading
import time
import uuid
import warnings
from contextlib import ExitStack
from typing import Any

from distributed import Client, Future, get_worker

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.results import Trial
from nestling.scorers.cache import memory_budget
from nestling.sweep.local import Listener
from nestling.sweep.work import Work
from nestling.sweep.worker import Worker
from nestling.tracking.location import Location

_thread = threading.local()


class DaskPool:
    def __init__(self, address: str) -> None:
        log, self._undo = logging.getLogger("distributed"), ExitStack()
        self._undo.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        self._undo.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # The table must go that way.
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except Exception as error:  # Dask has several errors for TLS alone.
            self._undo.close()
            raise NestlingError(_cannot_connect(address, error)) from None
        self._topic = f"nestling-{uuid.uuid4().hex}"
        self._datasets: dict[str, Future] = {}
        self._running: dict[str, tuple[Future, Listener]] = {}
        self._client.subscribe_topic(self._topic, self._hear)
        self._size, self._counted = 1, 0.0

    @property
    def size(self) -> int:
        """Workers come and go, as on a Slurm queue."""
        if time.monotonic() - self._counted > 5:
            self._size = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._size

    def submit(self, work: Work, dataset: Dataset, listener: Listener) -> None:
        # As a task's result, the table reaches each worker once and outlives any one of them.
        if dataset.model_digest not in self._datasets:
            self._datasets[dataset.model_digest] = self._client.submit(
                pickle.loads, pickle.dumps(dataset)
            )
        key = f"study-{uuid.uuid4().hex}"
        table = self._datasets[dataset.model_digest]
        future = self._client.submit(_run, work, table, self._topic, key, key=key)
        self._running[key] = (future, listener)
        future.add_done_callback(self._finish)

    def close(self) -> None:
        self._client.close(timeout=1)
        self._undo.close()

    def _hear(self, event: tuple[float, dict]) -> None:
        message = event[1]
        if running := self._running.get(message["key"]):
            running[1].emit(pickle.loads(message["trials"]))

    def _finish(self, future: Future) -> None:
        listener = self._running.pop(str(future.key))[1]
        try:
            listener.done(future.result())
        except NestlingError as error:
            listener.done(error)
        except BaseException as error:  # a lost scheduler cancels its futures
            listener.done(
                ConnectionError(f"the Dask cluster lost a study ({type(error).__name__})")
            )


def _cannot_connect(address: str, error: Exception) -> str:
    shown = Location(address, None)
    if not address.startswith("tls://"):
        return f"No Dask scheduler answers at {shown}."
    names = ("CA_FILE", "CLIENT__CERT", "CLIENT__KEY")
    variables = ", ".join(f"DASK_DISTRIBUTED__COMM__TLS__{name}" for name in names)
    return (
        f"Cannot reach a Dask scheduler over TLS at {shown} ({type(error).__name__}). Check that "
        f"it runs, and that these name your certificate files: {variables}."
    )


def _run(work: Work, dataset: Dataset, topic: str, key: str) -> Any:
    host = get_worker()
    if not hasattr(_thread, "worker"):
        # Dask marks its workers as daemons, which Python forbids to have children.
        multiprocessing.current_process().daemon = False
        _thread.worker = Worker(memory_budget(host.state.nthreads))

    def emit(trials: list[Trial]) -> None:
        host.log_event(topic, {"key": key, "trials": pickle.dumps(trials)})

    return _thread.worker.run(work, dataset, emit)
