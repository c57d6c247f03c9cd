"""Compose each job with Hydra, and hand back validated settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from nestling.config.blends import with_blend_defaults
from nestling.config.checking import check_components, refuse_unused, validated
from nestling.config.hydra_keys import Presets, is_hydras
from nestling.config.loader import OWN, Loader
from nestling.config.overrides import (
    ADDRESSES,
    Overrides,
    PythonValue,
    hydra_arguments,
    product,
)
from nestling.config.search_path import CONFIG_NAME, GROUPS, Place, choices
from nestling.config.tree import method_fields, task_of
from nestling.errors import NestlingError
from nestling.settings import Execution, Method, Settings
from nestling.tasks import TASKS, Task

MAX_JOBS = 10_000
EXAMPLE = "breast_cancer"
_NOT_REPEATED = (*ADDRESSES, "compute", "n_jobs", "force", "tracking.enabled")


def compose_jobs(
    pairs: Overrides | list[Overrides],
    multirun: bool = False,
    tracking: Mapping[str, str | None] | None = None,
) -> list[Settings]:
    """The jobs of one set of overrides, or of several.

    `tracking` holds the `uri` and the `experiment` for jobs whose config sets none.
    """
    composed = [settings for settings, _ in composed_configs(pairs, multirun, tracking or {})]
    places = {
        (
            e.n_jobs,
            e.compute,
            e.tracking.uri,
            e.tracking.enabled,
            e.launcher and e.launcher.settings,
        )
        for e in (job.execution for job in composed)
    }
    if len(places) > 1:
        raise NestlingError("One sweep has one n_jobs, one compute, one launcher and one store.")
    return composed


def compose_method(pairs: Overrides) -> Method:
    return compose_jobs(pairs)[0].method


def composed_configs(
    pairs: Overrides | list[Overrides], multirun: bool, tracking: Mapping[str, str | None]
) -> Iterator[tuple[Settings, DictConfig]]:
    """Each job's settings, and the config that Hydra composed for it."""
    typed = pairs if isinstance(pairs, list) else [pairs]
    methods = []
    with config_errors():
        jobs = [job for each in typed for job in _expand(each, multirun)]
        if len(jobs) > MAX_JOBS:
            raise NestlingError(f"This sweep has {len(jobs):,} jobs. The limit is {MAX_JOBS:,}.")
        for job, loader, presets in jobs:
            config = _load(job, loader)
            settings = _settings(job, config, presets, tracking)
            methods.append(settings.method)
            yield settings, config
    refuse_unused({key for each in typed for key in each}, methods)


def job_tree(config: DictConfig, resolve: bool) -> Any:
    """The config as plain dictionaries, without Hydra's settings and an experiment's sweeps."""
    keys = [str(key) for key in config if key not in ("hydra", "sweeps")]
    return OmegaConf.to_container(OmegaConf.masked_copy(config, keys), resolve=resolve)


@contextmanager
def config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, UnicodeDecodeError) as error:
        cause = str(error).split("\n\n")[0].split("    full_key")[0] or str(error.__cause__)
        raise NestlingError(f"Cannot read the config: {' '.join(cause.split())}") from None


def _expand(pairs: Overrides, multirun: bool) -> Iterator[tuple[Overrides, Loader, Presets]]:
    """The product of the swept values, over each sweep of the experiment if there is one."""
    if "dataset.path" in pairs and not {"experiment", CONFIG_NAME} & pairs.keys():
        pairs = {"dataset": "file"} | pairs
    if "model.members" in pairs and "model" not in pairs:
        pairs = {"model": "auto"} | pairs
    loader = Loader(pairs)
    presets = Presets(loader)
    chosen = product({k: v for k, v in pairs.items() if k == "experiment"}, True, loader)
    multirun = multirun or presets.of(pairs | chosen[0]).is_multirun
    for typed in product(pairs, multirun, loader):
        for sweep in presets.of(typed).sweeps:
            # A preset's sampler arguments would not suit another sampler.
            replaced = ("sampler.",) if "sampler" in typed else ()
            own = {k: v for k, v in sweep.items() if k not in typed and not k.startswith(replaced)}
            for job in product(own, True, loader):
                yield job | typed, loader, presets


def _load(job: Overrides, loader: Loader) -> DictConfig:
    """One job's config. Hydra cannot carry a Python object, so its group is left empty here."""
    plain = {}
    for key, value in job.items():
        if not isinstance(value, PythonValue):
            plain[key] = value
        elif key in GROUPS:
            plain[key] = OWN
    config = loader.load_job(hydra_arguments({k: v for k, v in plain.items() if not is_hydras(k)}))
    is_example = config.hydra.runtime.choices["dataset"] == EXAMPLE and "dataset" not in job
    if is_example and OmegaConf.select(config, "dataset.path"):
        return _load({"dataset": "file"} | job, loader)  # It must not inherit the example's credit.
    if versions := _for_task(job, config, loader):
        return _load(job | versions, loader)
    if "space" not in job and (space := _space_for_kernel(config, loader)):
        return _load({"space": space} | job, loader)
    # A value set for this job stays fixed, rather than being silently tuned over.
    for step, _, name in (
        key.partition(".") for key in [*job, *_set_by_preset(job, config, loader)]
    ):
        ranges = OmegaConf.select(config, f"space.{step}") if step in config and name else None
        if isinstance(ranges, DictConfig):
            OmegaConf.set_struct(ranges, False)
            ranges.pop(name.replace(".", "__"), None)
    return config


def _for_task(job: Overrides, config: DictConfig, loader: Loader) -> Overrides:
    """The choices that lead to the task's own versions of the model and of its space."""
    chosen, task = config.hydra.runtime.choices, task_of(config)
    place = Place(loader.folder, task)
    model = TASKS[task].stand_ins.get(chosen["model"], chosen["model"])
    if "model" not in job and model == Task.default_model:
        model = TASKS[task].default_model
    follows_model = "space" not in job and chosen["space"] == chosen["model"]
    space = model if follows_model else chosen["space"]
    if follows_model and model != chosen["model"]:  # It may have a space for its kernel.
        return {"model": model}
    wanted = {"model": place.option("model", model), "space": place.option("space", space)}
    if follows_model and space not in place.choices("space"):
        del wanted["space"]
    return wanted if any(chosen[group] != name for group, name in wanted.items()) else {}


def _set_by_preset(job: Overrides, config: DictConfig, loader: Loader) -> Iterator[str]:
    """The tuned keys to which an experiment or `--config-name` gives a value, and no range."""
    if not {"experiment", CONFIG_NAME} & job.keys():
        return
    chosen = config.hydra.runtime.choices

    def in_file(group: str, key: str) -> Any:
        files = Place(loader.folder, task_of(config)).choices(group)
        file = files.get(str(chosen.get(group)).rpartition("/")[2])
        return file and OmegaConf.select(OmegaConf.load(file), key)

    space: Any = config.get("space") or {}
    for step, ranges in space.items():
        for name in map(str, ranges) if isinstance(ranges, DictConfig) else ():
            path = name.replace("__", ".")
            is_set = OmegaConf.select(config, f"{step}.{path}") not in (None, in_file(step, path))
            if is_set and ranges[name] == in_file("space", f"{step}.{name}"):
                yield f"{step}.{name}"


def _space_for_kernel(config: DictConfig, loader: Loader) -> str | None:
    """In place of a model's own space, one beside it that is named MODEL_KERNEL."""
    chosen, files = config.hydra.runtime.choices, choices("space", loader.folder)
    kernel = config.model.get("kernel") if isinstance(config.get("model"), DictConfig) else None
    own, name = chosen["space"], f"{chosen['model']}_{kernel}"
    is_beside = name in files and own in files and files[name].parent == files[own].parent
    return name if is_beside and own == chosen["model"] else None


def _settings(
    job: Overrides, config: DictConfig, presets: Presets, defaults: Mapping[str, str | None]
) -> Settings:
    chosen = dict(config.hydra.runtime.choices)
    tree = job_tree(config, resolve=True)
    if isinstance(tracking := tree.get("tracking"), dict):
        for key, otherwise in (("uri", None), ("experiment", chosen["experiment"] or "nestling")):
            tracking[key] = tracking.get(key) or defaults.get(key) or otherwise
    if tree.get("n_jobs") == -1:  # scikit-learn's way to say every core
        tree["n_jobs"] = None
    where = {
        key: tree.pop(key) for key in ("n_jobs", "force", "tracking", "compute") if key in tree
    }
    execution = validated(Execution, where | {"launcher": presets.of(job).launcher})
    method = validated(Method, method_fields(tree, chosen, job))
    method = with_blend_defaults(method, job) if method.members else method
    check_components(method)
    typed = tuple(
        key if key.startswith("~") else f"{key}={value}"
        for key, value in job.items()
        if key not in _NOT_REPEATED and not is_hydras(key)
    )
    return Settings(method=method, execution=execution, overrides=typed)
