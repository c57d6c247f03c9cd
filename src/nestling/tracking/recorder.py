"""One job's runs in the store. Writing is idempotent, so a resumed job adds only what is absent."""

from dataclasses import replace
from pathlib import Path

from mlflow.entities import Experiment

from nestling.data.dataset import Dataset
from nestling.naming import run_name
from nestling.nested.members import FAMILY
from nestling.nested.plan import FINAL
from nestling.nested.search_space import SearchSpace
from nestling.results import JobResult, StudySummary, Trial
from nestling.settings import Settings
from nestling.stats.metrics import tuned_metric
from nestling.tracking import descriptions, panels, runs, views
from nestling.tracking.model_folder import MODEL
from nestling.tracking.store import Store

UNFINISHED = ("RUNNING", "KILLED")
MOST_NAMESAKES = 10


class Recorder:
    def __init__(
        self, store: Store, settings: Settings, dataset: Dataset, job: runs.Run, studies: list[str]
    ) -> None:
        """`job` has its name within the sweep, and an `id` to resume a run."""
        tracking, self._store = settings.execution.tracking, store
        self._jobs = store.experiment(tracking.experiment, tracking.artifacts)
        self._trials = store.experiment(f"{tracking.experiment}/trials", tracking.artifacts)
        self._method, self._optimistic = settings.method, job.tags.get(runs.OPTIMISTIC)
        self._studies: dict[str, str] = {}
        self._open: set[str] = set()
        self._found: dict[tuple[str, str], str] = {}
        """Runs from before a resume, by parent and own name."""
        self.run_id, name = self._resume(job.id) if job.id else self._create(job)
        is_loss = tuned_metric(settings.method).lower_is_better
        self._layout = runs.Layout(self.run_id, name, settings.method, dataset.classes, is_loss)
        self._link(studies, len(dataset.features))
        store.client.set_tag(self.run_id, runs.NOTE, self._description(), synchronous=True)
        panels.log_dataset(store.client, self.run_id, panels.describe_dataset(dataset))

    def add_trials(self, trials: list[tuple[str, Trial]]) -> None:
        """Each trial comes with the name of its study."""
        starts = {name: t.start for name, t in reversed(trials) if name not in self._studies}
        opened = [
            self._layout.new_study(name, start, descriptions.of_study(self._trial_links[name]))
            for name, start in starts.items()
        ]
        ids = self._store.write(opened, self._trials)
        self._studies |= zip(starts, ids, strict=True)
        self._open.update(ids)
        records = []
        for study, trial in trials:
            record = self._layout.trial(trial, study, self._studies[study])
            found = self._found.pop((self._studies[study], runs.own_name(record.name)), None)
            if found is None:
                records.append(record)
            elif found in self._open:
                records.append(replace(record, id=found))
        self._end(records)

    def end_studies(self, studies: list[tuple[StudySummary, list[Trial]]]) -> None:
        self._end(
            [
                self._layout.finished_study(self._studies[study.name], study, trials)
                for study, trials in studies
                if self._studies[study.name] in self._open
            ]
        )

    def finish(self, result: JobResult, files: Path) -> None:
        """The status is written last, so a FINISHED job is a whole one."""
        client = self._store.client
        client.log_artifacts(self.run_id, str(files))
        panels.log_model(client, client.get_run(self.run_id), result, files / MODEL)
        self._end([runs.ending(run_id, "KILLED") for run_id in self._open])
        self._store.write([runs.finished_job(self.run_id, result)], self._jobs)

    def abandon(self, error: str | None) -> None:
        """End every open run: as FAILED with an error, else as KILLED, which can be resumed."""
        status = "FAILED" if error else "KILLED"
        tags = {runs.ERROR: error, runs.NOTE: self._description(error)} if error else {}
        self._end([runs.ending(run_id, status) for run_id in self._open])
        self._store.write([runs.ending(self.run_id, status, tags=tags)], self._jobs)

    def _create(self, job: runs.Run) -> tuple[str, str]:
        query = f"tags.`{runs.NAMESAKES}` = '{job.tags[runs.NAMESAKES]}'"
        namesakes = self._store.client.search_runs(
            [self._jobs.experiment_id], query, max_results=MOST_NAMESAKES
        )
        name = run_name(
            self._method,
            job.name,
            runs.traits(job.params, job.tags),
            [runs.traits(each.data.params, each.data.tags) for each in namesakes],
        )
        name = (f"OPTIMISTIC {name}" if self._optimistic else name)[: runs.MAX_NAME]
        named = replace(job, name=name, tags=job.tags | panels.origin())
        return self._store.write([named], self._jobs)[0], name

    def _resume(self, run_id: str) -> tuple[str, str]:
        client = self._store.client
        job = client.get_run(run_id)
        client.update_run(run_id, "RUNNING")
        if runs.ERROR in job.data.tags:
            client.delete_tag(run_id, runs.ERROR)
        for run in self._store.search([self._trials], {runs.JOB: run_id}):
            name = runs.own_name(run.info.run_name)
            self._found[run.data.tags.get(runs.PARENT, ""), name] = run.info.run_id
            if run.data.tags.get(runs.KIND) == "study":
                self._studies[name] = run.info.run_id
            if run.info.status in UNFINISHED:
                self._open.add(run.info.run_id)
        return run_id, job.info.run_name

    def _link(self, studies: list[str], n_features: int) -> None:
        final_first = sorted(studies, key=lambda name: name != FINAL)
        tuned = list(SearchSpace(self._method, n_features).ranges)
        tuned = [FAMILY] if self._method.members else tuned
        listed, by_study = self._layout.views(final_first, tuned)
        links, tags = views.share(self._trials, self.run_id, {"": listed} | by_study)
        self._studies_link, self._trial_links = links.pop(""), links
        self._tag(self._trials, tags)
        self._tag(self._jobs, views.job_list(self._method.metric, self._method.task))

    def _tag(self, experiment: Experiment, tags: dict[str, str]) -> None:
        if new := {key: value for key, value in tags.items() if experiment.tags.get(key) != value}:
            self._store.writer.tag_experiment(experiment.experiment_id, new)
            experiment.tags.update(new)  # the store hands the same object to the next job

    def _description(self, error: str = "") -> str:
        return descriptions.of_job(self._optimistic, self._studies_link, self._trial_links, error)

    def _end(self, records: list[runs.Run]) -> None:
        self._open.difference_update(self._store.write(records, self._trials))
