"""What a store already holds of a job that is about to run."""

from contextlib import suppress
from typing import NamedTuple

from mlflow.entities import Run

from nestling.results import JobResult
from nestling.settings import Execution
from nestling.tracking import files, jobs, runs
from nestling.tracking.store import Store


class Earlier(NamedTuple):
    result: JobResult | None = None
    unfinished: str | None = None
    """The id of a run to resume."""


def find_earlier(store: Store, key: str, execution: Execution, whole: bool) -> Earlier:
    """A damaged job counts as absent, so running its command again repairs it."""
    name = execution.tracking.experiment
    for run in store.search(store.experiments(), {runs.KEY: key}):
        if run.info.status in ("RUNNING", "KILLED") and _can_resume(store, run, name):
            return Earlier(unfinished=run.info.run_id)
        if run.info.status != "FINISHED":
            continue
        if execution.force:
            break
        with suppress(files.DamagedError):
            result = jobs.load_result(store, run, trials=True, model=whole)
            if runs.KIND not in run.data.tags:
                store.client.set_tag(run.info.run_id, runs.KIND, "job")
            if not _lies_in(store, run, name) and jobs.also_in(name) not in run.data.tags:
                store.client.set_tag(run.info.run_id, jobs.also_in(name), name)
            return Earlier(result)
    return Earlier()


def _can_resume(store: Store, run: Run, experiment: str) -> bool:
    """Another machine may be writing to its run, and a renamed experiment has left its trials."""
    return (
        run.data.tags.get(runs.JOURNAL) == store.location.journal_id
        and _lies_in(store, run, experiment)
        and store.client.get_experiment_by_name(f"{experiment}/trials") is not None
    )


def _lies_in(store: Store, run: Run, experiment: str) -> bool:
    ids = [each.experiment_id for each in store.experiments() if each.name == experiment]
    return run.info.experiment_id in ids
