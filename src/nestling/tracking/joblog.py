"""One job's runs in the store. Writing is idempotent, so a resumed job adds only what is absent."""

from dataclasses import replace
from pathlib import Path

from nestling.results import JobResult, StudySummary, Trial
from nestling.settings import Tracking
from nestling.tracking import runs
from nestling.tracking.store import Store

UNFINISHED = ("RUNNING", "KILLED")


class JobLog:
    def __init__(
        self, store: Store, tracking: Tracking, job: runs.Run, classes: tuple[str, ...]
    ) -> None:
        """`job.id` is set to resume a run."""
        self._store, self._classes = store, classes
        self._jobs = store.experiment(tracking.experiment, tracking.artifacts)
        self._trials = store.experiment(f"{tracking.experiment}/trials", tracking.artifacts)
        self._studies: dict[str, str] = {}
        self._open: set[str] = set()
        self._found: dict[tuple[str, str], str] = {}
        """Runs from before a resume, by parent and name."""
        if job.id is None:
            (self.run_id,) = store.write([job], self._jobs)
            return
        self.run_id = job.id
        store.client.update_run(job.id, "RUNNING")
        for run in store.search([self._trials], {runs.JOB: job.id}):
            self._found[run.data.tags[runs.PARENT], run.info.run_name] = run.info.run_id
            if run.data.tags[runs.KIND] == "study":
                self._studies[run.info.run_name] = run.info.run_id
            if run.info.status in UNFINISHED:
                self._open.add(run.info.run_id)

    def add_trials(self, trials: list[tuple[str, Trial]]) -> None:
        """Each trial comes with the name of its study."""
        starts = {name: t.start for name, t in reversed(trials) if name not in self._studies}
        opened = [runs.new_study(name, self.run_id, start) for name, start in starts.items()]
        ids = self._store.write(opened, self._trials)
        self._studies |= zip(starts, ids, strict=True)
        self._open.update(ids)
        records = []
        for study, trial in trials:
            record = runs.trial_run(trial, self.run_id, self._studies[study], self._classes)
            found = self._found.pop((self._studies[study], record.name), None)
            if found is None:
                records.append(record)
            elif found in self._open:
                records.append(replace(record, id=found))
        self._end(records)

    def end_studies(self, studies: list[tuple[StudySummary, list[Trial]]], metric: str) -> None:
        self._end(
            [
                runs.finished_study(self._studies[study.name], study, trials, metric, self._classes)
                for study, trials in studies
                if self._studies[study.name] in self._open
            ]
        )

    def finish(self, result: JobResult, files: Path) -> None:
        """The status is written last, so a FINISHED job is a whole one."""
        self._store.client.log_artifacts(self.run_id, str(files))
        self._end([runs.ending(run_id, "KILLED") for run_id in self._open])
        ending = runs.finished_job(self.run_id, result, self._trials.experiment_id)
        self._store.write([ending], self._jobs)

    def abandon(self, error: str | None) -> None:
        """End every open run: as FAILED with an error, else as KILLED, which can be resumed."""
        status, tags = ("FAILED", {runs.ERROR: error}) if error else ("KILLED", {})
        self._end([runs.ending(run_id, status) for run_id in self._open])
        self._store.write([runs.ending(self.run_id, status, tags=tags)], self._jobs)

    def _end(self, records: list[runs.Run]) -> None:
        self._open.difference_update(self._store.write(records, self._trials))
