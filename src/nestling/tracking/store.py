"""An open MLflow store: its client, its experiments and the fastest writer that it allows."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy
from mlflow.entities import Experiment, Run, ViewType
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy.exc import SQLAlchemyError

from nestling.errors import NestlingError, StoreError, missing_extra
from nestling.results import FORMAT
from nestling.tracking import bulk, embedded, runs, schema, workspaces
from nestling.tracking.client_writer import ClientWriter
from nestling.tracking.location import Location

HTTP_THREADS = 8
IS_JOB = "params.`cv.inner_repeats` LIKE '%' and params.`threshold.rule` LIKE '%'"
"""Only a job has these. Unlike a tag, a param cannot be deleted."""
CREATION_LOCK = 0x6E657374


class Store:
    def __init__(self, location: Location, create: bool = False) -> None:
        self.location = location
        self.engine: sqlalchemy.Engine | None = None
        self._experiments: dict[str, Experiment] = {}
        if location.file and not location.file.exists() and not create:
            raise NestlingError(
                f"There is no store at {location}. Run a sweep here, or pass --uri."
            )
        with self.errors():
            is_new = False
            if location.file and not location.file.exists():
                is_new = embedded.create(location.file)
            if location.is_database:
                self.engine = _engine(location)
            with self._creation_lock():
                if self.engine and not is_new:
                    schema.require_current(self.engine, location, create)
                self.has_workspaces = bool(self.engine and workspaces.has_workspaces(self.engine))
                self.client = workspaces.open_client(location.uri, self.has_workspaces)
            self._moved = embedded.follow_move(location.file) if location.file else {}
            self.is_bulk = self.engine is not None and bulk.is_supported(self.engine)
        self.writer = (
            bulk.BulkWriter(self.engine)
            if self.engine and self.is_bulk
            else ClientWriter(self.client, 1 if self.engine else HTTP_THREADS)
        )

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn a fault of the disk, database or network into one line without credentials."""
        faults = (MlflowException, SQLAlchemyError, sqlite3.Error, OSError)
        driver = self.engine.dialect.loaded_dbapi.Error if self.engine else OSError
        # MLflow would also log it, with a traceback and the statement's values.
        log = logging.getLogger("mlflow.store.db.utils")
        was_disabled, log.disabled = log.disabled, True
        try:
            yield
        except (*faults, driver) as error:
            origin = getattr(error.__cause__, "orig", None) or getattr(error, "orig", error)
            text = " ".join(self.location.redact(str(origin)).split())
            cause = (
                "it does not answer" if "Max retries exceeded" in text else text[:300].rstrip(".")
            )
            raise StoreError(f"Cannot use the store at {self.location}: {cause}.") from None
        finally:
            log.disabled = was_disabled

    def experiment(self, name: str, artifacts: str | None = None) -> Experiment:
        """The experiment of that name, created if need be."""
        if name not in self._experiments:
            found = self.client.get_experiment_by_name(name) or self._create(name, artifacts)
            if found.lifecycle_stage != "active":
                restore = ("experiments", "restore", "-x", found.experiment_id)
                raise StoreError(
                    f"The experiment '{name}' was deleted in MLflow.\nChoose another "
                    f"tracking.experiment, or restore it:\n{self.location.mlflow_command(*restore)}"
                )
            self._experiments[name] = _readable(found)
        return self._experiments[name]

    def all_experiments(self, view: int = ViewType.ACTIVE_ONLY) -> Iterator[Experiment]:
        token = None
        while True:
            page = self.client.search_experiments(view, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def experiments(self) -> list[Experiment]:
        """The experiments that may hold jobs, whoever created them, newest first."""
        found = self.all_experiments()
        return [_readable(each) for each in found if each.tags.get(runs.KIND) != "trial"]

    def job_experiments(self) -> list[Experiment]:
        """The experiments that were made for jobs, or do hold some."""
        return [
            each
            for each in self.experiments()
            if each.tags.get(runs.KIND) == "job"
            or self.client.search_runs([each.experiment_id], IS_JOB, max_results=1)
        ]

    def local_path(self, uri: str) -> Path | None:
        """Where artifacts lie, if that is on this machine."""
        for old, new in self._moved.items():
            if uri.startswith(old):
                return Path(local_file_uri_to_path(new + uri.removeprefix(old)))
        return Path(local_file_uri_to_path(uri)) if uri.startswith(("file:", "/")) else None

    def write(self, records: list[runs.Run], experiment: Experiment) -> list[str]:
        if not records:
            return []
        return self.writer.write(records, experiment.experiment_id, experiment.artifact_location)

    def search(self, experiments: list[Experiment], tags: dict[str, str]) -> Iterator[Run]:
        """Runs with these tags, newest first. The values are ours, never a user's text."""
        query = " and ".join(f"tags.`{key}` = '{value}'" for key, value in tags.items())
        return self.search_by(experiments, query)

    def search_by(self, experiments: list[Experiment], query: str) -> Iterator[Run]:
        ids, token = [each.experiment_id for each in experiments], None
        while ids:
            page = self.client.search_runs(ids, query, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _create(self, name: str, root: str | None) -> Experiment:
        tags = {
            runs.KIND: "trial" if name.endswith("/trials") else "job",
            runs.FORMAT_TAG: str(FORMAT),
            "mlflow.experimentKind": "custom_model_development",
        }
        if tags[runs.KIND] == "job":
            tags |= runs.VIEW_TAG
        is_given = root is not None
        if root is None and self.location.file:
            root = tags[embedded.ROOT_TAG] = embedded.artifact_root(self.location.file)
        elif self.engine and "://" not in (root or ""):
            root = Path(root or "mlruns/artifacts").expanduser().resolve().as_uri()
        folder = root and f"{root.rstrip('/')}/{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        # A workspace decides for itself where files go, and refuses any other place.
        for place in [folder] if is_given else [folder, None]:
            try:
                self.client.create_experiment(name, place, tags)
                break
            except MlflowException as error:
                if error.error_code == "RESOURCE_ALREADY_EXISTS":  # another command got there first
                    break
                if is_given or place is None or "workspaces" not in error.message:
                    raise
        created = self.client.get_experiment_by_name(name)
        assert created
        return created

    @contextmanager
    def _creation_lock(self) -> Iterator[None]:
        """MLflow creates its tables on first use, and two commands at once would collide."""
        if self.engine is None or self.engine.name != "postgresql":
            yield
            return
        with self.engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({CREATION_LOCK})")
            yield


@contextmanager
def open_store(uri: str | None) -> Iterator[Store]:
    """An existing store. Its faults within the block become one line each."""
    store = Store(Location.parse(uri))
    with store.errors():
        yield store


def _engine(location: Location) -> sqlalchemy.Engine:
    is_postgres = location.uri.startswith("postgresql")
    patience = {"timeout": 60} if location.file else {"connect_timeout": 10} if is_postgres else {}
    try:
        return sqlalchemy.create_engine(location.uri, connect_args=patience, pool_pre_ping=True)
    except ImportError as error:
        if is_postgres and error.name in (None, "psycopg"):
            raise missing_extra("A PostgreSQL store", "postgres") from None
        example = " For MySQL: pip install pymysql, and start the URI with mysql+pymysql://."
        raise NestlingError(
            f"The store at {location} needs the database driver {error.name}, which is not "
            f"installed.{example if location.uri.startswith('mysql') else ''}"
        ) from None


def _readable(experiment: Experiment) -> Experiment:
    if int(experiment.tags.get(runs.FORMAT_TAG, FORMAT)) > FORMAT:
        raise NestlingError(f"A newer Nestling wrote the experiment '{experiment.name}'. Upgrade.")
    return experiment
