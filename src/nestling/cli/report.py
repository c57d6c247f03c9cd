"""Write one self-contained HTML report on the jobs in the store."""

from pathlib import Path

from nestling.cli.common import Parser, job_filter, say
from nestling.errors import NestlingError
from nestling.output import refuse_overwrite


def main(arguments: list[str]) -> int:
    parser = Parser("report", __doc__)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), help="default: report.html"
    )
    parser.add_job_filters()
    parser.add_argument("--metric", help="rank by this (default: the one that was tuned)")
    parser.add_argument(
        "--figures", type=Path, metavar="DIR", help="also save each figure as SVG and 300 dpi PNG"
    )
    parser.add_argument("--data", type=Path, metavar="PATH", help="the table, if it has moved")
    parser.add_argument(
        "--learning-curve", action="store_true", help="refit the best job on fewer patients"
    )
    options = parser.read(arguments)
    output, figures = options.output, options.figures
    data = options.data and options.data.expanduser()
    if data and not data.exists():
        raise NestlingError(f"There is no table at {data}. Check --data.")
    if output.is_dir():
        raise NestlingError(f"{output} is a folder. Give -o a file name, such as report.html.")
    if figures and figures.is_file():
        raise NestlingError(f"{figures} is a file. Give --figures a folder.")

    from nestling.config.overrides import hydra_value
    from nestling.data.wording import count
    from nestling.report.document import write_report
    from nestling.tracking.store import open_store
    from nestling.workflows.reading import read_jobs, refuse_overwriting_inputs

    with open_store(options.uri) as store:
        results = read_jobs(store, job_filter(options), trials=True)
    refuse_overwrite(data, output)
    refuse_overwriting_inputs(output, store, results)
    filters = {name: getattr(options, name) for name in ("dataset", "target", "experiment")}
    shared = {"tracking.experiment": hydra_value(options.experiment)} if options.experiment else {}
    lacking = write_report(
        results, output, options.metric, figures, data, filters, shared, options.learning_curve
    )
    for line in lacking:
        say(line, "yellow")
    also = f", and its figures to {figures}" if figures else ""
    say(f"Wrote {output}, on {count(len(results), 'job')}{also}.")
    return 0
