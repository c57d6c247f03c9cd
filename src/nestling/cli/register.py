"""Add the best job's model to the registry, as a new version with its estimate."""

from nestling.cli.common import Parser, job_filter, say


def main(arguments: list[str]) -> int:
    parser = Parser("register", __doc__)
    parser.add_argument("name", help="the registered model's name")
    parser.add_job_filters()
    parser.add_argument(
        "--metric", help="pick by this (default: the tuned metric, or the task's own)"
    )
    parser.add_argument("--run", metavar="ID", help="this job, rather than the best")
    parser.add_argument("--alias", default="champion", help="default: champion")
    options = parser.read(arguments)
    name, alias = options.name, options.alias

    from nestling.tracking import registry
    from nestling.tracking.store import open_store
    from nestling.workflows.reading import JobFilter, read_jobs
    from nestling.workflows.register import register

    registry.check_names(name, alias)
    with open_store(options.uri) as store:
        named = registry.job_by_id(store, options.run) if options.run else None
        wanted = JobFilter(options.experiment, named.data.name) if named else job_filter(options)
        results = read_jobs(store, wanted)
        done = register(store, name, alias, results, options.metric, named, options.experiment)
    say(f"Registered {name} version {done.version} as @{alias}.", "bold")
    say(done.description, "red" if done.optimistic else None)
    if done.former_rule:
        say(f"Until now, @{alias} had the rule {done.former_rule}.", "yellow")
    next_step = store.location.command("predict", f"{name}@{alias}", "new.csv", "-o", "out.csv")
    say(f"Next, with your own file: {next_step}")
    return 0
