"""Turn a composed config, in the layout that users write, into the fields of `Method`."""

import inspect
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from nestling.components.building import PARTIAL, TARGET, build, function_of, targets_in
from nestling.components.estimators import unfitted
from nestling.components.objects import component_of, dotted_name
from nestling.components.own_files import gather
from nestling.config.blends import member_fields
from nestling.config.checking import explained
from nestling.config.from_python import LIST_KEYS
from nestling.config.loader import OWN
from nestling.config.overrides import Overrides, PythonValue
from nestling.config.search_path import CONFIG_DIR, GROUPS, Place
from nestling.errors import NestlingError, unknown
from nestling.pipeline.steps import STEPS
from nestling.predictor.own_code import digest
from nestling.settings import OFF, Component, Method
from nestling.stats.metrics import EVERY_METRIC, usual_metric
from nestling.stats.metrics.reliability import NET_BENEFIT
from nestling.tasks import TASKS, implied_task

TAKEN_BY_NAME = {
    "probabilities": ("y_score", "y_prob", "y_proba", "probability", "probabilities", "risk"),
    "classes": ("y_pred", "predicted"),
}
"""What a metric's function gets, by the name of its second argument, as in scikit-learn."""
_RESERVED = (
    *("tp", "fp", "fn", "tn", "selection_stability", "selection_cost", "permutation_p"),
    NET_BENEFIT,
)


def method_fields(tree: dict[str, Any], chosen: dict[str, str], job: Overrides) -> dict[str, Any]:
    for group in GROUPS:
        if not isinstance(tree.get(group, {}), dict):
            raise NestlingError(f"The file of {group}={chosen[group]} must hold key: value lines.")
    for key in {"steps", "own_metric", "members"} & tree.keys():
        raise unknown("key", key, [*GROUPS, *Method.model_fields.keys() - {key}])
    _place_objects(tree, job)
    chosen = {
        group: name and name.removeprefix(f"{task_of(tree)}/") for group, name in chosen.items()
    }
    members = tree.get("model", {}).pop("members", None)
    for group in ("model", "sampler"):
        tree[group] = _component(group, tree.get(group, {}), chosen.get(group))
    tree["steps"] = {
        step.name: _component(step.name, tree.pop(step.name, {}), chosen.get(step.name))
        for step in STEPS
        if step.ability
    }
    if members is not None:
        place = Place(job.get(CONFIG_DIR), task_of(tree))
        tree["members"] = member_fields(members, tree["steps"], place, _component)
    if tree.get("pruner") == "auto":
        # A grid is for a whole map, and a swarm steers by the scores of poor points too.
        tree["pruner"] = "race" if str(tree["sampler"].target).endswith(".TPESampler") else "none"
    dataset, cv = tree.setdefault("dataset", {}), tree.get("cv")
    dataset.setdefault("name", chosen["dataset"])
    tree["task"] = task = task_of(tree)
    if tree.get("metric") == "auto":
        tree["metric"] = usual_metric(task).name
    for key in (each.partition(".")[2] for each in LIST_KEYS):
        if isinstance(dataset.get(key), str | int | float):  # One item needs no brackets.
            dataset[key] = [dataset[key]]
    if isinstance(cv, dict) and cv.get("splitter") is not None:
        cv["splitter"] = _component("cv.splitter", cv["splitter"], None)
    has_splits = dataset.get("folds") is not None or (isinstance(cv, dict) and cv.get("splitter"))
    if has_splits and tree.get("protocol") == "nested":
        tree["protocol"] = "given"
    space = tree.get("space") or {}
    name = "none" if not space else "custom" if chosen["space"] == "none" else chosen["space"]
    tree["space"] = {"name": name, "steps": {k: v for k, v in space.items() if v}}
    if isinstance(metric := tree.get("metric"), dict) or "." in str(metric):
        tree |= _own_metric(metric if isinstance(metric, dict) else {TARGET: metric})
    return tree


def task_of(tree: Any) -> str:
    task, dataset = tree.get("task"), tree.get("dataset")
    if task == "auto":
        return implied_task(hasattr(dataset, "get") and dataset.get("time") is not None)
    if not isinstance(task, str) or task not in TASKS:
        raise unknown("task", task, TASKS)
    return task


def _place_objects(tree: dict[str, Any], job: Overrides) -> None:
    """An object for a whole component goes in as its `_target_`, under any further keys."""
    for key, given in job.items():
        if not isinstance(given, PythonValue):
            continue
        *path, last = key.split(".")
        node, value = tree, given.value
        for name in path:
            if not isinstance(node.get(name), dict):
                node[name] = {}
            node = node[name]
        if not path or key == "cv.splitter":
            typed = node[last] if isinstance(node.get(last), dict) else {}
            value = (dict(value) if isinstance(value, Mapping) else {TARGET: value}) | typed
        node[last] = value


def _component(key: str, node: Any, choice: str | None) -> Component:
    if not isinstance(node, dict):
        raise NestlingError(f"{key} takes a class and its arguments, as in {key}._target_=CLASS.")
    params = {name: value for name, value in node.items() if name != TARGET}
    if (target := node.get(TARGET)) is None:
        return OFF.model_copy(update={"name": choice or "none", "params": params})
    with explained(key):
        if key == "sampler":
            target = _sampler_name(target, params)
        if _is_plain([target, params]):
            component = _named(str(target), params)
        else:
            component = component_of(_instance(target, params))
    is_named = choice not in (None, "none", OWN)
    return component.model_copy(update={"name": choice}) if is_named else component


def _named(target: str, params: dict[str, Any]) -> Component:
    sources = gather([target, *targets_in(params)])
    return Component(
        name=re.split("[.:]", target)[-1],
        target=target,
        params=params,
        sources=sources,
        code=digest(sources) if sources else None,
    )


def _instance(target: Any, params: dict[str, Any]) -> Any:
    if isinstance(target, str):
        return build(_named(target, params))
    if isinstance(target, type):
        return target(**params)
    return unfitted(target).set_params(**params) if params else target


def _sampler_name(target: Any, params: dict[str, Any]) -> str:
    name = dotted_name(target if isinstance(target, type) else type(target))
    if not (isinstance(target, str | type) and _is_plain(params)) or name.startswith("__main__"):
        raise NestlingError(
            "Each study makes a sampler of its own, with its own seed. Name a class that can be "
            "imported, as in sampler={'_target_': 'optuna.samplers.TPESampler', 'group': True}."
        )
    return target if isinstance(target, str) else name


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def _own_metric(node: dict[str, Any]) -> dict[str, Any]:
    params = dict(node)
    target, name, takes = (params.pop(key, None) for key in (TARGET, "name", "takes"))
    params.pop(PARTIAL, None)  # A metric is a function, whether or not that is said.
    lower_is_better = params.pop("lower_is_better", False)
    if target is None:
        raise NestlingError("A metric of your own needs its function, as in metric=FILE.FUNCTION.")
    with explained("metric"):
        if _is_plain([target, params]):
            component = _named(str(target), params)
            function = function_of(component)
        else:
            function = function_of(_named(target, {})) if isinstance(target, str) else target
            if params:
                function = partial(function, **params)
            component = component_of(function)
        takes = takes or _takes(function, component.name)
    # A scorer has no name but in its text.
    scorer = re.search(r"make_scorer\((\w+)", repr(function))
    name = name or (scorer[1] if scorer else component.name)
    name = re.sub(r"\W", "_", str(name), flags=re.A)[:50]
    if name.removesuffix("_low").removesuffix("_high") in (*EVERY_METRIC, *_RESERVED, "lambda"):
        name = f"own_{name}"
    own = {"function": component, "takes": takes, "lower_is_better": lower_is_better}
    return {"metric": name, "own_metric": own}


def _takes(function: Any, name: str) -> str:
    arguments = [*inspect.signature(function).parameters, "", ""]
    if arguments[0] == "estimator":
        return "estimator"
    for takes, names in TAKEN_BY_NAME.items():
        if arguments[1] in names:
            return takes
    raise NestlingError(
        f"It is unclear what the metric {name} takes after the true classes. Call its second "
        "argument y_score for probabilities or y_pred for classes, or set metric.takes."
    )
