"""Carry jobs' records to the store. MLflow loads on first use, while the workers are busy."""

import gzip
import io
import tempfile
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nestling.nested.plan import why_optimistic
from nestling.results import JobResult, Trial
from nestling.sweep.job import Job, Request
from nestling.sweep.journal import parse
from nestling.tracking import runs
from nestling.tracking.location import Location

if TYPE_CHECKING:
    from nestling.tracking.recorder import Recorder
    from nestling.tracking.store import Store


class Delivery:
    def __init__(self, location: Location) -> None:
        self.location = location
        self._logs: dict[Request, Recorder] = {}
        self._resumed: dict[Request, str] = {}

    @cached_property
    def _store(self) -> Store:
        from nestling.tracking.store import Store

        return Store(self.location, create=True)

    @property
    def has_begun(self) -> bool:
        return "_store" in vars(self)

    def earlier_result(self, request: Request, whole: bool) -> JobResult | None:
        """The stored result, if this job has finished before. An unfinished run is resumed."""
        if not self.location.may_hold(runs.KEY, request.key):
            return None
        from nestling.tracking.earlier import find_earlier

        with self._store.errors():
            earlier = find_earlier(self._store, request.key, request.settings.execution, whole)
        if earlier.unfinished:
            self._resumed[request] = earlier.unfinished
        if result := earlier.result:
            # Stored settings have only the hash of a user's code.
            method = request.settings.method
            result.method = method.model_copy(update={"dataset": result.method.dataset})
        return earlier.result

    def earlier_scores(self, request: Request) -> dict[str, list[Trial]]:
        """Each study's trials in the finished jobs that differ from this one only in length."""
        found: dict[str, list[Trial]] = defaultdict(list)
        key = request.scores_key
        if request.settings.execution.force or not self.location.may_hold(runs.SCORES_KEY, key):
            return found
        from nestling.tracking.earlier import earlier_journals

        with self._store.errors():
            for content in earlier_journals(self._store, key):
                for name, trials in parse(gzip.GzipFile(fileobj=io.BytesIO(content)))[0].items():
                    found[name] += trials
        return found

    def send(self, job: Job) -> None:
        """Write one batch of trials, and end the studies whose trials are all written."""
        with self._store.errors():
            log, n_ended = self._log(job), len(job.unended)
            size = min(len(job.unsent), self._store.writer.batch_size)
            is_last = size == len(job.unsent)
            log.add_trials([job.unsent.popleft() for _ in range(size)])
            ended = [job.unended.popleft() for _ in range(n_ended if is_last else 0)]
            log.end_studies([(study.summary, study.trials) for study in ended])

    def is_behind(self, jobs: list[Job]) -> bool:
        """Whether more trials wait than one batch takes."""
        waiting = max((len(job.unsent) for job in jobs), default=0)
        return bool(self._logs) and waiting >= self._store.writer.batch_size

    def finish(self, job: Job, result: JobResult) -> None:
        from nestling.report.job_pictures import save_job_pictures
        from nestling.tracking import job_files

        with self._store.errors(), tempfile.TemporaryDirectory() as scratch:
            job_files.save(result, Path(scratch))
            assert job.journal
            Path(scratch, job_files.JOURNAL).write_bytes(job.journal.compressed())
            save_job_pictures(result, Path(scratch))
            self._log(job).finish(result, Path(scratch))
        result.run_id = self._logs.pop(job.request).run_id
        result.store = self.location.uri

    def fail(self, job: Job) -> None:
        with self._store.errors():
            self._log(job).abandon(str(job.error))
        del self._logs[job.request]

    def interrupt(self) -> None:
        """Leave no run RUNNING. If this fails too, the resumed job will end them."""
        for log in self._logs.values():
            try:
                log.abandon(None)
            except Exception:
                return

    def _log(self, job: Job) -> Recorder:
        from nestling.tracking.recorder import Recorder

        request, dataset = job.request, job.request.dataset
        if request not in self._logs:
            method = request.settings.method
            tags = {
                runs.DATASET: dataset.name,
                runs.TASK: dataset.task,
                runs.DATA_HASH: dataset.digest,
                runs.SPLITS_HASH: job.plan.digest,
                runs.SCORES_KEY: request.scores_key,
                runs.JOURNAL: self.location.journal_id,
            }
            if reason := why_optimistic(method, dataset):
                tags[runs.OPTIMISTIC] = reason
            run = runs.new_job(request.name, request.key, method, tags, job.start)
            run.id = self._resumed.pop(request, None)
            studies = [study.name for study in job.plan.studies]
            self._logs[request] = Recorder(self._store, request.settings, dataset, run, studies)
        return self._logs[request]
