"""Write a model card and, for an additive model, its equation, nomogram and calculator."""

from pathlib import Path

from nestling.cli.common import Parser, say
from nestling.errors import NestlingError


def main(arguments: list[str]) -> int:
    parser = Parser("export", __doc__)
    parser.add_model()
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("export"), metavar="DIR", help="default: export"
    )
    parser.add_argument(
        "--unit",
        action="append",
        default=[],
        metavar="COLUMN=UNIT",
        help="a predictor's unit to show, as in chol=mg/dL; give it once for each",
    )
    parser.add_data()
    options = parser.read(arguments)
    for text in (text for text in options.unit if "=" not in text):
        raise NestlingError(f"--unit takes COLUMN=UNIT, as in age=years, and not '{text}'.")
    units = dict(text.rsplit("=", 1) for text in options.unit)

    from nestling.tracking.store import open_store
    from nestling.workflows.export import export
    from nestling.workflows.reading import read_model

    with open_store(options.uri) as store:
        registered = read_model(store, options.model)
        lines = export(store, registered, options.output, units, options.data)
    for line in lines:
        say(line)
    return 0
