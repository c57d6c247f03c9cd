"""A registered model as files for a paper and for the ward."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from nestling.data.cells.spelling import name_key
from nestling.data.wording import listing
from nestling.errors import NestlingError, unknown
from nestling.output import write_whole
from nestling.registered import Registered
from nestling.report.model_pages.bundle import FILES, write_bundle
from nestling.tracking import versions
from nestling.tracking.finished import finished_jobs
from nestling.tracking.store import Store
from nestling.workflows.reading import refuse_overwriting_inputs


def export(
    store: Store, registered: Registered, folder: Path, units: Mapping[str, str], data: Path | None
) -> list[str]:
    """Write the files, and return what the user should be told."""
    job, folder = registered.job, folder.expanduser()
    if folder.is_file():
        raise NestlingError(f"{folder} is a file. Give -o a folder.")
    names = {name_key(name): name for name in job.model.used}
    for name in (name for name in units if name_key(name) not in names):
        raise unknown("predictor", name, job.model.used)
    named_units = {names[name_key(name)]: unit for name, unit in units.items()}
    try:
        others = finished_jobs(store, dataset=job.data.name).results
    except NestlingError:  # The model outlives a job that was deleted in the UI.
        others = []
    validations = versions.validations_of(store, registered)
    with tempfile.TemporaryDirectory() as scratch:
        notes = write_bundle(Path(scratch), registered, others, validations, named_units, data)
        written = [name for name in FILES if Path(scratch, name).exists()]
        # Left beside this card, another model's calculator would pass for this one's.
        if stale := [name for name in FILES if name not in written and (folder / name).exists()]:
            raise NestlingError(
                f"{folder} holds {listing(stale, 10)}, which this model does not have. Remove "
                "them, or choose another folder."
            )
        for name in written:
            refuse_overwriting_inputs(folder / name, store, [job])
        for name in written:
            write_whole(folder / name, Path(scratch, name).read_bytes())
    return [*registered.cautions, *notes, f"Wrote to {folder}: {', '.join(written)}."]
