"""Add a job's model to the registry, as a new version with its estimate."""

from functools import partial
from typing import NamedTuple

from nestling.data.wording import count
from nestling.naming import job_names
from nestling.results import JobResult
from nestling.tracking import registry, versions
from nestling.tracking.registry import Choice
from nestling.tracking.store import Store
from nestling.workflows.choosing import choose_best, choose_named
from nestling.workflows.standings import describe_splits


class Registration(NamedTuple):
    version: int
    description: str
    """Which job it is, how it was picked, and the estimate to report."""
    optimistic: str | None
    former_rule: str | None
    """The decision rule that the alias had, if this version has another."""


def register(
    store: Store,
    name: str,
    alias: str,
    results: list[JobResult],
    metric: str | None = None,
    named: JobResult | None = None,
    experiment: str | None = None,
) -> Registration:
    """The best of `results`, which are newest first, or else the `named` job beside them."""
    registry.check_names(name, alias)
    in_use = versions.in_use(store, name, alias)
    if named:
        choice = choose_named(named, results, metric)
    else:
        kept = {"metric": metric, "experiment": experiment}
        kept["alias"] = alias if alias != "champion" else None
        typed = [f"--{option}={value}" for option, value in kept.items() if value]
        again = partial(store.location.command, "register", name, *typed)
        choice = choose_best(results, metric, in_use, again)
    description = _describe(choice, results, is_named=named is not None)
    version = int(registry.register(store, name, alias, choice, description).version)
    rule = in_use.rule if in_use.rule != choice.job.method.threshold else None
    former_rule = rule.in_words if rule else None
    return Registration(version, description, choice.job.optimistic, former_rule)


def _describe(choice: Choice, results: list[JobResult], is_named: bool) -> str:
    job, metric, n_jobs, corrected = choice
    if n_jobs > 1:
        how = f"The best of {n_jobs} jobs" if corrected else f"Named by the user, of {n_jobs} jobs"
    else:
        how = "Named by the user" if is_named else "The only honest job with these splits"
    rule = f"Decision rule: {job.method.threshold.in_words}."
    if not job.data.classes:
        rule = (
            f"Its 95% prediction intervals covered {job.estimates['coverage']} of held-out values."
        )
    elif len(job.data.classes) > 2 and job.method.threshold.rule != "model":
        rule = "Decision rule: the class with the largest probability relative to its prevalence."
    elif (threshold := job.final.threshold) is not None:
        event = job.data.classes[1]
        rule += f" Threshold: it predicts '{event}' from a probability of {threshold:.4g}."
    lines = [f"OPTIMISTIC, not for publication: {job.optimistic}."] if job.optimistic else []
    lines += [
        f"Job: {job_names([job.method])[0]} (run {job.run_id}).",
        f"{how} on {job.data.name} ({job.data.outcome}), {describe_splits(job.method)}.",
        f"Tuned and fitted on all {job.data.n_rows:,} rows: {job.final_choice}.",
        rule,
        f"{metric} {job.estimates[metric]}, with its 95% interval.",
    ]
    if n_jobs > 1 and corrected:
        lines.append(f"Corrected for having been picked: {corrected}. Report this one.")
    elif n_jobs > 1:
        lines.append("It is not the leader, so the estimate has no correction for being picked.")
    alike = [each for each in results if each.data.outcome == job.data.outcome]
    if not job.optimistic and (n_apart := sum(not each.optimistic for each in alike) - n_jobs) > 0:
        lines.append(f"Not compared, for having other data or splits: {count(n_apart, 'job')}.")
    lines.append("The estimate describes the procedure that built the model, rerun on each split.")
    return "\n".join(lines)
