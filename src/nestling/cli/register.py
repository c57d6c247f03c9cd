"""Add the best job's model to the registry, as a new version with its estimate."""

from functools import partial
from typing import TYPE_CHECKING

from nestling.cli.common import Parser, open_store, read_jobs, say

if TYPE_CHECKING:
    from nestling.results import JobResult
    from nestling.tracking.registry import Choice


def main(arguments: list[str]) -> int:
    parser = Parser("register", __doc__)
    parser.add_argument("name", help="the registered model's name")
    parser.add_job_filters()
    parser.add_argument("--metric", help="pick by this (default: the tuned metric, or roc_auc)")
    parser.add_argument("--run", metavar="ID", help="this job, rather than the best")
    parser.add_argument("--alias", default="champion", help="default: champion")
    options = parser.read(arguments)
    name, alias = options.name, options.alias

    from nestling.tracking import registry, versions
    from nestling.workflows.choosing import choose_best, choose_named

    registry.check_names(name, alias)
    with open_store(options.uri) as store:
        in_use = versions.in_use(store, name, alias)
        if options.run:
            job = registry.job_by_id(store, options.run)
            results = read_jobs(store, options.experiment, job.data.name)
            choice = choose_named(job, results, options.metric)
        else:
            results = read_jobs(store, options.experiment, options.dataset, options.target)
            kept = {"metric": options.metric, "experiment": options.experiment}
            kept["alias"] = alias if alias != "champion" else None
            typed = [f"--{option}={value}" for option, value in kept.items() if value]
            again = partial(store.location.command, "register", name, *typed)
            choice = choose_best(results, options.metric, in_use, again)
        description = _describe(choice, results, is_named=bool(options.run))
        version = registry.register(store, name, alias, choice, description)
    say(f"Registered {name} version {version.version} as @{alias}.", "bold")
    say(description, "red" if choice.job.optimistic else None)
    if in_use.rule and in_use.rule != choice.job.method.threshold:
        say(f"Until now, @{alias} had the rule {registry.rule_in_words(in_use.rule)}.", "yellow")
    next_step = store.location.command("predict", f"{name}@{alias}", "new.csv", "-o", "out.csv")
    say(f"Next, with your own file: {next_step}")
    return 0


def _describe(choice: "Choice", results: list["JobResult"], is_named: bool) -> str:
    from nestling.data.wording import count
    from nestling.naming import job_names
    from nestling.tracking.registry import rule_in_words
    from nestling.workflows.standings import describe_splits

    job, metric, n_jobs, corrected = choice
    if n_jobs > 1:
        how = f"The best of {n_jobs} jobs" if corrected else f"Named with --run, of {n_jobs} jobs"
    else:
        how = "Named with --run" if is_named else "The only honest job with these splits"
    rule = f"Decision rule: {rule_in_words(job.method.threshold)}."
    if len(job.data.classes) > 2 and job.method.threshold.rule != "model":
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
