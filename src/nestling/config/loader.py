"""A Hydra config loader over Nestling's folders that leaves a host program's Hydra alone."""

import pickle
from functools import cache
from pathlib import Path
from typing import Any

from hydra import version

# `hydra.compose` needs Hydra's one global instance, which the host program may be using.
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.config_loader import ConfigLoader
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, OmegaConf

from nestling.config.search_path import (
    BUNDLED,
    CONFIG_DIR,
    CONFIG_NAME,
    GROUPS,
    PRIMARY,
    Root,
    choices,
    roots,
)
from nestling.errors import NestlingError, unknown

OWN = "own"
"""The choice, with no file, behind a group that is given as an object or as a dictionary."""
_FLAT, _ON_TOP = "flat:", "on-top-of-nestling-"


class FolderSource(ConfigSource):
    """Shows `conf/`, `search_spaces/` and `experiments/` to Hydra as one tree of groups."""

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self._root = Root(Path(self.path.removeprefix(_FLAT)), self.path.startswith(_FLAT))

    @staticmethod
    def scheme() -> str:
        return "nestling"

    def available(self) -> bool:
        return True

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path)
        text = file.read_text(encoding="utf-8") if file.is_file() else ""
        config: Any = OmegaConf.load(file) if text else OmegaConf.create()
        header = self._get_header_dict(text)
        if config_path.startswith("experiment/"):
            header["package"] = "_global_"
        elif config_path.startswith(_ON_TOP):
            config.defaults = _on_top_of_ours(config.get("defaults", []))
        elif "/" in config_path and header["package"] == "_global_" and "hydra" in config:
            raise NestlingError(f"Move the hydra settings of {file} to an experiment file.")
        return ConfigResult(self.provider, self.full_path(), config, header)

    def is_group(self, config_path: str) -> bool:
        return self._root.place(config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        name = config_path.removesuffix(".yaml")
        if name == PRIMARY:  # A user's copy would lack the keys that later releases add.
            return self._root == Root(BUNDLED)
        is_own = name.endswith(f"/{OWN}") and not name.startswith("space/")
        return is_own or self._file(name).is_file()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return sorted(file.stem for file in self._root.place(config_path).glob("*.yaml"))

    def _file(self, config_path: str) -> Path:
        return self._root.place(config_path.removeprefix(_ON_TOP).removesuffix(".yaml") + ".yaml")


def _on_top_of_ours(defaults: Any) -> list:
    """The defaults list of a `--config-name` file, which need only say what it changes."""
    others, overrides = [], []
    for entry in defaults:
        key = entry if isinstance(entry, str) else next(iter(entry))
        if key.split()[-1].lstrip("/") in GROUPS:
            overrides.append({f"override {key.split()[-1]}": entry[key]})
        elif key.startswith("override "):
            overrides.append(entry)
        elif key.lstrip("/") != PRIMARY:
            others.append(entry)
    return [PRIMARY, *others, *([] if "_self_" in others else ["_self_"]), *overrides]


class Loader:
    """Nestling's config, as the `--config-dir` and `--config-name` among `pairs` change it."""

    def __init__(self, pairs: dict[str, str]) -> None:
        self.folder = pairs.get(CONFIG_DIR)
        name = pairs.get(CONFIG_NAME, PRIMARY).removesuffix(".yaml")
        if self.folder is not None and not Path(self.folder).expanduser().is_dir():
            raise NestlingError(f"There is no folder '{self.folder}'. Check {CONFIG_DIR}.")
        if name != PRIMARY and name not in choices("", self.folder):
            raise unknown(CONFIG_NAME, name, choices("", self.folder))
        self.primary = PRIMARY if name == PRIMARY else _ON_TOP + name
        self.hydra = _hydra_loader(roots(self.folder))
        self._parser = OverridesParser.create(self.hydra)
        self._is_group = cache(lambda key: any(s.is_group(key) for s in self.hydra.get_sources()))
        self._by_files: dict[tuple[str, ...], bytes] = {}

    def load(self, arguments: list[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        return self.hydra.load_configuration(self.primary, arguments, mode)

    def load_job(self, arguments: list[str]) -> DictConfig:
        """As `load`. Merging files is slow, so jobs that choose the same ones share that work."""
        files, values = [], []
        for each in self._parser.parse_overrides(arguments):
            is_file = each.package or self._is_group(each.key_or_group)
            if is_file and not isinstance(each.value(), dict):
                files.append(str(each.input_line))
            else:
                values.append(each)
        if (key := tuple(files)) not in self._by_files:
            merged = self.load(files)
            # These would list the files alone.
            merged.hydra.job.override_dirname = merged.hydra.overrides.task = MISSING
            self._by_files[key] = pickle.dumps(merged)  # It copies faster than `deepcopy`.
        config = pickle.loads(self._by_files[key])
        ConfigLoaderImpl._apply_overrides_to_config(values, config)
        return config


def _hydra_loader(places: list[Root]) -> ConfigLoader:
    if version.getbase() is None:
        version.setbase("1.3")
    setup_globals()
    Plugins.instance().register(FolderSource)
    search_path = ConfigSearchPathImpl()
    search_path.append("hydra", "pkg://hydra.conf")
    for folder, is_flat in places:
        search_path.append("main", f"{FolderSource.scheme()}://{_FLAT if is_flat else ''}{folder}")
    search_path.append("schema", "structured://")
    return ConfigLoaderImpl(search_path)
