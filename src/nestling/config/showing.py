"""The text of `--cfg`: each job's config as Hydra composed it."""

from typing import Any

from omegaconf import OmegaConf

from nestling.config.compose import composed_configs, config_errors, job_tree
from nestling.config.hydra_keys import is_hydras
from nestling.config.loader import Loader
from nestling.config.overrides import ADDRESSES, Overrides, hydra_arguments
from nestling.errors import NestlingError
from nestling.tracking.location import Location


def config_text(
    pairs: Overrides, multirun: bool, part: str, resolve: bool, package: str | None
) -> str:
    """`part` is `job`, `hydra` or `all`, and `package` is one key to show alone."""
    documents = []
    for settings, config in composed_configs(pairs, multirun, {}):
        shown: Any = {}
        with config_errors():
            if part != "hydra":
                shown = job_tree(config, resolve)
                _hide_logins(shown)
            if part != "job":
                own = {key: value for key, value in pairs.items() if is_hydras(key)}
                launcher = settings.execution.launcher
                whole = Loader(pairs).load(hydra_arguments(launcher.arguments if launcher else own))
                shown["hydra"] = OmegaConf.to_container(whole.hydra)
        documents.append(_as_yaml(shown, package))
    return "---\n".join(documents)


def _hide_logins(tree: dict[str, Any]) -> None:
    for section, name in (key.split(".") for key in ADDRESSES):
        if "://" in str(address := tree[section].get(name)):
            tree[section][name] = str(Location(address, None))


def _as_yaml(node: Any, package: str | None) -> str:
    for name in package.split(".") if package else ():
        if not isinstance(node, dict) or name not in node:
            raise NestlingError(f"The config has no '{package}'. Check --package.")
        node = node[name]
    return OmegaConf.to_yaml(node) if isinstance(node, dict | list) else f"{node}\n"
