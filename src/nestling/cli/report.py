"""Write one self-contained HTML report on the jobs in the store."""

from pathlib import Path

from nestling.cli.common import Parser, job_filter, page, say
from nestling.output import refuse_overwrite


def main(arguments: list[str]) -> int:
    parser = Parser("report", __doc__)
    parser.add_argument(
        "-o", "--output", type=page, default=Path("report.html"), help="default: report.html"
    )
    parser.add_job_filters()
    parser.add_argument("--metric", help="rank by this (default: the one that was tuned)")
    parser.add_figures()
    parser.add_data()
    parser.add_argument(
        "--learning-curve", action="store_true", help="refit the best job on fewer patients"
    )
    options = parser.read(arguments)
    output, figures, data = options.output, options.figures, options.data

    from nestling.config.overrides import hydra_value
    from nestling.data.wording import count
    from nestling.report.document import write_report
    from nestling.tracking.store import open_store
    from nestling.tracking.versions import validations_by_job
    from nestling.workflows.reading import read_jobs, refuse_overwriting_inputs

    with open_store(options.uri) as store:
        results = read_jobs(store, job_filter(options), trials=True)
        validated = validations_by_job(store)
    refuse_overwrite(data, output)
    refuse_overwriting_inputs(output, store, results)
    filters = {name: getattr(options, name) for name in ("dataset", "target", "experiment")}
    shared = {"tracking.experiment": hydra_value(options.experiment)} if options.experiment else {}
    lacking = write_report(
        results,
        output,
        options.metric,
        figures,
        data,
        filters,
        shared,
        options.learning_curve,
        validated,
    )
    for line in lacking:
        say(line, "yellow")
    also = f", and its figures to {figures}" if figures else ""
    say(f"Wrote {output}, on {count(len(results), 'job')}{also}.")
    return 0
