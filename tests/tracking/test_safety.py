"""A store that others share: nothing harms it, and every job in it is found once."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
from mlflow import MlflowClient

from nestling.tracking import embedded, prune
from nestling.tracking.location import Location

JOB = ["dataset.path=cohort.csv", "dataset.target=outcome", "model=logreg", "n_trials=2"]
JOB += ["cv.outer=2", "cv.repeats=1", "cv.inner=2", "cv.inner_repeats=1", "n_jobs=1"]
STORE = Path("mlruns/mlflow.db")
MAKE_OLDER = """
import sys, sqlalchemy
from alembic import command
from mlflow.store.db import utils
engine, config = sqlalchemy.create_engine(sys.argv[1]), utils._get_alembic_config(sys.argv[1])
with engine.begin() as connection:
    config.attributes["connection"] = connection
    command.downgrade(config, "-1")
"""


@pytest.fixture
def client(folder, make_table):
    make_table().to_csv("cohort.csv", index=False)
    return lambda: MlflowClient(*[Location.parse(None).uri] * 2)


def sql(statement, file=STORE):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def n_jobs(call, *options):
    printed = call("compare", "--json", *options)
    cohorts = json.JSONDecoder().raw_decode(printed)[0]["cohorts"]
    return sum(len(each["jobs"]) for each in cohorts)


def make_older(file):
    subprocess.run([sys.executable, "-c", MAKE_OLDER, f"sqlite:///{file}"], check=True)


def test_somebodys_older_database_is_left_for_its_owner_to_upgrade(client, call):
    call(*JOB)
    shutil.copy(STORE, "team.db")
    sql("UPDATE experiments SET artifact_location = '/srv/0' WHERE experiment_id = 0", "team.db")
    make_older("team.db")
    before = Path("team.db").read_bytes()
    for command in (["compare"], ["prune"], ["register", "m"], ["ui"], JOB):
        printed = call(*command, "tracking.uri=team.db", code=2)
        assert "is older than MLflow" in printed and Path("team.db").read_bytes() == before
    subprocess.run(printed.splitlines()[-1], shell=True, check=True, capture_output=True)
    assert n_jobs(call, "--uri=team.db") == 1


def test_our_own_older_store_is_upgraded_after_a_backup(client, call, command):
    call(*JOB)
    make_older(STORE)
    older = sql("SELECT * FROM alembic_version")
    assert "Its backup is" in command("compare")
    (backup,) = Path("mlruns").glob("mlflow.db.backup-*")
    assert sql("SELECT * FROM alembic_version", backup) == older
    assert sql("SELECT * FROM alembic_version") != older
    assert sql("SELECT * FROM runs", backup) == sql("SELECT * FROM runs")


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (["CREATE TABLE patients (id)"], "holds no MLflow store"),
        (
            ["CREATE TABLE runs (id)", "CREATE TABLE alembic_version AS SELECT 'future'"],
            "made by a newer MLflow",
        ),
    ],
)
def test_any_other_database_is_not_touched(client, call, statements, message):
    for statement in statements:
        sql(statement, "other.db")
    before = Path("other.db").read_bytes()
    for command in (["compare"], JOB):
        assert message in call(*command, "tracking.uri=other.db", code=2)
    assert Path("other.db").read_bytes() == before


def test_reading_commands_work_on_a_read_only_copy(client, call, make_table, monkeypatch):
    call(*JOB)
    call("register", "m")
    shutil.move("mlruns", "archive")
    make_table(seed=1).to_csv("new.csv", index=False)
    # Root may write anywhere, so the connections are made read-only instead of the file.
    connect = sqlite3.connect

    def connect_to_read(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA query_only = ON")
        return connection

    for module in (sqlite3, sqlite3.dbapi2):
        monkeypatch.setattr(module, "connect", connect_to_read)
    monkeypatch.setattr(embedded, "is_writable", lambda file: False)
    before = {file: file.stat().st_mtime_ns for file in Path("archive").rglob("*")}
    assert n_jobs(call, "--uri=archive") == 1
    assert "on 1 job" in call("report", "--uri=archive")
    assert "90 predicted" in call("predict", "m", "new.csv", "--uri=archive")
    assert "Not recorded" in call("validate", "m", "dataset.path=new.csv", "--uri=archive")
    assert {file: file.stat().st_mtime_ns for file in Path("archive").rglob("*")} == before


def test_jobs_in_mlflows_default_experiment_are_found_even_after_a_move(client, call):
    call(*JOB, "tracking.experiment=Default")
    shutil.move("mlruns", "moved")
    assert n_jobs(call, "--uri=moved") == 1
    assert "version 1" in call("register", "m", "--uri=moved", "--experiment=Default")


def test_a_job_is_run_and_counted_once_whatever_its_experiment_is_called(client, call):
    call(*JOB)
    client().rename_experiment("1", "paper")
    for name in ("paper", "nestling", "third"):
        assert "already in the store" in call(*JOB, f"tracking.experiment={name}")
        assert n_jobs(call, f"--experiment={name}") == 1
    call(*JOB, "force=true", "tracking.experiment=third")
    assert n_jobs(call) == 1


def test_another_machines_run_is_left_alone_and_counted_once(client, call):
    call(*JOB)
    (theirs,) = client().search_runs(["1"])
    client().set_tag(theirs.info.run_id, "nestling.journal", "elsewhere")
    client().update_run(theirs.info.run_id, "RUNNING")
    call(*JOB)
    assert sorted(run.info.status for run in client().search_runs(["1"])) == ["FINISHED", "RUNNING"]
    # It ends too, and with another scikit-learn, so under another key.
    client().set_tag(theirs.info.run_id, "nestling.key", "other")
    client().update_run(theirs.info.run_id, "FINISHED")
    assert n_jobs(call) == 1


@pytest.mark.parametrize("workspace", [None, "team"])
def test_a_database_with_workspaces(client, call, command, workspace):
    embedded.create(Path("team.db").resolve())
    sql("INSERT INTO workspaces (name) VALUES ('team')", "team.db")
    sql(
        "INSERT INTO experiments (name, workspace, lifecycle_stage) VALUES ('x', 'team', 'active')",
        "team.db",
    )
    env = os.environ | {"MLFLOW_TRACKING_URI": "team.db"}
    env |= {"MLFLOW_WORKSPACE": workspace} if workspace else {}
    # MLflow remembers how it opened a store, so only the first command may run in this process.
    with mock.patch.dict(os.environ, env):
        call(*JOB)
    command("register", "m", env=env)
    assert "90 predicted" in command("predict", "m", "cohort.csv", env=env)
    elsewhere = env | {"MLFLOW_WORKSPACE": "default" if workspace else "team"}
    assert "Removed 0 trial" in command("prune", "--older-than=0", env=elsewhere)
    where = sql("SELECT workspace FROM experiments WHERE name = 'nestling'", "team.db")
    assert where == [(workspace or "default",)]


def cut(file, share):
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])


DAMAGE = {
    "no result": lambda folder: (folder / "result.json").unlink(),
    "cut result": lambda folder: cut(folder / "result.json", 0.5),
    "cut predictions": lambda folder: cut(folder / "predictions.csv", 0.999),
    "lost predictions": lambda folder: (file := folder / "predictions.csv").write_bytes(
        b"".join(file.read_bytes().splitlines(keepends=True)[:-5])
    ),
    "empty trials": lambda folder: cut(folder / "trials.csv", 0),
    "cut model": lambda folder: cut(folder / "model/data/predictor.pkl", 0.9),
    "no code": lambda folder: shutil.rmtree(folder / "model/code"),
    "no files": shutil.rmtree,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_job_is_named_skipped_and_repaired(client, call, damage):
    sweep = [*JOB, "-m", "model=logreg,knn"]
    call(*sweep)
    run_id = client().search_runs(["1"])[0].info.run_id
    call("register", "old", "--run", run_id)
    (folder,) = Path("mlruns/artifacts").glob(f"*/{run_id}/artifacts")
    DAMAGE[damage](folder)
    assert n_jobs(call) == 1
    for command in (["compare"], ["register", "m"]):
        assert f"(run {run_id}): " in call(*command)
    assert "is damaged" in call("predict", "old", "cohort.csv", code=2)
    assert call(*sweep).count("already in the store") == 1
    assert n_jobs(call) == 2 and "Skipped" not in call("compare")
    assert "90 predicted" in call("predict", "old", "cohort.csv")
    assert sql("SELECT count(*) FROM runs") == [(20,)]
    assert sql("SELECT count(*) FROM logged_models") == [(2,)]


def test_deleted_tags_neither_hide_a_job_nor_make_it_honest(client, call):
    call(*JOB, "-m", "protocol=nested,tune_on_folds")
    sql("DELETE FROM tags WHERE key LIKE 'nestling.%'")
    sql("DELETE FROM experiment_tags")
    assert n_jobs(call) == 1 and "on 2 jobs" in call("report")
    assert "OPTIMISTIC" not in call("register", "m", "--dataset=cohort", "--target=outcome")
    call(*JOB)
    assert n_jobs(call) == 1


def test_the_command_that_restores_an_experiment_runs_as_printed(client, call):
    call(*JOB)
    client().delete_experiment("1")
    subprocess.run(shlex.split(call(*JOB, code=2).splitlines()[-1]), check=True, cwd="/")
    assert "already in the store" in call(*JOB)


def test_a_login_is_left_for_the_shell_to_supply(folder):
    command = Location.parse("postgresql://me:hunter2@db/x").command("compare")
    assert "hunter2" not in command and '--uri "${MLFLOW_TRACKING_URI:?' in command


def test_prune_takes_the_trials_of_deleted_jobs_at_any_age(client, call):
    call(*JOB, "-m", "seed=0,1,2")
    deleted, collected, kept = (run.info.run_id for run in client().search_runs(["1"]))
    client().delete_run(deleted)
    sql(f"DELETE FROM runs WHERE run_uuid = '{collected}'")
    assert "Removed 12 trial runs" in call("prune")
    assert sql("SELECT count(*) FROM tags WHERE value = 'trial'") == [(6,)]
    views = "".join(key for (key,) in sql("SELECT key FROM experiment_tags"))
    assert kept in views and deleted not in views and collected not in views


def test_prune_needs_only_room_for_a_few_trials(client, call, monkeypatch):
    call(*JOB, "n_trials=30")
    execute = prune.sqlalchemy.engine.default.DefaultDialect.do_execute

    def with_little_room(dialect, cursor, statement, values, context=None):
        if statement == "VACUUM" or (statement.startswith("DELETE") and len(values) > 7):
            raise sqlite3.OperationalError("database or disk is full")
        execute(dialect, cursor, statement, values, context)

    monkeypatch.setattr(
        prune.sqlalchemy.engine.default.DefaultDialect, "do_execute", with_little_room
    )
    printed = call("prune", "--older-than=0")
    assert "Removed 90 trial runs" in printed and "no room to shrink" in printed
    assert sql("SELECT count(*) FROM runs") == [(4,)]


def test_a_refusal_does_not_advise_running_the_same_command(client, call):
    call(*JOB)
    client().delete_experiment("1")
    refusal = call(*JOB, "seed=1", code=2)
    assert "was deleted in MLflow" in refusal and "same command" not in refusal
