"""What a store already holds of a job that is about to run."""

from collections.abc import Iterator
from typing import NamedTuple

from mlflow.entities import Run

from nestling.results import JobResult
from nestling.settings import Execution
from nestling.tracking import finished, job_files, runs
from nestling.tracking.recorder import UNFINISHED
from nestling.tracking.store import Store


class Earlier(NamedTuple):
    result: JobResult | None = None
    unfinished: str | None = None
    """The id of a run to resume."""


def find_earlier(store: Store, key: str, execution: Execution, whole: bool) -> Earlier:
    """A damaged job counts as unfinished, so running its command again repairs it."""
    name = execution.tracking.experiment
    for run in store.search(store.experiments(), {runs.KEY: key}):
        # Another machine may still be writing to a run of its own.
        is_ours = run.data.tags.get(runs.JOURNAL) == store.location.journal_id
        if run.info.status in UNFINISHED and is_ours and _has_its_trials(store, run, name):
            return Earlier(unfinished=run.info.run_id)
        if run.info.status != "FINISHED":
            continue
        if execution.force:
            break
        try:
            result = finished.load_result(store, run, trials=True, model=whole)
        except job_files.DamagedError:
            # In its own run, so that versions registered from it work again. MLflow's client
            # could not replace a param, should the result differ on this machine.
            if store.is_bulk and _has_its_trials(store, run, name):
                return Earlier(unfinished=run.info.run_id)
            continue
        if runs.KIND not in run.data.tags:
            store.client.set_tag(run.info.run_id, runs.KIND, "job")
        if not _lies_in(store, run, name):
            # By id, so that the job stays with the experiment if that is renamed.
            asked = store.experiment(name, execution.tracking.artifacts)
            store.client.set_tag(run.info.run_id, finished.also_in(asked.experiment_id), name)
        return Earlier(result)
    return Earlier()


def _has_its_trials(store: Store, run: Run, experiment: str) -> bool:
    """False once its experiment has been renamed, which leaves the trials under the old name."""
    trials = store.client.get_experiment_by_name(f"{experiment}/trials")
    return trials is not None and _lies_in(store, run, experiment)


def _lies_in(store: Store, run: Run, experiment: str) -> bool:
    ids = [each.experiment_id for each in store.experiments() if each.name == experiment]
    return run.info.experiment_id in ids


def earlier_journals(store: Store, scores_key: str) -> Iterator[bytes]:
    """The compressed journals of the finished jobs with this key. A lost one only costs time."""
    for run in store.search(store.experiments(), {runs.SCORES_KEY: scores_key}):
        if run.info.status != "FINISHED":
            continue
        with finished.folder(store, run, [job_files.JOURNAL]) as (folder, _):
            if (file := folder / job_files.JOURNAL).exists():
                yield file.read_bytes()
