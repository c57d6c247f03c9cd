"""Living beside a program that uses MLflow itself. Nothing here imports MLflow."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

QUIET_AND_QUICK = {
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # Its own defaults would wait minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}


@contextmanager
def our_mlflow_settings() -> Iterator[None]:
    """Set MLflow's variables for one call. Those already set win, but telemetry is always off."""
    log = logging.getLogger("mlflow")
    was_loaded, level = "mlflow" in sys.modules, log.level
    unset = {name: value for name, value in QUIET_AND_QUICK.items() if name not in os.environ}
    try:
        with environment(unset | {"MLFLOW_DISABLE_TELEMETRY": "true"}):
            log.setLevel(os.environ["MLFLOW_LOGGING_LEVEL"].upper())
            yield
    finally:
        if not was_loaded and "mlflow" in sys.modules:  # as importing it would have left it
            level = logging.getLevelName(os.environ.get("MLFLOW_LOGGING_LEVEL", "INFO").upper())
        log.setLevel(level)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def default_uri() -> str | None:
    """After `mlflow.set_experiment`, that is MLflow's own store, even if none was named."""
    if _active_experiment():
        return sys.modules["mlflow"].get_tracking_uri()
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def experiment_id() -> str | None:
    return _active_experiment() or os.environ.get("MLFLOW_EXPERIMENT_ID") or None


def _active_experiment() -> str | None:
    return getattr(sys.modules.get("mlflow.tracking.fluent"), "_active_experiment_id", None)
