"""Which job `register` ships, and when that is the user's to say."""

import shlex
from collections.abc import Callable
from datetime import datetime

from nestling.errors import NestlingError
from nestling.results import JobResult
from nestling.stats.cohorts import cohorts
from nestling.stats.comparison import choose_metric, compare, contests, ranked
from nestling.tracking.finished import task_of
from nestling.tracking.registry import Choice
from nestling.tracking.versions import InUse
from nestling.workflows.standings import SHORT_ID, describe_splits

Command = Callable[..., str]
"""The command that was typed, with these further arguments."""


def choose_best(
    results: list[JobResult], metric: str | None, in_use: InUse, command: Command
) -> Choice:
    """The best honest job, if all can be ranked together and the alias keeps outcome and rule."""
    for option, name_of in (("dataset", lambda job: job.data.name), ("target", task_of)):
        if len(names := sorted(set(map(name_of, results)))) > 1:
            raise NestlingError(
                f"These jobs have several {option}s. Add --{option} with one of: "
                f"{', '.join(map(shlex.quote, names))}"
            )
    if len(tasks := sorted({job.method.task for job in results})) > 1:
        own = [[job for job in results if job.method.task == task] for task in tasks]
        leaders = [ranked(s, choose_metric(s, None))[0] for jobs in own for s in contests(jobs)]
        raise NestlingError(
            _offer(f"These jobs have the tasks {' and '.join(tasks)}.", leaders, None, command)
        )
    found = contests(results, metric)
    if not found:
        raise NestlingError(
            f"Every one of these jobs is optimistic ({results[0].optimistic}). "
            "Run a nested, grouped one, or name a job with --run."
        )
    if len(found) > 1:
        leaders = [ranked(each, choose_metric(each, metric))[0] for each in found]
        problem = "These jobs differ in their data or splits, so they cannot be ranked together."
        if len(cohorts([job for each in found for job in each])) == 1:
            problem = "These jobs differ in their features, and only you know which may be used."
        raise NestlingError(
            _offer(f"{problem} Each kind has its leader.", leaders, metric, command)
        )
    choice = _choice(found[0], metric)
    jobs = ranked(found[0], choice.metric)
    data, rule = choice.job.data, choice.job.method.threshold
    if in_use.predicts_otherwise(choice.job):
        event = f", event '{in_use.event}'" if in_use.event else ""
        problem = (
            f"The alias predicts target '{in_use.target}'{event}, and the leader predicts "
            f"{data.outcome}. Use another model name, unless you mean to change that."
        )
        raise NestlingError(_offer(problem, jobs[:1], metric, command))
    if in_use.rule and rule != in_use.rule:
        keeping = [job for job in jobs if job[1].method.threshold == in_use.rule][:1]
        problem = (
            f"The alias has the decision rule {in_use.rule.in_words}, and the leader has "
            f"{rule.in_words}, which would change which patients are flagged."
        )
        raise NestlingError(_offer(problem, [*keeping, jobs[0]], metric, command))
    return choice


def choose_named(job: JobResult, results: list[JobResult], metric: str | None) -> Choice:
    """A leader that is named by its id was picked all the same, and gets the correction."""
    if job.optimistic:
        return Choice(job, choose_metric([job], metric), 1, None)
    others = [each for each in results if each.work != job.work]
    choice = _choice(cohorts([job, *others])[0].honest, metric)
    return choice if choice.job is job else choice._replace(job=job, corrected=None)


def _choice(rivals: list[JobResult], metric: str | None) -> Choice:
    found = compare(rivals, metric)
    assert found.leader.result
    return Choice(found.leader.result, found.metric, len(rivals), found.corrected)


def _offer(
    problem: str, jobs: list[tuple[str, JobResult]], metric: str | None, command: Command
) -> str:
    lines = [f"{problem} Nothing was registered. Choose one:"]
    for name, job in jobs:
        data, shown = job.data, choose_metric([job], metric)
        patients = f" of {data.n_patients:,} patients" if data.n_patients else ""
        rule = f", decision rule {job.method.threshold.in_words}" if data.classes else ""
        lines += [
            f"- {name}{rule}: {shown} "
            f"{job.estimates[shown]}. {data.n_rows:,} rows{patients}, {len(data.features):,} "
            f"features, {describe_splits(job.method)}. Data hash {data.digest[:SHORT_ID]}, "
            f"run on {datetime.fromtimestamp(job.started / 1000):%Y-%m-%d at %H:%M}.",
            f"  {command('--run', str(job.run_id)[:SHORT_ID])}",
        ]
    return "\n".join(lines)
