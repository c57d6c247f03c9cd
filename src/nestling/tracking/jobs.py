"""Read finished jobs back from the store."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow.entities import Run
from mlflow.utils.file_utils import local_file_uri_to_path

from nestling.errors import NestlingError, unknown
from nestling.results import YARDSTICKS, JobResult
from nestling.tracking import files, runs
from nestling.tracking.store import Store


def finished_runs(
    store: Store,
    experiment: str | None = None,
    dataset: str | None = None,
    target: str | None = None,
) -> list[Run]:
    """Newest first. A job that was run again counts once."""
    experiments = store.job_experiments()
    if experiment is not None:
        named = store.client.get_experiment_by_name(experiment)
        if named is None:
            raise unknown("experiment", experiment, [each.name for each in experiments])
        experiments = [named]
    newest: dict[str, Run] = {}
    for run in store.search(experiments, {runs.KIND: "job"}):
        if run.info.status == "FINISHED":
            newest.setdefault(run.data.tags[runs.KEY], run)
    if not newest:
        raise NestlingError(
            f"The store at {store.location} has no finished job. Run a sweep first."
        )
    found = list(newest.values())
    if dataset is not None:
        found = _tagged(found, runs.DATASET, "dataset", dataset)
    return found if target is None else _tagged(found, runs.TASK, "target", target)


def _tagged(found: list[Run], tag: str, kind: str, wanted: str) -> list[Run]:
    """A target's name alone stands for each of its events."""
    chosen = [run for run in found if run.data.tags[tag] == wanted]
    if not chosen and tag == runs.TASK:
        chosen = [run for run in found if run.data.tags[tag].startswith(f"{wanted}:")]
    if not chosen:
        raise unknown(kind, wanted, sorted({run.data.tags[tag] for run in found}))
    return chosen


def load_result(store: Store, run: Run, trials: bool = False, model: bool = False) -> JobResult:
    with folder(store, run, whole=trials or model) as path:
        result = files.load(path, run.info.run_id, trials, model)
    result.started = run.info.start_time
    return result


@contextmanager
def folder(store: Store, run: Run, whole: bool) -> Iterator[Path]:
    """The run's files on this machine."""
    if run.info.artifact_uri.startswith(("file:", "/")):
        yield Path(local_file_uri_to_path(run.info.artifact_uri))
        return
    names = ["result.json", "predictions.csv", *(f"predictions_{y}.csv" for y in YARDSTICKS)]
    with tempfile.TemporaryDirectory() as scratch:
        for name in [""] if whole else names:
            store.client.download_artifacts(run.info.run_id, name, scratch)
        yield Path(scratch)
