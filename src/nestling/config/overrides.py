"""Turn what people type into overrides in Hydra's grammar: one list for each job."""

import itertools
import os
import re
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any, Self

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from nestling.config.loader import OWN, Loader
from nestling.config.search_path import GROUPS, choices
from nestling.errors import NestlingError, unknown

ADDRESSES = ("tracking.uri", "tracking.artifacts", "compute.address")
"""These may hold credentials, so they are never parsed, echoed or stored."""

_NUMBER_ITEM = re.compile(r"(?<![^\[,])[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?(?![^\],])")

_HYDRA_CHECKS = re.compile(r"hydra/.*|hydra\.\w+\.\w+")
"""Without `++`, Hydra refuses a key that its launcher lacks."""

Overrides = dict[str, str]
"""Values in Hydra's grammar, by key."""


class PythonValue(str):
    """An override that shows as text, and stands for a value that the text may not rebuild."""

    value: Any

    def __new__(cls, text: str, value: Any) -> Self:
        override = super().__new__(cls, text)
        override.value = value
        return override


def split_pairs(arguments: list[str]) -> Overrides:
    pairs = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        is_removal = key.startswith("~")
        if not (equals or is_removal) or not re.fullmatch(r"(\+{0,2}|~)[^=,+~][^=,]*", key):
            raise NestlingError(f"Expected key=value, not '{argument}'. See nestling --help.")
        if is_removal and key[1:] in GROUPS:
            if "none" not in choices(key[1:]):
                raise NestlingError(f"{key} removes a group that has no 'none'. Choose another.")
            pairs[key[1:]] = "none"
        else:
            pairs[key.lstrip("+")] = value
    return pairs


def hydra_arguments(job: Overrides) -> list[str]:
    """`++` lets any key be set. The schema then decides which exist, with better messages."""
    arguments = []
    for key, value in job.items():
        if key.startswith("~"):
            arguments.append(f"{key}={value}" if value else key)
        elif key in GROUPS and value.startswith("{"):
            # A dictionary with a class, or a whole space, replaces the group's file.
            start = OWN if "_target_" in value else "none" if key == "space" else None
            arguments += [*([f"{key}={start}"] if start else []), f"++{key}={value}"]
        elif key in GROUPS or _HYDRA_CHECKS.fullmatch(key):
            arguments.append(f"{key}={value}")
        elif key == "model.members":  # It replaces the file's, rather than adding to them.
            arguments += [f"++{key}=null", f"++{key}={value}"]
        elif key == "metric" and "." in value and not value.startswith("{"):
            arguments.append(f"++metric._target_={value}")  # so that it can have further keys
        elif not key.startswith("--"):
            arguments.append(f"++{key}={value}")
    return arguments


def product(pairs: Overrides, multirun: bool, loader: Loader) -> list[Overrides]:
    axes = [_values(key, value, multirun, loader) for key, value in pairs.items()]
    for key, values in zip(pairs, axes, strict=True):
        if len(values) > 1 and not multirun:
            raise NestlingError(f"{key} has {len(values)} values. Add -m to sweep over them.")
        for value in values if key in GROUPS else ():
            is_choice = not (isinstance(value, PythonValue) or value.startswith("{"))
            if is_choice and value not in choices(key, loader.folder):
                raise unknown(key, value, choices(key, loader.folder))
    return [dict(zip(pairs, values, strict=True)) for values in itertools.product(*axes)]


def _values(key: str, value: str, multirun: bool, loader: Loader) -> list[str]:
    """Text that Hydra's grammar would reject or cut up is quoted, so that users need not."""
    if isinstance(value, PythonValue) or key.startswith(("--", "~")):
        return [value]
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    # Unlike pathlib, os.path takes a list of files that is too long to be one name.
    is_file = key == "dataset.path" and os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111
    if is_file or (key in ADDRESSES and not is_quoted and value != "null"):
        return [hydra_value(value)]
    if key.startswith("dataset.") and not re.search("['\"]", value):
        value = _NUMBER_ITEM.sub(_keep_spelling, value)
    is_text = key == "label" or key.startswith(("dataset.", "tracking."))
    try:
        parsed = OverridesParser.create(loader.hydra).parse_override(
            f"{key if key in GROUPS else 'key'}={value}"
        )
        parsed.config_loader = loader.hydra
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
    if isinstance(value, Mapping):
        # Hydra's grammar cannot quote a key.
        names = (re.sub(r"[^\w.+-]", "?", str(name), flags=re.A) for name in value)
        items = (f"{k}:{hydra_value(v)}" for k, v in zip(names, value.values(), strict=True))
        return f"{{{','.join(items)}}}"
    if not hasattr(value, "__iter__") or hasattr(value, "fit"):
        raise NestlingError(f"A setting is text, a number or a list, not a {type(value).__name__}.")
    return f"[{','.join(map(hydra_value, value))}]"
