import math
from dataclasses import replace

import pytest
import sqlalchemy

from nestling.tracking import bulk, runs
from nestling.tracking.client_writer import ClientWriter
from nestling.tracking.location import Location
from nestling.tracking.store import Store

RECORD = runs.Run(
    "trial 7",
    "FINISHED",
    1000.5,
    1002.25,
    params={"model.C": "0.5", "text": "é'\"; DROP TABLE runs\t\\N\n" + "x" * 7000},
    metrics={"roc_auc": 0.75, "undefined": math.nan, "huge": math.inf, "tiny": -math.inf},
    series={"best_so_far": [(0, 0.5), (1, 0.5), (2, 0.75)]},
    tags={"nestling.kind": "trial", "mlflow.parentRunId": "abc", "mlflow.user": "zoë"},
)


def rows_of(store, run_id):
    with store.engine.connect() as connection:
        query = "SELECT * FROM {} WHERE run_uuid = :id"
        found = {
            table: connection.execute(sqlalchemy.text(query.format(table)), {"id": run_id}).all()
            for table in bulk.COLUMNS
        }
    return {
        table: sorted(repr(row).replace(run_id, "ID") for row in rows)
        for table, rows in found.items()
    }


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_bulk_rows_equal_the_clients(folder, backend, request):
    uri = request.getfixturevalue("postgres") if backend == "postgres" else None
    store = Store(Location.parse(uri), create=True)
    assert isinstance(store.writer, bulk.BulkWriter)
    experiment, written = store.experiment("rows"), []
    for writer in (store.writer, ClientWriter(store.client, 1)):
        store.writer = writer
        whole, opened = store.write(
            [RECORD, runs.Run("study", start=5.0, tags={"a": "b"})], experiment
        )
        while_open = rows_of(store, opened)
        store.write([replace(RECORD, id=opened)], experiment)
        written.append([rows_of(store, whole), while_open, rows_of(store, opened)])
        store.write([replace(RECORD, id=opened, end=1003.0, tags={"a": "c"})], experiment)
        again = store.client.get_run(opened).data
        written[-1].append((again.tags["a"], again.params, again.metrics["roc_auc"]))
        for value in ("first", type(writer).__name__):
            writer.tag_experiment(experiment.experiment_id, {"view": value})
        assert store.client.get_experiment(experiment.experiment_id).tags["view"] == value
    assert written[0] == written[1]
    assert all(written[0][0].values())


def test_an_unknown_schema_goes_through_the_client(folder, make_table, evaluate, stored_runs):
    with Store(Location.parse(None), create=True).engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE params ADD COLUMN future TEXT")
    assert isinstance(Store(Location.parse(None)).writer, ClientWriter)
    evaluate(make_table(), n_trials=2, **{"tracking.enabled": True})
    assert [len(each) for each in stored_runs().values()] == [1, 4, 8]
