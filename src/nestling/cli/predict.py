"""Apply a registered model to a file. A row that it cannot judge gets a note instead."""

import sys
from pathlib import Path

from nestling.cli.common import Parser, model_cautions, open_store, refuse_overwrite
from nestling.errors import NestlingError


def main(arguments: list[str]) -> int:
    parser = Parser("predict", __doc__)
    parser.add_model()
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

    from nestling.data import wording
    from nestling.data.formats.export import as_csv
    from nestling.data.formats.read import format_of
    from nestling.data.incoming import read_patients, row_names
    from nestling.output import write_whole
    from nestling.predictor.model import MismatchError
    from nestling.tracking import versions

    if format_of(output) not in (None, "text"):
        raise NestlingError(f"predict writes CSV. Use -o {output.with_suffix('.csv')}.")

    with open_store(options.uri) as store:
        version = versions.find_version(store, options.model)
        job = versions.load_version(store, version)
    model, spec = job.model, job.method.dataset
    for source in (spec.path, store.location.file):
        refuse_overwrite(source, output)
    patients = read_patients(table, spec, model.used, job.data.width)
    try:
        reading = model.read(patients, options.extrapolate)
    except MismatchError as error:
        way_out = "Correct the file, or predict all the same with --extrapolate."
        raise MismatchError(error.columns, way_out) from None
    parts = [row_names(patients, spec, model.used), model.answer(reading, model.classes)]
    write_whole(output, as_csv(pd.concat(parts, axis=1)))

    lines = [*patients.notes, *reading.doubts]
    if patients.empty_lines:
        lines.append(f"Left out as empty: {wording.rows(list(patients.empty_lines))}.")
    lines += model_cautions(job)
    n_withheld = reading.is_withheld.sum()
    n_noted = (reading.notes != "").sum() - n_withheld
    lines.append(
        f"Wrote {wording.count(len(patients), 'row')} to {output}, from {version.name} version "
        f"{version.version}: {len(patients) - n_withheld:,} predicted ({n_noted:,} with a note), "
        f"{n_withheld:,} withheld."
    )
    print("\n".join(lines), file=sys.stderr)
    return 0
