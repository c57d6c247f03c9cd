"""Open a database that is divided into workspaces, which MLflow learns from the environment."""

import os

import sqlalchemy
from mlflow import MlflowClient

from nestling.tracking.host import environment

ENABLED, WORKSPACE, DEFAULT = "MLFLOW_ENABLE_WORKSPACES", "MLFLOW_WORKSPACE", "default"


def has_workspaces(engine: sqlalchemy.Engine) -> bool:
    if not sqlalchemy.inspect(engine).has_table("workspaces"):
        return False
    query = sqlalchemy.text("SELECT count(*) FROM workspaces WHERE name != :default")
    with engine.connect() as connection:
        return bool(connection.execute(query, {"default": DEFAULT}).scalar())


def open_client(uri: str, is_divided: bool) -> MlflowClient:
    """A client in the workspace that MLFLOW_WORKSPACE names, else in the default one."""
    is_enabled = os.environ.get(ENABLED, "").lower() in ("true", "1")
    if is_enabled or (is_divided and os.environ.get(WORKSPACE)):
        os.environ[ENABLED] = "true"
        os.environ[WORKSPACE] = os.environ.get(WORKSPACE) or DEFAULT
    if not is_divided or is_enabled or os.environ.get(WORKSPACE):
        return MlflowClient(uri, uri)
    # The default workspace needs the settings only while the stores open, so they do not linger
    # for the program's other stores.
    with environment({ENABLED: "true", WORKSPACE: DEFAULT}):
        client = MlflowClient(uri, uri)
        client.search_registered_models(max_results=1)
    return client
