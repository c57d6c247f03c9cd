"""The SQLite store: create or upgrade it whole or not at all, and follow it when it moves."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import mlflow
from filelock import FileLock

from nestling.errors import NestlingError
from nestling.folders import cache_folder
from nestling.tracking.location import sqlite_uri

ROOT_TAG = "nestling.artifact_root"
PATH_COLUMNS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}


def artifact_root(file: Path) -> str:
    return file.with_name("artifacts").as_uri()


def create(file: Path) -> bool:
    """Make an empty store, or return False if another command has just done so.

    MLflow's own creation fails under a race, and a kill leaves a file that never opens again.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    with _draft_of(file) as draft:
        if file.exists():
            return False
        # Replaying MLflow's migrations takes seconds, so an empty store is kept to copy.
        cache = cache_folder()
        template = cache / f"empty-store-{mlflow.__version__}.db"
        if template.exists():
            shutil.copyfile(template, draft)
        else:
            mlflow.MlflowClient(sqlite_uri(draft))
            with suppress(OSError):  # a read-only home only costs time
                cache.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(draft, cache / draft.name)).replace(template)
        with closing(sqlite3.connect(draft)) as connection, connection:
            default = f"{artifact_root(file)}/default"
            connection.execute("UPDATE experiments SET artifact_location = ?", [default])
        draft.replace(file)
    return True


def is_ours(file: Path) -> bool:
    """Whether Nestling made the database, and did not merely add experiments to somebody's."""
    with closing(sqlite3.connect(file, timeout=60)) as connection:
        return _own_root(connection) is not None


def is_writable(file: Path) -> bool:
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def upgrade(file: Path, revision: str) -> None:
    """Bring our own store to the installed MLflow's schema, and keep the old one beside it."""
    with _draft_of(file) as draft:
        with closing(sqlite3.connect(file, timeout=60)) as old:
            (current,) = old.execute("SELECT version_num FROM alembic_version").fetchone()
            if current == revision:  # Another command got there first.
                return
            with closing(sqlite3.connect(draft)) as copy:
                old.backup(copy)
        backup = file.with_name(f"{file.name}.backup-{time.strftime('%Y%m%d-%H%M%S')}")
        shutil.copyfile(draft, backup)
        command = [sys.executable, "-m", "mlflow", "db", "upgrade", sqlite_uri(draft)]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            backup.unlink()
            raise NestlingError(
                f"MLflow could not upgrade a copy of {file}, which is unchanged: "
                f"{' '.join(done.stderr.split())[-200:]}"
            )
        shutil.copymode(file, draft)
        draft.replace(file)
    print(
        f"Upgraded {file} for MLflow {mlflow.__version__}. Its backup is {backup}.", file=sys.stderr
    )


def follow_move(file: Path) -> dict[str, str]:
    """MLflow stores absolute paths. Point them at the artifacts that lie beside the file now.

    A read-only store cannot be told, so for it the new root of each old one is returned.
    """
    new = artifact_root(file)
    # A database that was copied without its artifacts still needs the old ones.
    if not file.with_name("artifacts").is_dir():
        return {}
    with closing(sqlite3.connect(file, timeout=60)) as connection, connection:
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ?"
        roots = {root for (root,) in connection.execute(query, [ROOT_TAG])}
        roots.add(_own_root(connection))
        moved = {f"{old}/": f"{new}/" for old in roots - {new, None}}
        if not is_writable(file):
            return moved
        for paths in ({"old": old, "new": new} for old, new in moved.items()):
            for table, columns in PATH_COLUMNS.items():
                for column in columns:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE substr({column}, 1, length(:old)) = :old",
                        paths,
                    )
            connection.execute(
                "UPDATE experiment_tags SET value = ? WHERE key = ?", [new, ROOT_TAG]
            )
    return {}


def _own_root(connection: sqlite3.Connection) -> str | None:
    """Where a store that we made keeps its artifacts. MLflow's own Default ends in /0."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
    (place,) = connection.execute(query).fetchone() or ("",)
    return place.removesuffix("/default") if place.endswith("/artifacts/default") else None


@contextmanager
def _draft_of(file: Path) -> Iterator[Path]:
    """A name under which one command at a time prepares the file."""
    with FileLock(file.with_name(f".{file.name}.lock")):
        for leftover in file.parent.glob(".draft-*"):
            if leftover.name.partition("~")[2].startswith(file.name):
                leftover.unlink()
        draft = file.with_name(f".draft-{uuid.uuid4().hex}~{file.name}")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
