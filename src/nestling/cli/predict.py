"""Apply a registered model to a file. Rows keep their order and their id columns."""

import sys
from pathlib import Path

from nestling.cli.common import Parser, open_store, refuse_overwrite
from nestling.errors import NestlingError


def main(arguments: list[str]) -> int:
    parser = Parser("predict", __doc__)
    parser.add_argument("model", help="NAME@alias, or NAME/VERSION")
    parser.add_argument("table", type=Path, help="a file in any format that training reads")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("predictions.csv"),
        help="default: predictions.csv",
    )
    options = parser.read(arguments)
    table, output = options.table, options.output
    refuse_overwrite(table, output)

    import pandas as pd

    from nestling.data.formats.read import format_of
    from nestling.data.incoming import read_features, write_csv
    from nestling.tracking import registry

    if format_of(output) not in (None, "text"):
        raise NestlingError(f"predict writes CSV. Use -o {output.with_suffix('.csv')}.")

    with open_store(options.uri) as store:
        version = registry.find_version(store, options.model)
        model, result = registry.load_version(store, version)
    spec = result.method.dataset
    refuse_overwrite(spec.path, output)
    features, ids, notes = read_features(table, spec, model.used, model.levels, result.data.width)
    write_csv(pd.concat([ids, model.predict(features)], axis=1), output)
    for note in notes:
        print(note, file=sys.stderr)
    print(
        f"Wrote {len(features):,} rows to {output}, from {version.name} version {version.version}.",
        file=sys.stderr,
    )
    return 0
