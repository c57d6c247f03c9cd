"""Run the jobs that some overrides ask for."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from nestling.config.compose import compose_jobs
from nestling.config.overrides import Overrides
from nestling.errors import NestlingError
from nestling.settings import Settings
from nestling.sweep.driver import Outcome, Progress, Sweep
from nestling.sweep.job import Request
from nestling.tracking import host
from nestling.tracking.location import Location


def settings_of(pairs: Overrides | list[Overrides], multirun: bool = False) -> list[Settings]:
    """Where the config leaves them open, jobs take the store and experiment that MLflow has."""
    first = pairs[0] if isinstance(pairs, list) else pairs
    is_settled = "tracking.experiment" in first or first.get("tracking.enabled") == "false"
    tracking = {"uri": host.default_uri(), "experiment": None if is_settled else _experiment()}
    return compose_jobs(pairs, multirun, tracking)


def run(
    requests: list[Request],
    show: Callable[[Progress], None],
    announce: Callable[[Outcome], None],
    whole: bool = False,
    may_fork: bool = False,
) -> list[Outcome]:
    """The outcomes, in the requests' order. Unless `whole`, they lose their bulky parts."""
    if requests[0].settings.execution.launcher:
        return _launch(requests, whole)
    outcomes = {}
    with closing(Sweep(requests, whole, may_fork).run(show)) as ended:
        for outcome in ended:
            announce(outcome)
            outcomes[outcome.request] = outcome if whole else outcome.brief()
    return [outcomes[request] for request in requests]


def _experiment() -> str | None:
    if (number := host.experiment_id()) is None:
        return os.environ.get("MLFLOW_EXPERIMENT_NAME") or None
    from nestling.tracking.store import open_store

    with open_store(None) as store:
        return store.client.get_experiment(number).name


def _launch(requests: list[Request], whole: bool) -> list[Outcome]:
    from nestling.config.launching import launch

    execution = requests[0].settings.execution
    assert execution.launcher
    # Launchers save their tasks to disk, so the URI travels in the environment.
    uri = Location.parse(execution.tracking.uri).uri
    bare = [_without_uri(request) for request in requests]
    overrides = [request.settings.overrides for request in requests]
    with host.environment({"MLFLOW_TRACKING_URI": uri}):
        outcomes = launch(execution.launcher, overrides, partial(_task, bare, Path.cwd(), whole))
    for outcome in outcomes:
        if outcome.result and execution.tracking.enabled:
            outcome.result.store = uri
    return [replace(o, request=request) for o, request in zip(outcomes, requests, strict=True)]


def _task(requests: list[Request], folder: Path, whole: bool, number: int, cores: int) -> Outcome:
    os.chdir(folder)
    request = _without_uri(requests[number], cores)
    try:
        with host.our_mlflow_settings():
            (outcome,) = Sweep([request], whole).run()
    except NestlingError as error:
        return Outcome(request, error=str(error))
    if outcome.result:
        outcome.result.store = None  # It may hold a login, and a launcher saves what we return.
    return outcome if whole else outcome.brief()


def _without_uri(request: Request, cores: int | None = None) -> Request:
    execution = request.settings.execution
    tracking = execution.tracking.model_copy(update={"uri": None})
    execution = execution.model_copy(
        update={"tracking": tracking, "n_jobs": execution.n_jobs or cores}
    )
    return replace(request, settings=request.settings.model_copy(update={"execution": execution}))
