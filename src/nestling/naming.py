"""Short names that tell jobs apart."""

import hashlib
import json
import re
from collections import defaultdict
from typing import Any

from nestling.data.cells.spelling import name_key
from nestling.data.checks.identifiers import named_as_id
from nestling.data.spec import DatasetSpec
from nestling.settings import PLAIN_CODING, Component, Method

USUAL_CODING = ("median", "median_flags", "standard")
"""A name leaves these out, unless they are what tells two jobs apart."""
ONLY_REPORTED = ("dataset.subgroups", "dataset.scores")
HIDDEN_FILTER = "(names patients: see config.yaml)"


def flat_settings(method: Method) -> dict[str, str]:
    """Settings as text, under the keys that a user types. Groups appear by name."""
    flat: dict[str, Any] = {}
    fields = method.model_dump(mode="json")
    fields |= fields.pop("steps")
    for member in fields.pop("members"):
        flat[f"model.members.{member.pop('name')}"] = member
    if own := fields.pop("own_metric"):
        flat |= _flat_component("metric", own.pop("function")) | _prefixed("metric", own)
    if splitter := fields["cv"].pop("splitter"):
        flat |= _flat_component("cv.splitter", splitter)
    for key, value in fields.items():
        if not isinstance(value, dict):
            flat[key] = value
        elif "params" in value:
            flat |= _flat_component(key, value)
        elif key == "space":
            flat[key] = value["name"]
            for name, each in method.space.ranges().items():
                flat[f"space.{name}"] = {k: v for k, v in each if v not in (None, {})}
        else:
            flat[key] = value.pop("name", None) or value.pop("method", None)
            flat |= _prefixed(key, value)
    if names_patients(method.dataset):
        flat["dataset.filter"] = HIDDEN_FILTER
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in flat.items()
        if value not in (None, [], {})
    }


def _flat_component(key: str, fields: dict[str, Any]) -> dict[str, Any]:
    settings = {"_target_": fields["target"], "_code_": fields["code"]} | fields["params"]
    return {key: fields["name"]} | _prefixed(key, settings)


def _prefixed(key: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {f"{key}.{name}": value for name, value in settings.items()}


def names_patients(spec: DatasetSpec) -> bool:
    """Whether the row filter compares an id column, and so holds ids."""
    text = name_key(spec.filter or "")
    columns = re.findall(r"(?:^| and | &&? )(.+?) *[<>=!≤≥]", text)
    return any(named_as_id(column) or column == name_key(spec.group) for column in columns)


def job_names(methods: list[Method]) -> list[str]:
    """The label, model and sampler, then whichever settings tell namesakes apart."""
    names = [plain_name(method) for method in methods]
    namesakes = defaultdict(list)
    for index, (name, method) in enumerate(zip(names, methods, strict=True)):
        namesakes[name, method.dataset.name].append(index)
    for indexes in namesakes.values():
        flats = [flat_settings(methods[index]) for index in indexes]
        keys = dict.fromkeys(key for flat in flats for key in flat)
        differing = [key for key in keys if len({flat.get(key) for flat in flats}) > 1]
        differing = [key for key in differing if key not in ONLY_REPORTED] or differing
        # A group's choice speaks for its arguments.
        differing = [k for k in differing if "." not in k or k.partition(".")[0] not in differing]
        for index, flat in zip(indexes, flats, strict=True):
            words = [_word(key, flat[key]) for key in differing if key in flat]
            names[index] = " ".join([names[index], *words])
    return names


def run_name(
    method: Method, in_sweep: str, traits: dict[str, str], namesakes: list[dict[str, str]]
) -> str:
    """A job's name in the store. What sets it apart comes first, since lists cut names short.

    `in_sweep` is from `job_names`. `namesakes` are the traits of stored jobs on the same dataset
    with the same plain name.
    """
    plain = plain_name(method)
    swept = in_sweep.removeprefix(plain).strip()
    keys = dict.fromkeys(key for each in [traits, *namesakes] for key in each)
    words = {key: _word(key, traits.get(key, "null")) for key in keys}
    said = {key for key in keys if f" {words[key]} " in f" {swept} "}
    differences = [{k for k in keys if each.get(k) != traits.get(k)} for each in namesakes]
    added = []
    # As few words as will do: each time, the one that tells it from the most namesakes.
    while alike := [each for each in differences if each and not each & said]:
        key = max(keys, key=lambda key: sum(key in each for each in alike))
        said.add(key)
        added.append(words[key])
    return " ".join(filter(None, [swept, *added, plain, traits["dataset"]]))


def _word(key: str, value: str) -> str:
    """A long one ends in a hash, so that two that begin alike stay distinct."""
    word = f"{key}={value}"
    if len(word) < 60:
        return word
    return f"{word[:52]}...{hashlib.sha256(word.encode()).hexdigest()[:4]}"


def plain_name(method: Method) -> str:
    model, space = method.model.name, method.space.name
    tuned = space != "none" or method.select.method != "none"
    words = [
        f"{method.label}:" if method.label else "none",
        space if space.startswith(model) else model,
        "none" if space.startswith(model) else space,
        "none" if method.members else method.sampler.name if tuned else "untuned",
        *(_step_word(step, each) for step, each in method.steps.items()),
        method.select.method,
    ]
    return " ".join(word for word in words if word != "none")


def _step_word(step: str, component: Component) -> str:
    if step not in PLAIN_CODING:
        return component.name
    return "none" if component.name in USUAL_CODING else f"{step}={component.name}"
