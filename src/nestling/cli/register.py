"""Add the best job's model to the registry, as a new version with its estimate."""

import shlex
from typing import TYPE_CHECKING

from nestling.cli.common import Parser, open_store, say

if TYPE_CHECKING:
    from nestling.tracking.registry import Choice


def main(arguments: list[str]) -> int:
    parser = Parser("register", __doc__)
    parser.add_argument("name", help="the registered model's name")
    parser.add_job_filters()
    parser.add_argument("--metric", help="pick by this (default: the tuned metric, or roc_auc)")
    parser.add_argument("--run", metavar="ID", help="this job, rather than the best")
    parser.add_argument("--alias", default="champion", help="default: champion")
    options = parser.read(arguments)

    from nestling.evaluation.comparison import choose_metric, compare
    from nestling.tracking import jobs, registry

    with open_store(options.uri) as store:
        if options.run:
            runs = registry.with_rivals(store, registry.job_run(store, options.run))
        else:
            found = jobs.finished_runs(store, options.experiment, options.dataset, options.target)
            runs = registry.candidates(found)
        results = [jobs.load_result(store, run) for run in runs]
        job, metric = results[0], choose_metric(results, options.metric)
        corrected = None
        if not job.optimistic:
            comparison = compare(results, metric)
            leader = comparison.leader.result
            assert leader
            # A leader that is named by its id was picked all the same.
            if not options.run or leader is job:
                job, corrected = leader, comparison.corrected
        choice = registry.Choice(job, metric, len(results), corrected)
        description = _describe(choice)
        version = registry.register(store, options.name, options.alias, choice, description)
    say(f"Registered {options.name} version {version.version} as @{options.alias}.", "bold")
    say(description, "red" if job.optimistic else None)
    uri = f" --uri {shlex.quote(str(store.location))}" if options.uri else ""
    reference = shlex.quote(f"{options.name}@{options.alias}")
    say(f"Next: nestling predict {reference} new.csv -o out.csv{uri}")
    return 0


def _describe(choice: "Choice") -> str:
    from nestling.cli.standings import describe_splits
    from nestling.naming import job_names

    job, metric, n_jobs, corrected = choice
    rule = job.method.threshold
    if n_jobs == 1:
        how = "Named with --run" if job.optimistic else "The only honest job"
    else:
        how = f"The best of {n_jobs} jobs" if corrected else f"Named with --run, of {n_jobs} jobs"
    lines = [
        f"Job: {job_names([job.method])[0]} (run {job.run_id}).",
        f"{how} on {job.data.name} ({job.data.outcome}), {describe_splits(job.method)}.",
        f"Tuned and fitted on all {job.data.n_rows:,} rows: {job.final_choice}.",
        f"Decision rule: {rule.rule}{f' {rule.value:g}' if rule.value else ''}.",
        f"{metric} {job.estimates[metric]}, with its 95% interval.",
    ]
    if job.optimistic:
        lines.append(f"OPTIMISTIC, not for publication: {job.optimistic}.")
    elif n_jobs > 1 and corrected:
        lines.append(f"Corrected for having been picked: {corrected}. Report this one.")
    elif n_jobs > 1:
        lines.append("It is not the leader, so the estimate has no correction for being picked.")
    lines.append("The estimate describes the procedure that built the model, rerun on each split.")
    return "\n".join(lines)
