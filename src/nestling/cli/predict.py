"""Apply a registered model to a file. A row that it cannot judge gets a note instead."""

import sys
from pathlib import Path

from nestling.cli.common import Parser
from nestling.errors import NestlingError
from nestling.output import refuse_overwrite


def main(arguments: list[str]) -> int:
    parser = Parser("predict", __doc__)
    parser.add_model()
    parser.add_extrapolate()
    parser.add_argument("table", type=Path, help="a file in any format that training reads")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("predictions.csv"),
        help="default: predictions.csv",
    )
    parser.add_argument(
        "--explain", action="store_true", help="add each patient's largest contributions"
    )
    options = parser.read(arguments)
    table, output = options.table, options.output
    refuse_overwrite(table, output)

    from nestling.data.formats.read import format_of
    from nestling.tracking.store import open_store
    from nestling.workflows.predict import predict
    from nestling.workflows.reading import read_model, refuse_overwriting_inputs

    if format_of(output) not in (None, "text"):
        raise NestlingError(f"predict writes CSV. Use -o {output.with_suffix('.csv')}.")

    with open_store(options.uri) as store:
        registered = read_model(store, options.model)
    refuse_overwriting_inputs(output, store, [registered.job])
    lines = predict(registered, table, output, options.extrapolate, options.explain)
    print("\n".join(lines), file=sys.stderr)
    return 0
