"""Read finished jobs back from the store: each once, wherever it lies."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError, unknown
from nestling.results import JobResult
from nestling.tracking import job_files, runs
from nestling.tracking.job_files import DamagedError
from nestling.tracking.store import IS_JOB, Store


class Jobs(NamedTuple):
    results: list[JobResult]
    """Newest first."""
    skipped: list[str]
    """A line on each damaged job."""


def finished_jobs(
    store: Store,
    experiment: str | None = None,
    dataset: str | None = None,
    target: str | None = None,
    trials: bool = False,
) -> Jobs:
    found = finished_runs(store)
    if experiment is not None:
        found = _in_experiment(store, found, experiment)
    if not found:
        raise NestlingError(
            f"The store at {store.location} has no finished job. Run a sweep first."
        )
    if dataset is not None:
        names = sorted({run.data.params["dataset"] for run in found})
        if dataset not in names:
            raise unknown("dataset", dataset, names)
        found = [run for run in found if run.data.params["dataset"] == dataset]
    results, skipped = _each_once(store, found, trials)
    if not results:
        raise NestlingError(" ".join(["No job can be read.", *skipped[:3]]))
    return Jobs(results if target is None else _with_target(results, target), skipped)


def finished_runs(store: Store) -> list[Run]:
    """Newest first."""
    found = store.search_by(store.experiments(), f"{IS_JOB} and attributes.status = 'FINISHED'")
    return list(found)


def task_of(result: JobResult) -> str:
    """The target and, with two classes, its event, as `--target` takes them."""
    data = result.data
    return f"{data.target}:{data.classes[1]}" if len(data.classes) == 2 else data.target


def also_in(experiment_id: str) -> str:
    """The tag of a job that a command asked of this experiment, and found in another."""
    return f"nestling.also_in.{experiment_id}"


def load_result(store: Store, run: Run, trials: bool = False, model: bool = False) -> JobResult:
    """Raises DamagedError if a file is missing or cut short."""
    task = run.data.params.get("task", "classification")
    needed = job_files.needed_to_compare(task, int(run.data.tags.get(runs.N_SCORES, 0)))
    with folder(store, run, None if trials or model else needed) as (path, is_whole):
        result = job_files.load(path, run.info.run_id, trials, model)
        if is_whole:
            job_files.check_unread(path)
    result.started, result.store = run.info.start_time, store.location.uri
    return result


@contextmanager
def folder(
    store: Store, run: Run, names: Sequence[str] | None = None
) -> Iterator[tuple[Path, bool]]:
    """The run's files on this machine, and whether that is all of them or only those named."""
    if path := store.local_path(run.info.artifact_uri):
        yield path, True
        return
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or [""]:
            try:
                store.client.download_artifacts(run.info.run_id, name, scratch)
            except MlflowException, OSError:
                # Listing fails too if the server is at fault, and the job then is not.
                listed = [each.path for each in store.client.list_artifacts(run.info.run_id)]
                if not name or name in listed:
                    raise
        yield Path(scratch), names is None


def _in_experiment(store: Store, found: list[Run], name: str) -> list[Run]:
    named = store.client.get_experiment_by_name(name)
    if named is None:
        raise unknown("experiment", name, [each.name for each in store.job_experiments()])
    own_id, tag = named.experiment_id, also_in(named.experiment_id)
    return [run for run in found if run.info.experiment_id == own_id or tag in run.data.tags]


def _each_once(store: Store, found: list[Run], trials: bool) -> Jobs:
    """Of the sound runs of each job, the newest among those with the most permutations."""
    results: dict[tuple, JobResult] = {}
    damaged: dict[str, str] = {}
    sound_keys = set()
    for run in found:
        key = run.data.tags.get(runs.KEY, run.info.run_id)
        if key in sound_keys:
            continue
        try:
            result = load_result(store, run, trials)
        except DamagedError as error:
            damaged.setdefault(
                key,
                f"Skipped the job '{run.info.run_name}' (run {run.info.run_id}): {error}. Run its "
                "sweep again, or delete the run in MLflow.",
            )
            continue
        sound_keys.add(key)
        newer = results.setdefault(result.work, result)
        if result.method.permutations > newer.method.permutations:
            result.started = newer.started  # a tie goes to the job that ran last
            results[result.work] = result
    return Jobs(list(results.values()), [v for k, v in damaged.items() if k not in sound_keys])


def _with_target(results: list[JobResult], wanted: str) -> list[JobResult]:
    """A target's name alone stands for each of its events."""
    chosen = [each for each in results if task_of(each) == wanted]
    chosen = chosen or [each for each in results if each.data.target == wanted]
    if not chosen:
        raise unknown("target", wanted, sorted(set(map(task_of, results))))
    return chosen
