"""Hydra's own settings. Each works, or is refused with Nestling's equivalent."""

import re
from typing import Any, NamedTuple

from hydra.errors import MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from nestling.config.loader import Loader
from nestling.config.overrides import Overrides, hydra_arguments, hydra_value
from nestling.config.search_path import CONFIG_DIR, CONFIG_NAME, PRIMARY
from nestling.errors import NestlingError, missing_extra, unknown
from nestling.settings import Launcher

_STORE = "Results go to the store, and to no folder of Hydra's. Set tracking.uri=FOLDER."
_NO_LOG = "Nestling writes no log file. Redirect its output, or use --debug."
EQUIVALENTS = {
    "hydra.run": _STORE,
    "hydra.job.chdir": _STORE,
    "hydra.sweeper": "Optuna already tunes inside every fold: choose sampler=, space= and "
    "n_trials=. For a job for each value, use -m.",
    "hydra.searchpath": f"Use {CONFIG_DIR}.",
    "hydra.verbose": "Use --debug.",
    "hydra.job_logging": _NO_LOG,
    "hydra.hydra_logging": _NO_LOG,
    "hydra.callbacks": "Call nestling.run from Python, and act on its results.",
}
FOR_LAUNCHERS = (
    "hydra.launcher",
    "hydra.sweep",
    "hydra.output_subdir",
    "hydra.job.name",
    "hydra.job.env_set",
    "hydra.job.env_copy",
)
FOR_SWEEPS = ("hydra.mode", "hydra.sweeper.params")
_BOOKKEEPING = (
    "hydra.runtime",
    "hydra.overrides",
    "hydra.job.override_dirname",
    "hydra.job.config_name",
)
_SAME_AS_OURS = {"hydra/sweeper": "basic", "hydra/launcher": "basic", "hydra.job.chdir": "false"}


class Preset(NamedTuple):
    """What the command's Hydra keys, and its experiment or `--config-name` file, ask for."""

    sweeps: list[Overrides]
    is_multirun: bool = False
    launcher: Launcher | None = None


def is_hydras(key: str) -> bool:
    return re.match(r"~?hydra($|[./])", key) is not None


class Presets:
    """Composing takes a tenth of a second, so each mix of these keys is composed once."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._found: dict[tuple, Preset] = {}

    def of(self, job: Overrides) -> Preset:
        keys = ("experiment", CONFIG_DIR, CONFIG_NAME)
        own = {key: value for key, value in job.items() if is_hydras(key) or key in keys}
        if (items := tuple(own.items())) not in self._found:
            is_plain = own.keys() <= {CONFIG_DIR}
            self._found[items] = Preset([{}]) if is_plain else self._compose(own)
        return self._found[items]

    def _compose(self, typed: Overrides) -> Preset:
        for key in filter(is_hydras, typed):
            if typed[key].lower() != _SAME_AS_OURS.get(key):
                _require_supported(key, (*FOR_LAUNCHERS, "hydra.mode"))
        try:
            config = self._loader.load(hydra_arguments(typed))
        except MissingConfigException as error:
            self._explain_missing(error.missing_cfg_file or "")
            raise
        changed = self._changed_keys(config)
        for key in changed:
            _require_supported(key, FOR_LAUNCHERS + FOR_SWEEPS)
        name, launcher = config.hydra.runtime.choices["hydra/launcher"], None
        if name != "basic":
            nodes = OmegaConf.masked_copy(config.hydra, ["launcher", "sweep"])
            launcher = Launcher(name=name, settings=OmegaConf.to_yaml(nodes), arguments=typed)
        elif idle := [key for key in changed if _within(key, FOR_LAUNCHERS)]:
            raise NestlingError(
                f"{idle[0]} applies only under a launcher, such as hydra/launcher=joblib. {_STORE}"
            )
        return Preset(_sweeps(config), str(config.hydra.mode).endswith("MULTIRUN"), launcher)

    def _changed_keys(self, config: DictConfig) -> list[str]:
        plain = self._loader.hydra.load_configuration(PRIMARY, [], RunMode.RUN)
        before, after = (_flat("hydra", OmegaConf.to_container(c.hydra)) for c in (plain, config))
        before["hydra.job.chdir"] = after["hydra.job.chdir"] and None
        keys = dict.fromkeys([*after, *before])
        return [k for k in keys if before.get(k) != after.get(k) and not _within(k, _BOOKKEEPING)]

    def _explain_missing(self, path: str) -> None:
        group, _, name = path.rpartition("/")
        if group == "hydra/launcher":
            installed = self._loader.hydra.get_group_options(group)
            if installed == ["basic"]:
                raise missing_extra("A Hydra launcher", "launchers") from None
            raise unknown("launcher", name, installed) from None
        if is_hydras(group):
            _require_supported(group, ())


def _sweeps(config: DictConfig) -> list[Overrides]:
    ours, hydras = config.get("sweeps"), config.hydra.sweeper.get("params")
    if ours and hydras:
        raise NestlingError("An experiment has sweeps or hydra.sweeper.params, but not both.")
    return [
        {
            str(key).lstrip("+"): value if isinstance(value, str) else hydra_value(value)
            for key, value in (sweep or {}).items()
        }
        for sweep in ours or [hydras]
    ]


def _require_supported(key: str, supported: tuple[str, ...]) -> None:
    dotted = key.lstrip("~").replace("/", ".")
    if _within(dotted, supported):
        return
    for start, equivalent in EQUIVALENTS.items():
        if _within(dotted, (start,)):
            raise NestlingError(f"{key} does not apply to Nestling. {equivalent}") from None
    works = ", ".join(["hydra/launcher", *FOR_LAUNCHERS, "hydra.mode"])
    raise NestlingError(f"Unknown key '{key}'. Of Hydra's own, these work: {works}.") from None


def _within(key: str, starts: tuple[str, ...]) -> bool:
    return any(key == start or key.startswith(f"{start}.") for start in starts)


def _flat(key: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {key: value}
    return {k: v for name, each in value.items() for k, v in _flat(f"{key}.{name}", each).items()}
