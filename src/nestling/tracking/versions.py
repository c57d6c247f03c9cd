"""Find a registered version, and what stands behind it."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError, unknown
from nestling.results import JobResult
from nestling.settings import Threshold
from nestling.tracking import finished, runs
from nestling.tracking.job_files import DamagedError
from nestling.tracking.store import Store


class InUse(NamedTuple):
    """What the version that an alias names predicts, and how. Each part is None if unknown."""

    rule: Threshold | None = None
    target: str | None = None
    event: str | None = None


def in_use(store: Store, name: str, alias: str) -> InUse:
    model = _model(store, name)
    if model is None or alias not in model.aliases:
        return InUse()
    version = store.client.get_model_version(name, model.aliases[alias])
    run, tags = _run_of(store, version), version.tags
    # The run may have been removed, and a version that the UI made has none of our tags.
    params = run.data.params if run else {}
    tagged_rule, _, tagged_value = tags.get("decision_rule", "").partition(" ")
    rule = params.get("threshold.rule", tagged_rule)
    value = params.get("threshold.value", tagged_value or None)
    threshold = Threshold(rule=rule, value=value) if rule else None
    return InUse(threshold, tags.get("target"), tags.get("event"))


def record_validation(
    store: Store, version: ModelVersion, cohort: str, record: dict[str, Any], line: str
) -> str:
    """Keep a record as a tag, whose key this returns, and a line in the description."""
    key = "validation." + re.sub(r"[^\w-]+", "_", cohort, flags=re.ASCII)[-100:]
    store.client.set_model_version_tag(version.name, version.version, key, json.dumps(record))
    if line not in (description := version.description or ""):
        store.client.update_model_version(version.name, version.version, f"{description}\n{line}")
    return key


def find_version(store: Store, reference: str) -> ModelVersion:
    """`NAME@alias`, `NAME/3`, or `NAME` for its champion."""
    name, separator, which = re.match(r"([^@/]*)([@/]?)(.*)", reference, re.S).groups()  # type: ignore[union-attr]
    model = _model(store, name) if name else None
    if model is None:
        if names := [each.name for each in store.client.search_registered_models(max_results=1000)]:
            raise unknown("model", name, names)
        command = store.location.command("register", name or "risk")
        raise NestlingError(f"No model is registered yet. Run:\n{command}")
    if not model.latest_versions:
        raise NestlingError(
            f"{name} has no version. Add one:\n{store.location.command('register', name)}"
        )
    latest = max(int(each.version) for each in model.latest_versions)
    if separator != "/":
        alias = which or "champion"
        if not model.aliases:
            example = shlex.quote(f"{name}/{latest}")
            raise NestlingError(f"{name} has no alias. Name a version, as in {example}.")
        if alias not in model.aliases:
            raise unknown(f"alias of {name}", alias, model.aliases)
        which = str(model.aliases[alias])
    version = (
        _unless_absent(store.client.get_model_version, name, which) if which.isdecimal() else None
    )
    if version is None:
        raise NestlingError(f"{name} has no version '{which}'. Its latest is {latest}.")
    return version


def load_version(store: Store, version: ModelVersion) -> JobResult:
    """The job that built a version, with its model."""
    run, name = _run_of(store, version), f"{version.name} version {version.version}"
    if run is None and runs.FORMAT_TAG in version.tags:
        raise NestlingError(f"The job of {name} has been removed from the store, with its model.")
    if run is None or "threshold.rule" not in run.data.params:
        raise NestlingError(f"Nestling did not make {name}. Load it with mlflow.pyfunc.load_model.")
    try:
        return finished.load_result(store, run, model=True)
    except DamagedError as error:
        raise NestlingError(
            f"The job of {name} is damaged: {error}. Run its sweep again. If this message stays, "
            "that made a new run: register it."
        ) from None


def _model(store: Store, name: str) -> RegisteredModel | None:
    return _unless_absent(store.client.get_registered_model, name)


def _run_of(store: Store, version: ModelVersion) -> Run | None:
    run_id = version.run_id
    # The UI's Register button names the job's logged model instead.
    if not run_id and (version.source or "").startswith("models:/m-"):
        logged = _unless_absent(
            store.client.get_logged_model, str(version.source).partition("/")[2]
        )
        run_id = logged and logged.source_run_id
    return _unless_absent(store.client.get_run, run_id) if run_id else None


def _unless_absent(get: Callable[..., Any], *names: str) -> Any:
    try:
        return get(*names)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None
