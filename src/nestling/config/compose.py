"""Compose each job with Hydra, and hand back validated settings."""

import os
from dataclasses import fields
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from nestling.config.checking import check_components, validated
from nestling.config.loader import make_loader
from nestling.config.overrides import ADDRESSES, Overrides, expand, split_pairs
from nestling.config.search_path import GROUPS, PRIMARY
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.settings import STEPS, Execution, Method, Settings

MAX_JOBS = 10_000
DATASET_LISTS = [field.name for field in fields(DatasetSpec) if field.default == ()]
"""One item may be given without its brackets."""


def compose_jobs(pairs: Overrides, multirun: bool = False) -> list[Settings]:
    loader = make_loader()
    if "dataset.path" in pairs and "experiment" not in pairs:
        pairs = {"dataset": "file"} | pairs
    try:
        jobs = expand(pairs, multirun, loader)
        if len(jobs) > MAX_JOBS:
            raise NestlingError(f"This sweep has {len(jobs):,} jobs. The limit is {MAX_JOBS:,}.")
        composed = [_compose(job, loader) for job in jobs]
    except (HydraException, OmegaConfBaseException, YAMLError, UnicodeDecodeError) as error:
        cause = str(error).split("\n\n")[0].split("    full_key")[0] or str(error.__cause__)
        raise NestlingError(f"Cannot read the config: {' '.join(cause.split())}") from None
    places = [job.execution for job in composed]
    if len({(e.n_jobs, e.compute, e.tracking.uri, e.tracking.enabled) for e in places}) > 1:
        raise NestlingError("One sweep has one n_jobs, one compute and one store.")
    return composed


def compose_dataset(arguments: list[str]) -> DatasetSpec:
    return compose_jobs(split_pairs(arguments))[0].method.dataset


def hydra_arguments(job: Overrides) -> list[str]:
    """`++` lets any key be set. The schema then decides which exist, with better messages."""
    return [
        f"{key}={value}" if key in GROUPS or key.startswith("hydra/") else f"++{key}={value}"
        for key, value in job.items()
    ]


def _compose(job: Overrides, loader: ConfigLoader) -> Settings:
    job = {key: value for key, value in job.items() if not key.startswith(("hydra.", "hydra/"))}
    config = loader.load_configuration(PRIMARY, hydra_arguments(job), RunMode.RUN)
    chosen = dict(config.hydra.runtime.choices)
    keys = [str(key) for key in config if key not in ("hydra", "sweeps")]
    tree: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, keys), resolve=True)

    tracking = tree["tracking"]
    if isinstance(tracking, dict):
        tracking["uri"] = tracking["uri"] or os.environ.get("MLFLOW_TRACKING_URI") or None
        tracking["experiment"] = tracking["experiment"] or chosen["experiment"] or "nestling"
    if tree["n_jobs"] == -1:  # scikit-learn's way to say every core
        tree["n_jobs"] = None
    execution = validated(Execution, {key: tree.pop(key) for key in Execution.model_fields})

    for group in GROUPS:
        if not isinstance(tree.get(group, {}), dict):
            raise NestlingError(f"The file of {group}={chosen[group]} must hold key: value lines.")
    for group in ("model", "sampler", "resample", "reduce"):
        params = tree[group]
        tree[group] = {
            "name": chosen[group],
            "target": params.pop("_target_", None),
            "params": params,
        }
    tree["dataset"].setdefault("name", chosen["dataset"])
    for key in DATASET_LISTS:
        if isinstance(tree["dataset"].get(key), str | int | float):
            tree["dataset"][key] = [tree["dataset"][key]]
    space = tree.get("space") or {}
    # A value set for this job stays fixed, rather than being silently tuned over.
    for step, _, name in (key.partition(".") for key in job):
        if step in STEPS and isinstance(space.get(step), dict):
            space[step].pop(name, None)
    tree["space"] = space | {"name": chosen["space"] if space else "none"}
    if space and chosen["space"] == "none":
        tree["space"]["name"] = "custom"
    method = validated(Method, tree)
    check_components(method)

    hidden = (*ADDRESSES, "compute", "n_jobs", "force", "tracking.enabled")
    typed = tuple(f"{key}={value}" for key, value in job.items() if key not in hidden)
    return Settings(method=method, execution=execution, overrides=typed)
