"""Find a registered version, and what stands behind it."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError, unknown
from nestling.registered import Recalibration, Registered, ValidationRecord
from nestling.results import Estimate, JobResult
from nestling.settings import Threshold
from nestling.tracking import finished, recalibrated, runs
from nestling.tracking.job_files import DamagedError
from nestling.tracking.store import Store

VALIDATION = "validation."


class InUse(NamedTuple):
    """What the version that an alias names predicts, and how. Each part is None if unknown."""

    rule: Threshold | None = None
    target: str | None = None
    event: str | None = None
    """Empty if the outcome has more than two classes, or none."""
    task: str | None = None

    def predicts_otherwise(self, job: JobResult) -> bool:
        event = job.data.classes[1] if len(job.data.classes) == 2 else ""
        pairs = zip(self[1:], (job.data.target, event, job.method.task), strict=True)
        return any(theirs not in (None, ours) for theirs, ours in pairs)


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
    event = tags.get("event", "" if "task" in tags else None)  # Format 1 has neither tag.
    return InUse(threshold, tags.get("target"), event, tags.get("task"))


def record_validation(
    store: Store, version: ModelVersion, cohort: str, record: dict[str, Any], line: str
) -> str:
    """Keep a record as a tag, whose key this returns, and a line in the description."""
    key = VALIDATION + re.sub(r"[^\w-]+", "_", cohort, flags=re.ASCII)[-100:]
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


def load_version(store: Store, version: ModelVersion) -> Registered:
    own, name = _run_of(store, version), f"{version.name} version {version.version}"
    run = own and _job_run(store, own)
    if run is None and runs.FORMAT_TAG in version.tags:
        raise NestlingError(f"The job of {name} has been removed from the store, with its model.")
    if own is None or run is None or "threshold.rule" not in run.data.params:
        raise NestlingError(f"Nestling did not make {name}. Load it with mlflow.pyfunc.load_model.")
    history: list[Recalibration] = []
    try:
        job = finished.load_result(store, run, model=run is own)
        if run is not own:
            job, history = recalibrated.load_run(store, own, job)
    except DamagedError as error:
        raise NestlingError(
            f"The job of {name} is damaged: {error}. Run its sweep again. If this message stays, "
            "that made a new run: register it."
        ) from None
    description = version.description or ""
    return Registered(
        version.name, int(version.version), job, description, history, _picked(version)
    )


def validations_of(store: Store, registered: Registered) -> list[ValidationRecord]:
    return _validations(store.client.get_model_version(registered.name, str(registered.version)))


def validations_by_job(store: Store) -> dict[str, list[ValidationRecord]]:
    """The validations of every version, by the run id of the job that built it."""
    found: dict[str, list[ValidationRecord]] = defaultdict(list)
    token = None
    while True:
        page = store.client.search_model_versions(
            order_by=["name", "version_number"], page_token=token
        )
        for version in page:
            if (records := _validations(version)) and (run := _run_of(store, version)):
                found[recalibrated.job_id(run) or run.info.run_id] += records
        if not (token := page.token):
            return found


def _validations(version: ModelVersion) -> list[ValidationRecord]:
    name, records = f"{version.name}/{version.version}", []
    if cohort := version.tags.get("recalibrated_on"):
        name += f" (recalibrated on {cohort})"
    for key, text in sorted(version.tags.items()):
        if key.startswith(VALIDATION):
            with suppress(ValueError, TypeError):  # A user's own tag may have such a name.
                records.append(ValidationRecord(model=name, **json.loads(text)))
    return records


def _picked(version: ModelVersion) -> tuple[str, int, Estimate] | None:
    tags = version.tags
    metric, n_jobs = tags.get("metric"), int(tags.get("jobs_compared", 1))
    keys = [f"corrected_{metric}{end}" for end in ("", "_low", "_high")]
    if not metric or n_jobs < 2 or not all(key in tags for key in keys):
        return None
    return metric, n_jobs, Estimate(*(float(tags[key]) for key in keys))


def _job_run(store: Store, run: Run) -> Run | None:
    job_id = recalibrated.job_id(run)
    return _unless_absent(store.client.get_run, job_id) if job_id else run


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
