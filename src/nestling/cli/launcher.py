"""Hand whole jobs to a Hydra launcher, such as joblib or submitit."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode

from nestling.config.compose import hydra_arguments
from nestling.config.loader import make_loader
from nestling.config.overrides import Overrides, split_pairs
from nestling.config.search_path import PRIMARY
from nestling.errors import NestlingError, missing_extra, unknown
from nestling.sweep.driver import Outcome, Sweep
from nestling.sweep.job import Request
from nestling.tracking.location import Location


def launch(requests: list[Request], pairs: Overrides) -> list[Outcome]:
    loader = make_loader()
    installed = loader.get_group_options("hydra/launcher")
    if pairs["hydra/launcher"] not in installed:
        if installed == ["basic"]:
            raise missing_extra("A Hydra launcher", "launchers")
        raise unknown("launcher", pairs["hydra/launcher"], installed)
    own = {key: value for key, value in pairs.items() if key.startswith(("hydra.", "hydra/"))}
    try:
        config = loader.load_configuration(PRIMARY, hydra_arguments(own), RunMode.MULTIRUN)
        # Launchers save their configs and tasks to disk, so the URI travels in the environment.
        execution = requests[0].settings.execution
        os.environ["MLFLOW_TRACKING_URI"] = Location.parse(execution.tracking.uri).uri
        cores = execution.n_jobs or config.hydra.launcher.get("cpus_per_task") or 1
        task = partial(_run, [_for_launch(request, cores) for request in requests], Path.cwd())
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(loader, Callbacks(config)), task_function=task, config=config
        )
    except (HydraException, MissingConfigException) as error:
        raise NestlingError(f"Cannot start the launcher: {' '.join(str(error).split())}") from None
    arguments = [
        hydra_arguments(split_pairs([*request.settings.overrides, "tracking.uri=null"]))
        for request in requests
    ]
    returned = launcher.launch(arguments, initial_job_idx=0)
    return [
        replace(each.return_value, request=request)
        for request, each in zip(requests, returned, strict=True)
    ]


def _for_launch(request: Request, cores: int) -> Request:
    execution = request.settings.execution
    tracking = execution.tracking.model_copy(update={"uri": None})
    execution = execution.model_copy(update={"tracking": tracking, "n_jobs": cores})
    return replace(request, settings=request.settings.model_copy(update={"execution": execution}))


def _run(requests: list[Request], folder: Path, config: Any) -> Outcome:
    os.chdir(folder)  # whatever hydra.job.chdir says, there is one store
    request = requests[HydraConfig.get().job.num]
    try:
        (outcome,) = Sweep([request]).run()
    except NestlingError as error:
        return Outcome(request, error=str(error))
    return outcome.brief()
