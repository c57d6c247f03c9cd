"""Register a job's model, and load it again."""

import json
import re
import shlex
import shutil
import tempfile
import warnings
from typing import Any, NamedTuple

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError, unknown
from nestling.predictor.model import Predictor
from nestling.results import Estimate, JobResult
from nestling.settings import Threshold
from nestling.tracking import jobs, runs
from nestling.tracking.files import DamagedError
from nestling.tracking.model_folder import MODEL
from nestling.tracking.store import Store


class Choice(NamedTuple):
    """The job to register, and how it was picked."""

    job: JobResult
    metric: str
    n_jobs: int
    corrected: Estimate | None
    """The leader's estimate, corrected for being the best of `n_jobs`."""


def check_names(name: str, alias: str) -> None:
    if not re.fullmatch(r"[^/:@]{1,200}", name) or not name.strip():
        raise NestlingError("A model's name has 1 to 200 characters, and no /, : or @.")
    is_reserved = re.fullmatch(r"latest|v\d+", alias, re.I)
    if is_reserved or not re.fullmatch(r"[\w-]{1,200}", alias, re.ASCII):
        raise NestlingError(
            "An alias has letters, digits, - and _, and is not latest or v1, v2, ..."
        )


def job_by_id(store: Store, run_id: str) -> JobResult:
    """A finished job, by its id or the start of it."""
    found = [run for run in jobs.finished_runs(store) if run.info.run_id.startswith(run_id)]
    if len(found) != 1:
        raise NestlingError(
            f"'{run_id}' is not the id of one finished job. For their ids, run:\n"
            + store.location.command("compare")
        )
    try:
        return jobs.load_result(store, found[0])
    except DamagedError as error:
        raise NestlingError(f"The job {run_id} is damaged: {error}. Run its sweep again.") from None


def rule_in_use(store: Store, name: str, alias: str) -> Threshold | None:
    """The decision rule of the version that the alias names now, if it is one of ours."""
    model = _model(store, name)
    if model is None or alias not in model.aliases:
        return None
    version = store.client.get_model_version(name, model.aliases[alias])
    run = _run_of(store, version)
    params = run.data.params if run else {}
    if "threshold.rule" not in params:
        return None
    return Threshold(rule=params["threshold.rule"], value=params.get("threshold.value"))


def register(store: Store, name: str, alias: str, choice: Choice, description: str) -> ModelVersion:
    client, result, metric = store.client, choice.job, choice.metric
    assert result.run_id
    run = client.get_run(result.run_id)
    _try_model(store, run)
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    tags = {
        "dataset": result.data.name,
        "target": result.data.target,
        "metric": metric,
        "jobs_compared": str(choice.n_jobs),
        "decision_rule": rule_in_words(result.method.threshold),
        runs.FORMAT_TAG: str(result.format),
    }
    if result.final.threshold is not None:
        tags["threshold"] = repr(result.final.threshold)
    for key in dict.fromkeys(
        [metric, "roc_auc", "balanced_accuracy", "sensitivity", "specificity"]
    ):
        tags |= _estimate_tags(key, result.estimates[key])
    if choice.corrected:
        tags |= _estimate_tags(f"corrected_{metric}", choice.corrected)
    if result.optimistic:
        tags[runs.OPTIMISTIC] = result.optimistic
    source = f"{run.info.artifact_uri}/{MODEL}"
    version = client.create_model_version(
        name, source, result.run_id, tags, description=description
    )
    client.set_registered_model_alias(name, alias, version.version)
    return version


def rule_in_words(rule: Threshold) -> str:
    return rule.rule if rule.value is None else f"{rule.rule} {rule.value:g}"


def _try_model(store: Store, run: Any) -> None:
    """Predict as a server would, and as we would, so that no alias moves to a broken model."""
    try:
        ours: Predictor = jobs.load_result(store, run, model=True).model
        with (
            jobs.folder(store, run, whole=True) as (folder, _),
            tempfile.TemporaryDirectory() as scratch,
        ):
            # MLflow misreads a path that holds %, ? or #, so it gets a copy under a plain one.
            copy = shutil.copytree(folder / MODEL, f"{scratch}/{MODEL}")
            served = mlflow.pyfunc.load_model(copy, suppress_warnings=True)
            with warnings.catch_warnings(action="ignore"):
                answers = [each.predict(_plausible_row(ours)) for each in (ours, served)]
        columns = [f"probability_{name}" for name in ours.classes]
        first, second = (answer[columns].to_numpy(float) for answer in answers)
        if not np.allclose(first, second):
            raise ValueError("it gives no probability, or another one under MLflow")
    except Exception as error:  # a user's classifier may be absent here, or raise anything
        raise NestlingError(
            f"Nothing was registered, since the model of run {run.info.run_id} does not predict: "
            f"{' '.join(str(error).split())[:200].rstrip('.')}. Install what it needs, or run its "
            "sweep again with force=true."
        ) from error


def _plausible_row(model: Predictor) -> pd.DataFrame:
    cells: dict[str, object] = {}
    for each in model.inputs:
        usual, (factor, offset) = each.usual, each.unit
        value = usual.high if usual.is_two_valued else (usual.low + usual.high) / 2
        cells[each.name] = each.levels[0] if each.levels else (value - offset) / factor
    return pd.DataFrame([cells])


def _estimate_tags(key: str, estimate: Estimate) -> dict[str, str]:
    return {
        f"{key}{end}": repr(float(v))
        for end, v in zip(("", "_low", "_high"), estimate, strict=True)
    }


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
        return jobs.load_result(store, run, model=True)
    except DamagedError as error:
        raise NestlingError(
            f"The job of {name} is damaged: {error}. Run its sweep again, and then register."
        ) from None


def _model(store: Store, name: str) -> RegisteredModel | None:
    return _unless_absent(store.client.get_registered_model, name)


def _run_of(store: Store, version: ModelVersion) -> Any:
    return _unless_absent(store.client.get_run, version.run_id) if version.run_id else None


def _unless_absent(get: Any, *names: str) -> Any:
    try:
        return get(*names)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None
