"""Register a job's model."""

import re
import shutil
import tempfile
import warnings
from typing import NamedTuple

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError
from nestling.predictor.model import Predictor
from nestling.results import HEADLINE, Estimate, JobResult, with_ends
from nestling.tracking import finished, runs
from nestling.tracking.job_files import DamagedError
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
    found = [run for run in finished.finished_runs(store) if run.info.run_id.startswith(run_id)]
    if len(found) != 1:
        raise NestlingError(
            f"'{run_id}' is not the id of one finished job. For their ids, run:\n"
            + store.location.command("compare")
        )
    try:
        return finished.load_result(store, found[0])
    except DamagedError as error:
        raise NestlingError(f"The job {run_id} is damaged: {error}. Run its sweep again.") from None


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
    tags = version_tags(result, metric, result.estimates) | {"jobs_compared": str(choice.n_jobs)}
    if choice.corrected:
        tags |= _estimate_tags(f"corrected_{metric}", choice.corrected)
    source = f"{run.info.artifact_uri}/{MODEL}"
    version = client.create_model_version(
        name, source, result.run_id, tags, description=description
    )
    client.set_registered_model_alias(name, alias, version.version)
    return version


def version_tags(result: JobResult, metric: str, estimates: dict[str, Estimate]) -> dict[str, str]:
    tags = {
        "dataset": result.data.name,
        "target": result.data.target,
        "task": result.method.task,
        "metric": metric,
        runs.FORMAT_TAG: str(result.format),
    }
    if len(result.data.classes) == 2:
        tags["event"] = result.data.classes[1]
        tags["decision_rule"] = result.method.threshold.in_words
    if result.final.threshold is not None:
        tags["threshold"] = repr(result.final.threshold)
    for key in (key for key in (metric, *HEADLINE[result.method.task]) if key in estimates):
        tags |= _estimate_tags(key, estimates[key])
    if result.optimistic:
        tags[runs.OPTIMISTIC] = result.optimistic
    return tags


def _try_model(store: Store, run: Run) -> None:
    """Predict as a server would, and as we would, so that no alias moves to a broken model."""
    try:
        ours: Predictor = finished.load_result(store, run, model=True).model
        with (
            finished.folder(store, run) as (folder, _),
            tempfile.TemporaryDirectory() as scratch,
        ):
            # MLflow misreads a path that holds %, ? or #, so it gets a copy under a plain one.
            copy = shutil.copytree(folder / MODEL, f"{scratch}/{MODEL}")
            served = mlflow.pyfunc.load_model(copy, suppress_warnings=True)
            # No id can be made up to suit a pattern, and one row is a whole patient anyway.
            if ours.patient_column:
                ours.patient_column = served.get_raw_model().patient_column = None
            with warnings.catch_warnings(action="ignore"):
                answers = [each.predict(_plausible_row(ours)) for each in (ours, served)]
        columns = list(ours.number_columns)
        first, second = (answer[columns].to_numpy(float) for answer in answers)
        if not np.allclose(first, second):
            raise ValueError("it gives no number, or another one under MLflow")
    except Exception as error:  # a user's classifier may be absent here, or raise anything
        raise NestlingError(
            f"Nothing was registered, since the model of run {run.info.run_id} does not predict: "
            f"{' '.join(str(error).split())[:200].rstrip('.')}. Install what it needs, or run its "
            "sweep again with force=true."
        ) from error


def _plausible_row(model: Predictor) -> pd.DataFrame:
    cells = {
        each.name: each.levels[0] if each.levels else each.to_file_units(each.usual.typical)
        for each in model.inputs
    }
    return pd.DataFrame([cells])


def _estimate_tags(key: str, estimate: Estimate) -> dict[str, str]:
    return {name: repr(float(value)) for name, value in with_ends({key: estimate}).items()}
