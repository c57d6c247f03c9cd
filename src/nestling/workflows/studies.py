"""Copy a job's studies to an Optuna storage, for optuna-dashboard and Optuna's other tools."""

from pathlib import Path

import optuna
import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from nestling.errors import NestlingError
from nestling.naming import plain_name
from nestling.nested.search import quiet_optuna
from nestling.nested.to_optuna import to_optuna
from nestling.results import JobResult
from nestling.tracking.location import Location
from nestling.workflows.standings import SHORT_ID


@quiet_optuna()
def export_studies(job: JobResult, target: str) -> tuple[Location, int]:
    """`target` is a SQLite file or a URI. Returns it, and the number of studies added."""
    place = Location.parse(target if "://" in target else f"sqlite:///{Path(target).expanduser()}")
    prefix = f"{job.data.name} {plain_name(job.method)} {str(job.run_id)[:SHORT_ID]}: "
    added = 0
    try:
        storage = _open(place)
        counts = {s.study_name: s.n_trials for s in optuna.get_all_study_summaries(storage, False)}
        for study in (job.final, *job.studies):
            name = prefix + study.name
            if counts.get(name, -1) >= study.n_trials:
                continue
            if name in counts:  # An earlier export was cut short.
                optuna.delete_study(study_name=name, storage=storage)
            to_optuna(job, study.name, storage, prefix)
            added += 1
    except (SQLAlchemyError, ImportError, RuntimeError) as error:
        cause = " ".join(place.redact(str(getattr(error, "orig", error))).split())[:200]
        raise NestlingError(f"Cannot use {place} as an Optuna storage: {cause}") from None
    return place, added


def _open(place: Location) -> optuna.storages.RDBStorage:
    engine = sqlalchemy.create_engine(place.uri)
    if place.file:
        place.file.parent.mkdir(parents=True, exist_ok=True)
    tables = sqlalchemy.inspect(engine).get_table_names()
    engine.dispose()
    # Both Optuna and MLflow keep their version in one table, so sharing would break the other.
    if tables and "studies" not in tables:
        raise NestlingError(f"{place} holds other tables than Optuna's. Name a new database.")
    storage = optuna.storages.RDBStorage(place.uri)
    if place.file:  # Optuna commits each trial, and a copy that can be made again need not wait.
        storage.engine.dispose()
        sqlalchemy.event.listen(
            storage.engine, "connect", lambda link, _: link.execute("PRAGMA synchronous = OFF")
        )
    return storage
