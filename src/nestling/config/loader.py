"""A Hydra config loader over Nestling's folders that leaves a host program's Hydra alone."""

from pathlib import Path

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.plugins.config_source import ConfigResult

from nestling.config.search_path import BUNDLED, PRIMARY, location, roots


class FolderSource(FileConfigSource):
    """Shows `conf/`, `search_spaces/` and `experiments/` to Hydra as one tree of groups."""

    @staticmethod
    def scheme() -> str:
        return "nestling"

    def available(self) -> bool:
        return True

    def load_config(self, config_path: str) -> ConfigResult:
        result = super().load_config(location(config_path))
        if config_path.startswith("experiment/"):
            result.header["package"] = "_global_"
        return result

    def is_group(self, config_path: str) -> bool:
        return super().is_group(location(config_path))

    def is_config(self, config_path: str) -> bool:
        # A user's copy of the defaults would lack the keys that later releases add.
        is_copy = config_path.removesuffix(".yaml") == PRIMARY and Path(self.path) != BUNDLED
        return not is_copy and super().is_config(location(config_path))

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return sorted(file.stem for file in Path(self.path, location(config_path)).glob("*.yaml"))


def make_loader() -> ConfigLoaderImpl:
    if version.getbase() is None:
        version.setbase("1.3")
    setup_globals()
    Plugins.instance()
    SourcesRegistry.instance().register(FolderSource)
    search_path = ConfigSearchPathImpl()
    search_path.append("hydra", "pkg://hydra.conf")
    for root in roots():
        search_path.append("main", f"{FolderSource.scheme()}://{root}")
    search_path.append("schema", "structured://")
    return ConfigLoaderImpl(search_path)
