"""Remove the trial runs of ended and deleted jobs. Jobs, their files, studies and models stay."""

from typing import NamedTuple

import sqlalchemy
from mlflow.entities import ViewType
from sqlalchemy.exc import OperationalError

from nestling.errors import NestlingError
from nestling.tracking import bulk, runs, views
from nestling.tracking.store import Store

BATCH = 500
# A job that can still be resumed keeps its trials. One that `mlflow gc` took has no row left.
OLD_TRIALS = sqlalchemy.text(f"""
    SELECT kind.run_uuid FROM tags AS kind
    JOIN runs AS trial ON trial.run_uuid = kind.run_uuid
    JOIN tags AS link ON link.run_uuid = kind.run_uuid AND link.key = '{runs.JOB}'
    LEFT JOIN runs AS job ON job.run_uuid = link.value
    WHERE kind.key = '{runs.KIND}' AND kind.value = 'trial' AND trial.experiment_id IN :experiments
    AND (job.run_uuid IS NULL OR job.lifecycle_stage = 'deleted'
         OR (job.status IN ('FINISHED', 'FAILED') AND job.end_time <= :before))
    ORDER BY kind.run_uuid
""").bindparams(sqlalchemy.bindparam("experiments", expanding=True))

# An experiment holds a limited number of saved views, whose keys begin with their job's id.
STALE_VIEWS = sqlalchemy.text(f"""
    DELETE FROM experiment_tags WHERE experiment_id IN :experiments
    AND key LIKE '{views.PREFIX}{"_" * 32}-%' AND substr(key, :start, 32) NOT IN
        (SELECT run_uuid FROM runs WHERE lifecycle_stage = 'active')
""").bindparams(sqlalchemy.bindparam("experiments", expanding=True))


class Pruned(NamedTuple):
    n_trials: int
    is_shrunk: bool
    """False if the disk had no room to rewrite the database. Later runs still reuse the space."""


def prune(store: Store, before: float) -> Pruned:
    """Remove the trials of deleted jobs, and of those that ended before this time."""
    if store.engine is None or not store.is_bulk:
        raise NestlingError(
            "Only the database can free space. Pass --uri with the SQLite or PostgreSQL store "
            "behind this server."
        )
    # The client sees one workspace, and the others are not ours to prune.
    experiments = [int(each.experiment_id) for each in store.all_experiments(ViewType.ALL)]
    with store.engine.connect() as connection:
        if store.location.file:
            # Neither scratch tables nor wiped pages may need room on the disk.
            connection.exec_driver_sql("PRAGMA temp_store = MEMORY")
            connection.exec_driver_sql("PRAGMA secure_delete = FAST")
        wanted = {"before": int(before * 1000), "experiments": experiments}
        trials = list(connection.execute(OLD_TRIALS, wanted).scalars())
        connection.commit()
        _delete(connection, trials)
        connection.execute(STALE_VIEWS, wanted | {"start": len(views.PREFIX) + 1})
        connection.commit()
        vacuum = "VACUUM" if store.location.file else f"VACUUM FULL {', '.join(bulk.COLUMNS)}"
        try:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(vacuum)
        except OperationalError as error:
            if not _is_full(error):
                raise
            return Pruned(len(trials), is_shrunk=False)
    return Pruned(len(trials), is_shrunk=True)


def _delete(connection: sqlalchemy.Connection, trials: list[str]) -> None:
    """In batches that shrink to fit the disk, since a transaction copies every page it changes."""
    done, size = 0, BATCH
    while batch := trials[done : done + size]:
        try:
            with connection.begin():
                for name in reversed(bulk.COLUMNS):
                    table = sqlalchemy.table(name, sqlalchemy.column("run_uuid"))
                    connection.execute(table.delete().where(table.c.run_uuid.in_(batch)))
        except OperationalError as error:
            if not _is_full(error):
                raise
            if size == 1:
                raise NestlingError(
                    f"The disk has no room even to remove one trial safely, and {done:,} were "
                    "removed. Free 1 MB, and run this again."
                ) from None
            size //= 2
        else:
            done += len(batch)


def _is_full(error: OperationalError) -> bool:
    text = str(error.orig).lower()
    return any(words in text for words in ("disk is full", "no space left", "disk i/o error"))
