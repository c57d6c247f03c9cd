"""What people type, or pass from Python, to overrides in Hydra's grammar: one list for each job."""

import itertools
import re
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

from nestling.config.search_path import GROUPS, choices
from nestling.errors import NestlingError, unknown

ADDRESSES = ("tracking.uri", "tracking.artifacts", "compute.address")
"""These may hold credentials, so they are never parsed, echoed or stored."""

_NUMBER_ITEM = re.compile(r"(?<![^\[,])[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?(?![^\],])")

Overrides = dict[str, str]
"""Values in Hydra's grammar, by key."""


def split_pairs(arguments: list[str]) -> Overrides:
    pairs = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals or not re.fullmatch(r"\+{0,2}[^=,]+", key):
            raise NestlingError(f"Expected key=value, not '{argument}'. See nestling --help.")
        pairs[key.lstrip("+")] = value
    return pairs


def from_python(settings: Mapping[str, Any], prefix: str = "") -> Overrides:
    """Nested dictionaries become dotted keys. A dictionary for `space` is the whole space."""
    pairs = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if key == "space" and isinstance(value, Mapping):
            pairs[key] = "none"
        if key in GROUPS and value is None:
            pairs[key] = "none"
        elif isinstance(value, Mapping):
            pairs |= from_python(value, f"{key}.")
        else:
            pairs[key] = value if key in GROUPS and isinstance(value, str) else hydra_value(value)
    return pairs


def expand(pairs: Overrides, multirun: bool, loader: ConfigLoader) -> list[Overrides]:
    """The product of the swept values, over each sweep of the experiment if there is one."""
    jobs = []
    for typed in _product(pairs, multirun, loader):
        for sweep in _sweeps(typed.get("experiment")):
            # A preset's sampler arguments would not suit another sampler.
            replaced = ("sampler.",) if "sampler" in typed else ()
            preset = {
                k: v for k, v in sweep.items() if k not in typed and not k.startswith(replaced)
            }
            jobs += [job | typed for job in _product(preset, True, loader)]
    return jobs


def _sweeps(experiment: str | None) -> list[Overrides]:
    if experiment is None:
        return [{}]
    preset = OmegaConf.load(choices("experiment")[experiment])
    sweeps = OmegaConf.select(preset, "sweeps") or [
        OmegaConf.select(preset, "hydra.sweeper.params")
    ]
    return [
        {
            str(key).lstrip("+"): value if isinstance(value, str) else hydra_value(value)
            for key, value in (sweep or {}).items()
        }
        for sweep in sweeps
    ]


def _product(pairs: Overrides, multirun: bool, loader: ConfigLoader) -> list[Overrides]:
    axes = [_values(key, value, multirun, loader) for key, value in pairs.items()]
    for key, values in zip(pairs, axes, strict=True):
        if len(values) > 1 and not multirun:
            raise NestlingError(f"{key} has {len(values)} values. Add -m to sweep over them.")
        for value in values if key in GROUPS else ():
            if value not in choices(key):
                raise unknown(key, value, choices(key))
    return [dict(zip(pairs, values, strict=True)) for values in itertools.product(*axes)]


def _values(key: str, value: str, multirun: bool, loader: ConfigLoader) -> list[str]:
    """Text that Hydra's grammar would reject or cut up is quoted, so that users need not."""
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    is_file = key == "dataset.path" and len(value) < 4000 and Path(value).expanduser().exists()
    if is_file or (key in ADDRESSES and not is_quoted and value != "null"):
        return [hydra_value(value)]
    if key.startswith("dataset.") and not re.search("['\"]", value):
        value = _NUMBER_ITEM.sub(_keep_spelling, value)
    is_text = key == "label" or key.startswith(("dataset.", "tracking."))
    try:
        parsed = OverridesParser.create(loader).parse_override(
            f"{key if key in GROUPS else 'key'}={value}"
        )
        parsed.config_loader = loader
        if not parsed.is_sweep_override():
            return [value]
        if not is_text or (multirun and ", " not in value):
            return list(parsed.sweep_string_iterator())
    except HydraException:
        pass
    # A comma before a space belongs to the text, as in `Na+, serum`.
    if is_text and value.startswith("[") and value.endswith("]"):
        return [hydra_value(re.split(r",(?! )", value[1:-1]))]
    if is_text:
        return [hydra_value(each) for each in (re.split(r",(?! )", value) if multirun else [value])]
    raise NestlingError(f"Cannot read the value in '{key}={value}'. Check its brackets and quotes.")


def _keep_spelling(number: re.Match) -> str:
    """Hydra would read the class `250.10` as 250.1, which may be another class."""
    text = number[0]
    is_plain = re.fullmatch(r"-?\d+", text) or text == repr(float(text))
    return text if is_plain else f'"{text}"'


def hydra_value(value: Any) -> str:
    if isinstance(value, str | PathLike):
        # In OmegaConf, an unescaped ${...} would be looked up.
        text = re.sub(r"(\\*)\$\{", r"\1\1\\${", fspath(value))
        return QuotedString(text, Quote.single).with_quotes()
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if hasattr(value, "tolist"):
        return hydra_value(value.tolist())
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping) or not hasattr(value, "__iter__") or hasattr(value, "fit"):
        raise NestlingError(f"A setting is text, a number or a list, not a {type(value).__name__}.")
    return f"[{','.join(map(hydra_value, value))}]"
