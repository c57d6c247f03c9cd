"""Run a sweep: keep the workers fed and the store up to date, and yield each job as it ends."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from joblib import cpu_count

from nestling.errors import NestlingError, StoreError, WorkerDiedError, missing_extra
from nestling.nested.plan import make_plan
from nestling.results import JobResult
from nestling.sweep.delivery import Delivery
from nestling.sweep.job import Job, Request
from nestling.sweep.journal import Journal
from nestling.sweep.local import LocalPool
from nestling.tracking.location import Location

TICK_SECONDS = 0.5
KEPT = "Finished trials are kept. Run the same command again to resume."


@dataclass(frozen=True)
class Outcome:
    request: Request
    result: JobResult | None = None
    error: str | None = None
    was_stored: bool = False
    tracebacks: tuple[str, ...] = ()
    """Those of the job's first few distinct errors."""

    def brief(self) -> Outcome:
        """Without the bulky parts, for a caller that keeps every outcome of a long sweep."""
        bulky = dict.fromkeys(("predictions", "yardsticks", "trials", "model"))
        return replace(self, result=self.result and self.result.model_copy(update=bulky))


class Progress(NamedTuple):
    done: int
    total: int
    computed: int
    """Those of `done` that this command has run, rather than found."""
    unsent: int
    workers: int
    waiting: bool
    """Every job that is left is in another command's hands."""


class Sweep:
    def __init__(
        self, requests: list[Request], whole: bool = False, may_fork: bool = False
    ) -> None:
        """With `whole`, a result read from the store has its model and trials too."""
        # Importing a user's file may have started anything.
        own = (each.code for request in requests for each in request.settings.method.components())
        self._may_fork = may_fork and not any(own)
        self._waiting, self._whole = deque(requests), whole
        self._execution = requests[0].settings.execution
        self._active: list[Job] = []
        self._changed = threading.Event()
        self._total = sum(request.n_trials for request in requests)
        self._done = self._computed = 0
        self._pool: Any = None
        self._last_start = 0.0
        tracking = self._execution.tracking
        self._delivery = Delivery(Location.parse(tracking.uri)) if tracking.enabled else None

    def run(self, show: Callable[[Progress], None] = lambda progress: None) -> Generator[Outcome]:
        try:
            # Workers are forked first, before any thread or database connection exists.
            self._pool = self._open_pool()
            while self._waiting or self._active:
                yield from self._admit()
                self._changed.clear()
                started = time.monotonic()
                for job in list(self._active):
                    yield from self._advance(job)
                show(progress := self._progress())
                if progress.waiting or (self._active and not self._is_behind()):
                    self._changed.wait(max(0, started + TICK_SECONDS - time.monotonic()))
        except OSError as error:
            raise NestlingError(f"The sweep stopped: {error}. {KEPT}") from None
        except NestlingError as error:
            # A refusal's further lines give its own way out, and a mere rerun would not help.
            can_resume = self._active and "\n" not in str(error)
            raise NestlingError(f"{error} {KEPT}" if can_resume else str(error)) from None
        finally:
            self._stop()

    def _open_pool(self) -> Any:
        address = self._execution.compute.address
        if address is None:
            return LocalPool(self._execution.n_jobs or cpu_count(), self._may_fork)
        try:
            from nestling.sweep.cluster import DaskPool
        except ImportError:
            raise missing_extra("compute=dask", "dask") from None
        return DaskPool(address)

    def _admit(self) -> Iterator[Outcome]:
        """Few jobs are open at once, so memory stays flat and a slow store slows the workers."""
        for _ in range(len(self._waiting)):
            n_pieces = sum(job.n_pieces for job in self._active)
            if len(self._active) >= 3 and n_pieces >= 4 * self._pool.size:
                return
            request, journal = self._waiting.popleft(), None
            if self._delivery:
                journal = Journal(self._delivery.location.pending, request.key)
                if not journal.claim():
                    self._waiting.append(request)
                    continue
                if result := self._delivery.earlier_result(request, self._whole):
                    journal.close(keep=False)
                    self._done += request.n_trials
                    yield Outcome(request, result, was_stored=True)
                    continue
            plan = make_plan(request.settings.method, request.dataset)
            # The store keeps milliseconds, and they decide ties, so no two jobs share one.
            self._last_start = max(time.time(), self._last_start + 0.002)
            job = Job(request, plan, journal, self._changed, self._last_start)
            self._active.append(job)
            scored = self._delivery.earlier_scores(request) if self._delivery else {}
            for work, listener in job.work(scored):
                self._pool.submit(work, request.dataset, listener)

    def _advance(self, job: Job) -> Iterator[Outcome]:
        if isinstance(job.error, OSError):  # the disk or the cluster is at fault, not the job
            raise job.error
        is_computed = job.is_computed
        # The first job is opened at once, so that MLflow loads while the workers start.
        if self._delivery and (job.unsent or job.unended or not self._delivery.has_begun):
            self._delivery.send(job)
        elif not self._delivery:
            job.unsent.clear()
        if not is_computed or (self._delivery and job.unsent):
            return
        # Trials that failed would only be replayed, so a job that they ended starts afresh.
        trials_hold = job.error is None or isinstance(job.error, WorkerDiedError)
        result = None if job.error else self._sum_up(job)
        if self._delivery and not result:
            self._delivery.fail(job)
        is_kept = job.journal is not None and not result and trials_hold
        if job.journal:
            job.journal.close(keep=is_kept)
        self._active.remove(job)
        self._changed.set()
        self._done += job.request.n_trials
        self._computed += job.n_done - job.n_resumed
        error = None if result else f"{job.error} {KEPT if is_kept else ''}".strip()
        yield Outcome(job.request, result, error, tracebacks=tuple(job.tracebacks.values()))

    def _sum_up(self, job: Job) -> JobResult | None:
        """The delivered result. An error here is the job's own, and the sweep goes on."""
        try:
            result = job.result()
            if self._delivery:
                self._delivery.finish(job, result)
        except StoreError, OSError:
            raise
        except Exception as error:
            job.tracebacks[None] = traceback.format_exc()
            job.error = NestlingError(f"Its result could not be summed up: {error!r}.")
            return None
        return result

    def _is_behind(self) -> bool:
        return bool(self._delivery and self._delivery.is_behind(self._active))

    def _progress(self) -> Progress:
        active = self._active
        return Progress(
            done=self._done + sum(min(job.n_done, job.request.n_trials) for job in active),
            total=self._total,
            computed=self._computed + sum(job.n_done - job.n_resumed for job in active),
            unsent=sum(len(job.unsent) for job in active) if self._is_behind() else 0,
            workers=self._pool.size,
            waiting=bool(self._waiting and not active and not self._changed.is_set()),
        )

    def _stop(self) -> None:
        for job in self._active:
            job.error = job.error or NestlingError("stopped")
        if self._pool:
            self._pool.close()
        if self._delivery and self._active:
            # A store that hangs must not hold up Ctrl-C.
            thread = threading.Thread(target=self._delivery.interrupt, daemon=True)
            thread.start()
            thread.join(1.0)
        for job in self._active:
            if job.journal:
                job.journal.close(keep=True)
