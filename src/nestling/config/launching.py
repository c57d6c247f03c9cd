"""Hand whole jobs to a Hydra launcher, such as joblib or submitit."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hydra._internal.callbacks import Callbacks  # A launcher needs one, and there is no public way.
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode

from nestling.config.loader import Loader
from nestling.config.overrides import hydra_arguments, split_pairs
from nestling.errors import NestlingError
from nestling.settings import Launcher

# Launchers save their configs to disk, so these are blanked even if a file sets them.
_NO_LOGINS = {"tracking.uri": "null", "tracking.artifacts": "null"}


def launch[T](
    launcher: Launcher, jobs: list[tuple[str, ...]], function: Callable[[int, int], T]
) -> list[T]:
    """Run `function(number, cores)` as a task for each job. `jobs` holds their overrides."""
    loader = Loader(launcher.arguments)
    try:
        config = loader.load(hydra_arguments(launcher.arguments | _NO_LOGINS), RunMode.MULTIRUN)
        cores = config.hydra.launcher.get("cpus_per_task") or 1
        running = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(loader.hydra, Callbacks(config)),
            task_function=partial(_task, function, cores),
            config=config,
        )
        arguments = [hydra_arguments(split_pairs(list(job)) | _NO_LOGINS) for job in jobs]
        returned = running.launch(arguments, initial_job_idx=0)
    except (HydraException, RuntimeError) as error:
        cause = " ".join(str(error).split())[:500]
        raise NestlingError(f"The launcher {launcher.name} failed: {cause}") from error
    return [each.return_value for each in returned]


def _task[T](function: Callable[[int, int], T], cores: int, config: Any) -> T:
    return function(HydraConfig.get().job.num, cores)
