"""Copy a job's studies to an Optuna storage, which optuna-dashboard can open."""

import shlex

from nestling.cli.common import Parser, job_filter, say


def main(arguments: list[str]) -> int:
    parser = Parser("studies", __doc__)
    parser.add_argument(
        "-o", "--output", default="optuna.db", help="a SQLite file or a URI (default: optuna.db)"
    )
    parser.add_job_filters()
    parser.add_argument("--run", metavar="ID", help="this job, rather than the newest")
    options = parser.read(arguments)

    from nestling.data.wording import count
    from nestling.naming import plain_name
    from nestling.tracking import finished, registry
    from nestling.tracking.store import open_store
    from nestling.workflows.reading import read_jobs
    from nestling.workflows.studies import export_studies

    with open_store(options.uri) as store:
        if options.run:
            job = registry.job_by_id(store, options.run)
        else:
            job = read_jobs(store, job_filter(options))[0]
        job = finished.load_result(store, store.client.get_run(str(job.run_id)), trials=True)
    place, added = export_studies(job, options.output)
    say(
        f"{place} holds the {len(job.studies) + 1} studies of {job.data.name} "
        f"{plain_name(job.method)} (run {job.run_id}): {count(added, 'new one')}."
    )
    say("Their values are from the inner folds, and so are no estimates.", "dim")
    if place.file:
        say(f"Next: {shlex.join(['optuna-dashboard', place.uri])}")
    return 0
