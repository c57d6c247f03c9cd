"""Finished jobs and registered models, from the store."""

import sys
from pathlib import Path
from typing import NamedTuple

from nestling.output import refuse_overwrite
from nestling.results import JobResult
from nestling.tracking import versions
from nestling.tracking.finished import finished_jobs
from nestling.tracking.store import Store

FORMAT_1_CAUTION = (
    "This model is from Nestling 0.1 and kept no ranges, so only gross errors in numbers are "
    "caught. Run its sweep and register again for the full checks."
)


class JobFilter(NamedTuple):
    experiment: str | None = None
    dataset: str | None = None
    target: str | None = None


def read_jobs(store: Store, wanted: JobFilter, trials: bool = False) -> list[JobResult]:
    """Newest first. Damaged ones are named on standard error, apart from any JSON or CSV."""
    results, skipped = finished_jobs(store, *wanted, trials)
    for line in skipped:
        print(line, file=sys.stderr)
    return results


class Registered(NamedTuple):
    name: str
    version: int
    job: JobResult
    """With its model."""
    description: str

    @property
    def cautions(self) -> list[str]:
        """What anyone who uses the model must be told."""
        lines = [FORMAT_1_CAUTION] if self.job.format == 1 else []
        return [*lines, self.job.model.caution] if self.job.model.caution else lines


def read_model(store: Store, reference: str) -> Registered:
    version = versions.find_version(store, reference)
    job = versions.load_version(store, version)
    return Registered(version.name, int(version.version), job, version.description or "")


def refuse_overwriting_inputs(output: Path, store: Store, results: list[JobResult]) -> None:
    for source in {store.location.file, *(each.method.dataset.path for each in results)}:
        refuse_overwrite(source, output)
