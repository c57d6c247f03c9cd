"""Apply a registered model to a file."""

from pathlib import Path

import pandas as pd

from nestling.data import wording
from nestling.data.formats.safe_csv import as_csv
from nestling.data.incoming import read_patients, row_names
from nestling.output import write_whole
from nestling.predictor.model import MismatchError
from nestling.registered import Registered


def predict(
    registered: Registered, table: Path, output: Path, extrapolate: bool, explains: bool
) -> list[str]:
    """Write the predictions as CSV, and return what the user should be told."""
    model, (spec, width) = registered.job.model, registered.layout
    patients = read_patients(table, spec, model.used, width)
    try:
        reading = model.read(patients, extrapolate)
    except MismatchError as error:
        way_out = "Correct the file, or predict all the same with --extrapolate."
        raise MismatchError(error.columns, way_out) from None
    answer = model.answer(reading, model.classes)
    parts = [row_names(patients, spec, model.used), answer.drop(columns="note"), answer["note"]]
    if explains:
        from nestling.explaining.contributions import explain

        parts.insert(2, explain(model, reading).largest(with_classes=len(model.classes) > 2))
    write_whole(output, as_csv(pd.concat(parts, axis=1)))

    lines = [*patients.notes, *reading.doubts]
    if patients.empty_lines:
        lines.append(f"Left out as empty: {wording.rows(list(patients.empty_lines))}.")
    if reading.patients is not None:
        n_patients = wording.count(reading.patients.max() + 1, "patient")
        lines.append(f"Each patient's rows share one decision, for {n_patients} in all.")
    n_withheld = reading.is_withheld.sum()
    n_noted = (reading.notes != "").sum() - n_withheld
    return [
        *lines,
        *registered.cautions,
        f"Wrote {wording.count(len(patients), 'row')} to {output}, from {registered.name} version "
        f"{registered.version}: {len(patients) - n_withheld:,} predicted ({n_noted:,} with a "
        f"note), {n_withheld:,} withheld.",
    ]
