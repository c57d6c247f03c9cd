"""Turn the keyword arguments of the Python functions into overrides."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import fields
from os import PathLike, fspath
from typing import Any

from nestling.components.building import TARGET
from nestling.components.objects import describe
from nestling.components.row_pairs import RowPairs
from nestling.config.overrides import Overrides, PythonValue, hydra_value
from nestling.config.search_path import CONFIG_DIR, CONFIG_NAME, GROUPS
from nestling.data.spec import DatasetSpec
from nestling.pipeline.templates import BY_CLASS

OPTIONS = {"config_dir": CONFIG_DIR, "config_name": CONFIG_NAME}
PLAIN_ONLY = ("dataset", "space", "tracking", "compute", "threshold", "select", "experiment")
LIST_KEYS = {f"dataset.{each.name}" for each in fields(DatasetSpec) if each.default == ()}
"""Here a list is one value, as it is in `dataset.positive` and in a space."""


def from_python(settings: Mapping[str, Any], prefix: str = "") -> Overrides:
    """Nested dictionaries become dotted keys. A dictionary for `space` is the whole space."""
    pairs: Overrides = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if key in ("cv", "cv.splitter") and _is_splits(value):
            is_splitter = hasattr(value, "get_n_splits")
            pairs["cv.splitter"] = _as_object(value if is_splitter else RowPairs(value))
        elif key == "cv" and isinstance(value, int):  # as in scikit-learn
            pairs["cv.outer"] = hydra_value(value)
        elif key == "select.costs" and isinstance(value, Mapping):  # A name may hold any mark.
            pairs[key] = hydra_value([f"{feature}:{cost}" for feature, cost in value.items()])
        elif key == "model.members":
            pairs[key] = hydra_value(value)
        elif key in OPTIONS:
            pairs[OPTIONS[key]] = fspath(value)
        elif key in GROUPS and (value is None or isinstance(value, str)):
            pairs[key] = "none" if value is None else value
        elif _is_object(key, value):
            pairs[key] = _as_object(value)
        elif isinstance(value, Mapping):
            pairs |= {key: "none"} if key == "space" else {}
            pairs |= from_python(value, f"{key}.")
        else:
            pairs[key] = hydra_value(value)
    return pairs


def combinations(settings: Mapping[str, Any], prefix: str = "") -> Iterator[dict[str, Any]]:
    """The settings of each job, where every list or range stands for its items in turn."""
    axes = [list(_choices(f"{prefix}{name}", value)) for name, value in settings.items()]
    for values in itertools.product(*axes):
        yield dict(zip(settings, values, strict=True))


def _choices(key: str, value: Any) -> Iterator[Any]:
    is_one_value = key in (*LIST_KEYS, "dataset.positive", "select.costs") or key.startswith(
        ("space.", "model.members")
    )
    if isinstance(value, list | range) and not is_one_value and not _is_splits(value):
        yield from value
    elif isinstance(value, Mapping) and key != "model.members" and not _is_object(key, value):
        yield from combinations(value, f"{key}.")
    else:
        yield value


def _is_splits(value: Any) -> bool:
    """A splitter, or its pairs of training and test rows."""
    if isinstance(value, list | tuple) and value:
        first = value[0]
        return isinstance(first, list | tuple) and len(first) == 2 and hasattr(first[0], "__len__")
    return hasattr(value, "get_n_splits") or isinstance(value, Iterator)


def _is_object(key: str, value: Any) -> bool:
    """Whether Hydra's grammar could not carry the value whole."""
    if key.partition(".")[0] in PLAIN_ONLY:
        return False
    if isinstance(value, Mapping):
        return TARGET in value or key.endswith(BY_CLASS)
    if isinstance(value, list | tuple):
        return any(isinstance(each, Mapping) or _is_object(key, each) for each in value)
    is_plain = value is None or isinstance(value, str | int | float | range | PathLike)
    return not (is_plain or hasattr(value, "tolist"))


def _as_object(value: Any) -> PythonValue:
    return PythonValue(hydra_value(describe(value)), value)
