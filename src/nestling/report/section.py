"""Sort jobs into the sections of a report: one for each set of jobs that may stand side by side."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from nestling.data.cells.labels import numbered
from nestling.nested.designs import design_of
from nestling.results import Estimate, JobResult
from nestling.stats.cohorts import cohorts
from nestling.stats.comparison import Comparison, choose_metric, compare, ranked
from nestling.stats.metrics import Metric, metrics_of

MOST_FEATURED = 4


class NamedJob(NamedTuple):
    name: str
    result: JobResult


@dataclass(frozen=True)
class Section:
    title: str
    metric: str
    jobs: list[NamedJob]
    """Best first."""
    comparison: Comparison | None
    """None for optimistic jobs, which are never tested or corrected as if they were honest."""

    @property
    def leader(self) -> NamedJob:
        return self.jobs[0]

    @property
    def definition(self) -> Metric:
        """Of the metric that ranks the jobs."""
        return metrics_of(self.leader.result.method)[self.metric]

    @property
    def optimistic(self) -> str | None:
        return self.leader.result.optimistic

    @property
    def yardsticks(self) -> dict[str, dict[str, Estimate]]:
        """Their estimates, by their names."""
        if self.comparison:
            return {each.name: each.estimates for each in self.comparison.yardsticks.values()}
        leader = self.leader.result
        return {name: leader.yardstick_estimates[k] for k, name in leader.yardstick_names.items()}

    @property
    def is_tied(self) -> bool:
        """Whether the leader leads only by being the newest."""
        values = [job.result.estimates[self.metric].value for job in self.jobs]
        return values[0] in values[1:]

    @property
    def featured(self) -> list[NamedJob]:
        """The few jobs that get a curve each: every model's best, or else one model's top jobs."""
        best: dict[str, NamedJob] = {}
        for job in self.jobs:
            best.setdefault(job.result.method.model.name, job)
        return (list(best.values()) if len(best) > 1 else self.jobs)[:MOST_FEATURED]


def sections(results: list[JobResult], metric: str | None = None) -> list[Section]:
    """In the order of `results`, but with every optimistic section after the honest ones."""
    honest, optimistic = [], []
    for cohort in cohorts(results):
        if cohort.honest:
            honest.append(_honest(cohort.honest, metric))
        for reason in dict.fromkeys(result.optimistic for result in cohort.optimistic):
            alike = [result for result in cohort.optimistic if result.optimistic == reason]
            optimistic.append(_optimistic(alike, metric))
    return [*_told_apart(honest), *_told_apart(optimistic)]


def _honest(results: list[JobResult], metric: str | None) -> Section:
    title, prefix = _title(results)
    comparison = compare(results, metric)
    names = numbered([each.name.removeprefix(prefix) for each in comparison.entries])
    entries = [replace(e, name=name) for e, name in zip(comparison.entries, names, strict=True)]
    jobs = [NamedJob(entry.name, entry.result) for entry in entries if entry.result]
    return Section(title, comparison.metric, jobs, replace(comparison, entries=entries))


def _optimistic(results: list[JobResult], metric: str | None) -> Section:
    (title, prefix), shown = _title(results), choose_metric(results, metric)
    order = ranked(results, shown)
    names = numbered([name.removeprefix(prefix) for name, _ in order])
    jobs = [NamedJob(name, result) for name, (_, result) in zip(names, order, strict=True)]
    return Section(title, shown, jobs, None)


def _title(results: list[JobResult]) -> tuple[str, str]:
    """A label that every job has moves to the title, so their names lose the prefix."""
    name, label = results[0].data.name, results[0].method.label
    if label and all(result.method.label == label for result in results):
        return f"{name} ({label})", f"{label}: "
    return name, ""


def _told_apart(found: list[Section]) -> list[Section]:
    """Sections of one title get whichever facts differ between them."""
    facts = [_facts(section.leader.result) for section in found]
    titles, seen = [], Counter[str]()
    for section, own in zip(found, facts, strict=True):
        namesakes = [f for s, f in zip(found, facts, strict=True) if s.title == section.title]
        differing = [fact for i, fact in enumerate(own) if any(f[i] != fact for f in namesakes)]
        title = ", ".join(filter(None, [section.title, *differing]))
        seen[title] += 1
        if seen[title] > 1:
            title += f", data {section.leader.result.data.digest[:8]}"
        titles.append(title)
    return [replace(s, title=title) for s, title in zip(found, numbered(titles), strict=True)]


def _facts(result: JobResult) -> list[str]:
    data, method = result.data, result.method
    return [
        f"target “{data.target}”",
        f"event “{data.classes[1]}”"
        if len(data.classes) == 2
        else data.outcome.rpartition(", ")[2],
        f"{data.n_rows:,} rows",
        f"by {method.unit}",
        f"{len(data.features):,} features",
        design_of(method).in_words(),
        f"seed {method.seed}",
        result.optimistic or "",
    ]
