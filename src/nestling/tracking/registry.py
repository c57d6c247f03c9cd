"""Register a job's model, and load it again."""

import json
import re
import shlex
from typing import Any, NamedTuple

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from nestling.errors import NestlingError, unknown
from nestling.results import Estimate, JobResult
from nestling.tracking import jobs, runs
from nestling.tracking.model_folder import MODEL
from nestling.tracking.store import Store


class Choice(NamedTuple):
    """The job to register, and how it was picked."""

    job: JobResult
    metric: str
    n_jobs: int
    corrected: Estimate | None
    """The leader's estimate, corrected for being the best of `n_jobs`."""


def candidates(found: list[Run]) -> list[Run]:
    """The honest jobs that share the latest one's splits. Across seeds, the best would be luck."""
    for tag, option in ((runs.DATASET, "dataset"), (runs.TASK, "target")):
        if len(names := sorted({run.data.tags[tag] for run in found})) > 1:
            raise NestlingError(
                f"These jobs have several {option}s. Add --{option} with one of: "
                f"{', '.join(map(shlex.quote, names))}"
            )
    honest = [run for run in found if runs.OPTIMISTIC not in run.data.tags]
    if not honest:
        raise NestlingError(
            f"Every one of these jobs is optimistic ({found[0].data.tags[runs.OPTIMISTIC]}). "
            "Run a nested, grouped one, or name a job with --run."
        )
    return _paired_with(honest[0], honest)


def job_run(store: Store, run_id: str) -> Run:
    """A finished job, by its id or the start of it."""
    found = [
        run
        for run in store.search(store.job_experiments(), {runs.KIND: "job"})
        if run.info.run_id.startswith(run_id)
    ]
    if len(found) != 1 or found[0].info.status != "FINISHED":
        raise NestlingError(f"'{run_id}' is not the id of one finished job. See nestling compare.")
    return found[0]


def with_rivals(store: Store, run: Run) -> list[Run]:
    """The run, then the other honest jobs on its data and splits. An optimistic one has none."""
    if runs.OPTIMISTIC in run.data.tags:
        return [run]
    others = [
        each
        for each in jobs.finished_runs(store)
        if runs.OPTIMISTIC not in each.data.tags
        and each.data.tags[runs.KEY] != run.data.tags[runs.KEY]
    ]
    return [run, *_paired_with(run, others)]


def _paired_with(run: Run, others: list[Run]) -> list[Run]:
    shared = {
        tag: run.data.tags[tag]
        for tag in (runs.DATASET, runs.TASK, runs.DATA_HASH, runs.SPLITS_HASH)
    }
    return [each for each in others if shared.items() <= each.data.tags.items()]


def register(store: Store, name: str, alias: str, choice: Choice, description: str) -> ModelVersion:
    if not re.fullmatch(r"[^/:@]{1,200}", name) or not name.strip():
        raise NestlingError("A model's name has 1 to 200 characters, and no /, : or @.")
    if not re.fullmatch(r"[\w-]{1,200}", alias, re.ASCII) or re.fullmatch(
        r"latest|v\d+", alias, re.I
    ):
        raise NestlingError(
            "An alias has letters, digits, - and _, and is not latest or v1, v2, ..."
        )
    client, result, metric = store.client, choice.job, choice.metric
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
        runs.FORMAT_TAG: str(result.format),
    }
    for key in dict.fromkeys(
        [metric, "roc_auc", "balanced_accuracy", "sensitivity", "specificity"]
    ):
        tags |= _estimate_tags(key, result.estimates[key])
    if choice.corrected:
        tags |= _estimate_tags(f"corrected_{metric}", choice.corrected)
    if result.optimistic:
        tags[runs.OPTIMISTIC] = result.optimistic
    assert result.run_id
    source = f"{client.get_run(result.run_id).info.artifact_uri}/{MODEL}"
    version = client.create_model_version(
        name, source, result.run_id, tags, description=description
    )
    client.set_registered_model_alias(name, alias, version.version)
    return version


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
    models = {
        model.name: model for model in store.client.search_registered_models(max_results=1000)
    }
    if not models:
        raise NestlingError("No model is registered yet. Run: nestling register NAME")
    if name not in models:
        raise unknown("model", name, models)
    if separator == "/":
        latest = max(int(each.version) for each in models[name].latest_versions)
        if which not in map(str, range(1, latest + 1)):
            raise NestlingError(f"{name} has no version '{which}'. Its latest is {latest}.")
        return store.client.get_model_version(name, which)
    alias, aliases = which or "champion", store.client.get_registered_model(name).aliases
    if alias not in aliases:
        raise unknown(f"alias of {name}", alias, aliases)
    return store.client.get_model_version(name, aliases[alias])


def load_version(store: Store, version: ModelVersion) -> JobResult:
    """The job that built a version, with its model."""
    assert version.run_id
    return jobs.load_result(store, store.client.get_run(version.run_id), model=True)
