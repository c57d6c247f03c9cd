"""Finished jobs and registered models, from the store."""

import sys
from pathlib import Path
from typing import NamedTuple

from nestling.output import refuse_overwrite
from nestling.registered import Registered
from nestling.results import JobResult
from nestling.tracking import versions
from nestling.tracking.finished import finished_jobs
from nestling.tracking.store import Store


class JobFilter(NamedTuple):
    experiment: str | None = None
    dataset: str | None = None
    target: str | None = None


def read_jobs(store: Store, wanted: JobFilter, trials: bool = False) -> list[JobResult]:
    """Newest first. Damaged jobs are named on standard error, to keep printed JSON clean."""
    results, skipped = finished_jobs(store, *wanted, trials)
    for line in skipped:
        print(line, file=sys.stderr)
    return results


def read_model(store: Store, reference: str) -> Registered:
    return versions.load_version(store, versions.find_version(store, reference))


def refuse_overwriting_inputs(output: Path, store: Store, results: list[JobResult]) -> None:
    for source in {store.location.file, *(each.method.dataset.path for each in results)}:
        refuse_overwrite(source, output)
