"""Whether a database may be opened. MLflow's client would migrate an older one without asking."""

from pathlib import Path

import mlflow
import sqlalchemy
from alembic.script import ScriptDirectory

from nestling.errors import NestlingError
from nestling.tracking import embedded
from nestling.tracking.location import Location


def require_current(engine: sqlalchemy.Engine, location: Location, create: bool) -> None:
    """Refuse any schema but the installed MLflow's. Only a store that we made is upgraded."""
    tables = set(sqlalchemy.inspect(engine).get_table_names())
    revision = _first(engine, tables, "alembic_version")
    if revision is None and _first(engine, tables, "runs") is None:
        # A server's database may hold other tables. A file that has some is somebody else's.
        if create and not (location.file and tables):
            return
        raise NestlingError(f"{location} holds no MLflow store. Check the address.")
    scripts = ScriptDirectory(str(Path(mlflow.__file__).parent / "store" / "db_migrations"))
    known = [script.revision for script in scripts.walk_revisions()]
    if revision == known[0]:
        return
    ours = f"MLflow {mlflow.__version__}, which Nestling uses here"
    if revision is not None and revision not in known:
        maker = "a newer MLflow than" if "runs" in tables else "another program than"
        raise NestlingError(
            f"The database at {location} was made by {maker} {ours}. Install the MLflow that made "
            "it, or give the address of its server."
        )
    if location.file and embedded.is_ours(location.file) and embedded.is_writable(location.file):
        engine.dispose()
        embedded.upgrade(location.file, known[0])
        return
    raise NestlingError(
        f"The database at {location} is older than {ours}, and was left as it is: once upgraded, "
        "the older MLflow could not open it.\nGive the address of its server instead, or have its "
        f"owner back it up and run:\n{location.mlflow_command('db', 'upgrade', takes_uri=True)}"
    )


def _first(engine: sqlalchemy.Engine, tables: set[str], table: str) -> str | None:
    if table not in tables:
        return None
    query = sqlalchemy.select(sqlalchemy.text("*")).select_from(sqlalchemy.table(table)).limit(1)
    with engine.connect() as connection:
        return connection.execute(query).scalar()
