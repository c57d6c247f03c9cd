"""Write runs straight into MLflow's tables, many to a transaction.

MLflow's client spends 36 statements and 6 commits on a run, and has no call for many runs. The
rows written here equal the client's (a test holds them to it), and only a known schema gets them.
"""

import math
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import batched, chain

import sqlalchemy
from sqlalchemy.exc import OperationalError

from nestling.tracking.runs import USER, Run

COLUMNS = {
    "runs": (
        "run_uuid", "name", "status", "start_time", "end_time", "experiment_id", "artifact_uri",
        "user_id", "lifecycle_stage", "source_type", "source_name", "entry_point_name",
        "source_version", "deleted_time",
    ),
    "tags": ("run_uuid", "key", "value"),
    "params": ("run_uuid", "key", "value"),
    "metrics": ("run_uuid", "key", "value", "timestamp", "step", "is_nan"),
    "latest_metrics": ("run_uuid", "key", "value", "timestamp", "step", "is_nan"),
}  # fmt: skip
EXPERIMENT_TAGS = {"experiment_tags": ("experiment_id", "key", "value")}
CLIENT_DEFAULTS = ("active", "UNKNOWN", "", "", "", None)
LARGEST = 1.7976931348623157e308
PAUSES = (0.5, 2.0, None)
ROWS_AT_ONCE = 500
"""SQLite takes 32,766 values in one statement."""
ID_STRIDE = 0x111


def is_supported(engine: sqlalchemy.Engine) -> bool:
    if engine.driver not in ("pysqlite", "psycopg"):
        return False
    inspector = sqlalchemy.inspect(engine)
    return all(
        inspector.has_table(table)
        and {column["name"] for column in inspector.get_columns(table)} == set(columns)
        for table, columns in (COLUMNS | EXPERIMENT_TAGS).items()
    )


class BulkWriter:
    batch_size = 2000

    def __init__(self, engine: sqlalchemy.Engine) -> None:
        self._engine = engine

    def write(self, runs: list[Run], experiment_id: str, artifacts: str) -> list[str]:
        """Create or end each run, all or none. Returns their ids."""
        # Neighbouring ids keep the index inserts on a few pages, however large the store is. They
        # differ within their first eight digits, which is all that MLflow's legends show.
        first = secrets.randbits(32)
        ids = [
            run.id or f"{(first + index * ID_STRIDE) % 2**32:08x}{secrets.token_hex(12)}"
            for index, run in enumerate(runs)
        ]
        rows: dict[str, list[tuple]] = defaultdict(list)
        endings = []
        for run_id, run in zip(ids, runs, strict=True):
            start, end = int(run.start * 1000), run.end and int(run.end * 1000)
            if run.id:
                endings.append({"id": run_id, "status": run.status, "end": end})
            else:
                place = (int(experiment_id), f"{artifacts}/{run_id}/artifacts")
                user = run.tags.get(USER, "unknown")
                rows["runs"].append(
                    (run_id, run.name, run.status, start, end, *place, user, *CLIENT_DEFAULTS)
                )
                rows["tags"].append((run_id, "mlflow.runName", run.name))
            rows["tags"] += [(run_id, *item) for item in run.tags.items()]
            rows["params"] += [(run_id, *item) for item in run.params.items()]
            single = [_metric(run_id, key, value, end, 0) for key, value in run.metrics.items()]
            rows["metrics"] += single
            rows["latest_metrics"] += single
            for key, points in run.series.items():
                rows["metrics"] += [_metric(run_id, key, v, end, step) for step, v in points]
                rows["latest_metrics"].append(rows["metrics"][-1])
        _patiently(lambda: self._commit(rows, endings))
        return ids

    def tag_experiment(self, experiment_id: str, tags: dict[str, str]) -> None:
        upsert = sqlalchemy.text(
            'INSERT INTO experiment_tags (experiment_id, "key", value) VALUES (:id, :key, :value) '
            'ON CONFLICT ("key", experiment_id) DO UPDATE SET value = excluded.value'
        )
        rows = [{"id": int(experiment_id), "key": k, "value": v} for k, v in tags.items()]

        def commit() -> None:
            with self._engine.begin() as connection:
                connection.execute(upsert, rows)

        _patiently(commit)

    def _commit(self, rows: dict[str, list[tuple]], endings: list[dict]) -> None:
        with self._engine.begin() as connection:
            if endings:
                update = "UPDATE runs SET status = :status, end_time = :end WHERE run_uuid = :id"
                connection.execute(sqlalchemy.text(update), endings)
                _make_way(connection, rows, {each["id"] for each in endings})
            for table, names in COLUMNS.items():
                if not rows[table]:
                    continue
                columns = ", ".join(f'"{name}"' for name in names)
                if self._engine.driver == "pysqlite":
                    marks = f"({', '.join('?' * len(names))})"
                    for batch in batched(rows[table], ROWS_AT_ONCE, strict=False):
                        values = ", ".join([marks] * len(batch))
                        insert = f"INSERT INTO {table} ({columns}) VALUES {values}"
                        connection.exec_driver_sql(insert, tuple(chain.from_iterable(batch)))
                    continue
                with connection.connection.cursor().copy(
                    f"COPY {table} ({columns}) FROM STDIN"
                ) as copy:
                    for row in rows[table]:
                        copy.write_row(row)


def _make_way(connection: sqlalchemy.Connection, rows: dict[str, list[tuple]], ids: set) -> None:
    """A run that ends may have some of the keys already, and the client would replace them."""
    for table in ("tags", "params", "latest_metrics"):
        if keys := [{"id": row[0], "key": row[1]} for row in rows[table] if row[0] in ids]:
            delete = f'DELETE FROM {table} WHERE run_uuid = :id AND "key" = :key'
            connection.execute(sqlalchemy.text(delete), keys)


def _patiently(commit: Callable[[], None]) -> None:
    for pause in PAUSES:
        try:
            commit()
            break
        except OperationalError:  # a busy file or a dropped connection may recover
            if pause is None:
                raise
            time.sleep(pause)


def _metric(run_id: str, key: str, value: float, timestamp: float | None, step: int) -> tuple:
    if math.isfinite(value):
        return run_id, key, value, timestamp, step, False
    is_nan = math.isnan(value)
    return run_id, key, 0.0 if is_nan else math.copysign(LARGEST, value), timestamp, step, is_nan
