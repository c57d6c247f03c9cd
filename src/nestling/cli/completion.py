"""Shell completion, with Hydra's spelling: `eval "$(nestling -sc install=bash)"`."""

import os
import re
from collections.abc import Iterable
from dataclasses import fields

import yaml

from nestling.config.search_path import BUNDLED, GROUPS, PRIMARY, choices
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

_BASH = "complete -o nospace -o default -C 'nestling -sc query={}' nestling"
SCRIPTS = {
    "install=bash": _BASH.format("bash"),
    "install=zsh": "autoload -Uz bashcompinit && bashcompinit\n" + _BASH.format("zsh"),
    "install=fish": "complete -c nestling "
    "-a '(COMP_LINE=(commandline -cp) nestling -sc query=fish)'",
    "uninstall=bash": "complete -r nestling",
    "uninstall=zsh": "complete -r nestling",
    "uninstall=fish": "complete -e -c nestling",
}


def complete(action: str, commands: Iterable[str]) -> str:
    if action in SCRIPTS:
        return SCRIPTS[action]
    if not action.startswith("query="):
        raise NestlingError(f"--shell-completion takes one of: {', '.join(SCRIPTS)}.")
    line = os.environ.get("COMP_LINE", "")
    *before, word = re.split(r"\s+", line[: int(os.environ.get("COMP_POINT", len(line)))])
    key, equals, value = word.partition("=")
    if not equals:
        words = [*(commands if len(before) == 1 else ()), *(f"{each}=" for each in _keys(before))]
        return "\n".join(each for each in words if each.startswith(word))
    earlier, comma, start = value.rpartition(",")
    # Bash replaces only what follows the equals sign.
    stem = earlier + comma if action == "query=bash" else f"{key}={earlier}{comma}"
    return "\n".join(stem + each for each in _values(key.lstrip("+")) if each.startswith(start))


def _keys(words: list[str]) -> list[str]:
    """The keys to offer, read from the YAML files: importing the classes would take seconds."""
    defaults = yaml.safe_load((BUNDLED / "conf" / f"{PRIMARY}.yaml").read_text(encoding="utf-8"))
    chosen = {k: v for each in defaults.pop("defaults")[1:] for k, v in each.items()}
    chosen |= dict(word.split("=", 1) for word in words if "=" in word)
    for group in (
        "model",
        "sampler",
        "impute",
        "scale",
        "prefilter",
        "resample",
        "select",
        "reduce",
    ):
        if file := choices(group).get(chosen[group]):
            defaults[group] = re.findall(
                r"^(?!method)([a-zA-Z]\w*):", file.read_text("utf-8"), re.M
            )
    defaults["dataset"] = [each.name for each in fields(DatasetSpec)]
    keys = list(GROUPS)
    for key, value in defaults.items():
        keys += [f"{key}.{name}" for name in value] if isinstance(value, dict | list) else [key]
    return sorted(keys)


def _values(key: str) -> Iterable[str]:
    if key == "metric":
        from nestling.stats.metrics import METRICS

        return METRICS
    if key == "protocol":
        from nestling.nested.designs import DESIGNS

        return DESIGNS
    return choices(key) if key in GROUPS else ()
