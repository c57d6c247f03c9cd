"""Rank jobs, in a table for each set that shares its data and splits."""

from nestling.results import JobResult
from nestling.stats.cohorts import cohorts
from nestling.workflows.standings import Standings


def compare(results: list[JobResult], metric: str | None = None) -> list[Standings]:
    by_dataset = sorted(cohorts(results), key=lambda each: each.any_job.data.name)
    return [Standings(cohort, metric) for cohort in by_dataset]
