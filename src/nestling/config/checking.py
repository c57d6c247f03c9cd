"""Catch bad settings before any work, and say so in one line."""

import dataclasses
import importlib.util
import pkgutil
import re
import typing
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from nestling.config.search_path import GROUPS
from nestling.errors import NestlingError, missing_extra, unknown
from nestling.settings import STEPS, Component, Execution, Method, accepted

Schema = TypeVar("Schema", bound=BaseModel)
ROLES = {
    "model": "predict",
    "sampler": "sample_independent",
    "resample": "fit_resample",
    "reduce": "transform",
}


def validated(schema: type[Schema], tree: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(tree)
    except ValidationError as errors:
        found = errors.errors()
    # A misspelt key also leaves the right one missing, and is the better thing to report.
    error = min(found, key=lambda each: each["type"] == "missing")
    path, owner, kind = _walk(schema, error["loc"])
    key, value = ".".join(path), error["input"]
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        known = [".".join([*path[:-1], name]) for name in _fields(owner)]
        if len(path) == 1:
            known = [*GROUPS, *schema_keys()]
            while isinstance(value, dict) and value:
                name, value = next(iter(value.items()))
                key += f".{name}"
            known = [each for each in known if each.endswith(f".{key}")] or known
        raise unknown("key", key, known)
    if error["type"] == "model_type":
        parts = ", ".join(f"{key}.{name}" for name in _fields(kind))
        raise NestlingError(f"{key} takes no value of its own. Set {parts}.")
    if error["type"] == "literal_error" and typing.get_origin(kind) is typing.Literal:
        raise unknown(key, value, typing.get_args(kind))
    # A union reports one error for each of its branches.
    texts = [each["msg"] for each in found if each["loc"][: len(path)] == error["loc"][: len(path)]]
    plain = [re.sub("^Value error, |, unable to parse.*", "", text) for text in texts]
    message = " or ".join(dict.fromkeys(plain)).replace("Input should be", "must be", 1)
    shown = key if isinstance(value, dict) else f"{key}={value}"
    raise NestlingError(f"{shown}: {message.replace('Input should be ', '')}.")


def schema_keys() -> list[str]:
    """Every fixed key. A model's or a sampler's own arguments are its class's."""
    keys = []
    for name, kind in (_fields(Method) | _fields(Execution)).items():
        inner = {} if kind is Component or name == "space" else _fields(kind)
        inner = {key: None for key in inner if key not in ("name", "method", "backend")}
        keys += [name] * (name in GROUPS or not inner) + [f"{name}.{key}" for key in inner]
    return keys


def check_components(method: Method) -> None:
    for step, ability in ROLES.items():
        _check_class(step, getattr(method, step), ability)
    for step in STEPS:
        known, ranges = method.fixed(step), getattr(method.space, step)
        for index, (name, each) in enumerate(ranges.items() if known else ()):
            where = f"space '{method.space.name}': {step}"
            if name not in known:
                raise unknown(f"parameter in {where}", name, known)
            for other in each.when:
                if other in list(ranges)[index:]:
                    raise NestlingError(f"In {where}, put {other} above {name}, which needs it.")
                if other not in known:
                    raise unknown(f"condition in {where}.{name}", other, known)


def _check_class(step: str, component: Component, ability: str) -> None:
    if component.target is None:
        if step in ("model", "sampler"):
            raise NestlingError(f"{step} '{component.name}' needs a _target_ line with its class.")
        return
    try:
        kind = pkgutil.resolve_name(component.target)
    except (ImportError, AttributeError, ValueError) as error:
        raise NestlingError(f"Cannot import {component.target} for {step}: {error}.") from None
    is_classifier = hasattr(kind, "predict_proba") or hasattr(kind, "decision_function")
    if not hasattr(kind, ability) or (step == "model" and not is_classifier):
        role = "classifier with scores or probabilities" if step == "model" else f"{step} step"
        raise NestlingError(f"{component.target} is not a {role}.")
    if kind.__name__ == "CmaEsSampler" and not importlib.util.find_spec("cmaes"):
        raise missing_extra("sampler=cmaes", "cmaes")
    if isinstance(component.params.get("class_weight"), dict):
        # The classifier sees codes, not labels, so a weight could land on the wrong class.
        raise NestlingError(
            "model.class_weight takes balanced or null. To make a missed event cost more, use "
            "threshold.rule=cost with threshold.value."
        )
    known = accepted(component.target)
    for name in component.params:
        if name not in known and "kwargs" not in known:
            raise unknown("key", f"{step}.{name}", [f"{step}.{each}" for each in known])


def _fields(kind: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(kind):
        return typing.get_type_hints(kind)
    return {name: each.annotation for name, each in getattr(kind, "model_fields", {}).items()}


def _walk(kind: Any, location: tuple) -> tuple[list[str], Any, Any]:
    """The key that an error is about, the section that holds it, and its type."""
    path, owner = [], kind
    for part in location:
        if typing.get_origin(kind) is dict:
            kind = typing.get_args(kind)[1]
        elif fields := _fields(kind):
            owner, kind = kind, fields.get(part)
        else:
            break  # the rest names the branches of a union
        path.append(str(part))
    return path, owner, kind
