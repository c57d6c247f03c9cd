"""Turn the `members` of a blend's YAML file into the settings of each member."""

import re
from collections.abc import Callable
from typing import Any

from omegaconf import OmegaConf

from nestling.config.overrides import Overrides
from nestling.config.search_path import Place
from nestling.errors import NestlingError, unknown
from nestling.nested.members import usual_trials
from nestling.pipeline.steps import STEPS
from nestling.settings import Component, Method
from nestling.tasks import TASKS

DEFAULT_TRIALS = 100
MakeComponent = Callable[[str, Any, str | None], Component]


def member_fields(
    members: Any, shared: dict[str, Component], place: Place, component: MakeComponent
) -> list[dict[str, Any]]:
    """A member takes the job's `shared` steps, but for those that it names itself."""
    if isinstance(members, list):
        if len(set(map(str, members))) < len(members):
            raise NestlingError("model.members names a model twice. In a file, name each member.")
        members = {str(name): {"model": name} for name in members}
    if not isinstance(members, dict) or len(members) < 2:
        raise NestlingError("model.members takes two or more members, as in [svm,logreg].")
    return [
        _member(str(name), own or {}, shared, place, component) for name, own in members.items()
    ]


def _member(
    name: str,
    given: Any,
    shared: dict[str, Component],
    place: Place,
    component: MakeComponent,
) -> dict[str, Any]:
    where = f"model.members.{name}"
    steps = [step.name for step in STEPS if step.ability]
    known = ["model", *steps, "space", "fixed", "start"]
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.A) or not isinstance(given, dict):
        raise NestlingError(
            f"{where} needs a plain word for a name, and keys such as model under it."
        )
    for key in given.keys() - set(known):
        raise unknown(f"key in {where}", key, known)

    def contents(group: str, choice: Any) -> Any:
        if isinstance(choice, str):
            if choice not in (files := place.choices(group)):
                raise unknown(f"{group} in {where}", choice, files)
            return OmegaConf.to_container(OmegaConf.load(files[choice]), resolve=True)
        return choice if isinstance(choice, dict) else {"_target_": choice}

    def built(group: str, choice: Any, fixed: dict[str, Any]) -> Component:
        node = contents(group, choice) | fixed
        if "members" in node:
            raise NestlingError(f"{where} is itself a blend. List its members instead.")
        return component(f"{where}.{group}", node, choice if isinstance(choice, str) else None)

    model, fixed = given.get("model", name), given.get("fixed") or {}
    model = TASKS[place.task].stand_ins.get(model, model) if isinstance(model, str) else model
    _check_values(where, fixed, given.get("start") or [])
    usual = (f"{model}_{fixed.get('kernel')}", model) if isinstance(model, str) else ()
    spaces = [each for each in usual if each in place.choices("space")]
    space = given.get("space", spaces[0] if spaces else "none")
    ranges = {step: dict(own) for step, own in contents("space", space).items() if own}
    ranges["model"] = {
        key: each for key, each in ranges.get("model", {}).items() if key not in fixed
    }
    return {
        "name": name,
        "model": built("model", model, fixed),
        "space": {
            "name": space if isinstance(space, str) else "custom",
            "steps": {k: v for k, v in ranges.items() if v},
        },
        "steps": shared
        | {group: built(group, given[group] or "none", {}) for group in steps if group in given},
        "start": [
            {k: v for k, v in point.items() if k not in fixed} for point in given.get("start") or ()
        ],
    }


def _check_values(where: str, fixed: Any, start: Any) -> None:
    points = [fixed, *start] if isinstance(start, list) else [None]
    if not all(isinstance(point, dict) for point in points):
        raise NestlingError(f"In {where}, fixed is a dictionary, and start is a list of them.")
    for name in (name for name, value in fixed.items() if str(value).endswith("/p")):
        raise NestlingError(f"{where}.fixed.{name} cannot depend on p. Put it in start.")
    for name in (k for point in start for k, v in point.items() if isinstance(v, dict | list)):
        raise NestlingError(f"{where}.start takes single values. Put {name} in fixed.")


def with_blend_defaults(method: Method, job: Overrides) -> Method:
    """Unless more is asked for, a blend tries its starting points, on one set of inner folds."""
    changes: dict[str, Any] = {}
    if "n_trials" not in job and method.n_trials == DEFAULT_TRIALS:
        changes["n_trials"] = sum(map(usual_trials, method.members))
    if method.cv.inner_repeats == "auto":
        changes["cv"] = method.cv.model_copy(update={"inner_repeats": 1})
    return method.model_copy(update=changes)
