"""Write one self-contained HTML page on a table, with no tuning."""

from pathlib import Path

from nestling.cli.common import Parser, dataset_overrides, say
from nestling.output import refuse_overwrite


def main(arguments: list[str]) -> int:
    parser = Parser("explore", __doc__, store=False)
    parser.add_dataset_settings()
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("explore.html"), help="default: explore.html"
    )
    options = parser.read(arguments)

    from nestling.config.compose import compose_method
    from nestling.report.exploring.explore import explore

    method = compose_method(dataset_overrides(options))
    refuse_overwrite(method.dataset.path, options.output)
    explore(method, options.output)
    say(f"Wrote {options.output}.")
    return 0
