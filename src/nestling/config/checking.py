"""Catch bad settings before any work, and say so in one line."""

import dataclasses
import importlib.util
import inspect
import re
import typing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from nestling.components.building import UnknownArgumentError, build, class_of
from nestling.components.estimators import parts_of, unfitted
from nestling.config.search_path import GROUPS
from nestling.errors import NestlingError, missing_extra, unknown
from nestling.nested.designs import DESIGNS, design_of
from nestling.pipeline import templates
from nestling.pipeline.steps import STEPS, Step, steps_of
from nestling.settings import Component, Execution, Method
from nestling.stats.metrics import metrics_of, refuse_descriptive
from nestling.tasks import TASKS

_AS_TYPED = {"steps": None, "launcher": None, "members": "model.members", "own_metric": "metric"}
"""Fields that users write under another name, or under none."""


def validated[Schema: BaseModel](schema: type[Schema], tree: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(tree)
    except ValidationError as errors:
        found = errors.errors()
    # A misspelt key also leaves the right one missing, and is the better thing to report.
    error = min(found, key=lambda each: each["type"] == "missing")
    path, owner, kind = _walk(schema, error["loc"])
    depth, path = len(path), list(filter(None, (_AS_TYPED.get(part, part) for part in path)))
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
    texts = [each["msg"] for each in found if each["loc"][:depth] == error["loc"][:depth]]
    plain = [re.sub("^Value error, |, unable to parse.*", "", text) for text in texts]
    message = " or ".join(dict.fromkeys(plain)).replace("Input should be", "must be", 1)
    shown = key if isinstance(value, dict) else f"{key}={value}"
    raise NestlingError(f"{shown}: {message.replace('Input should be ', '')}.")


def schema_keys() -> list[str]:
    """Every fixed key. A model's or a sampler's own arguments are its class's."""
    keys = []
    for name, kind in (_fields(Method) | _fields(Execution)).items():
        inner = {} if kind is Component or name == "space" else _fields(kind)
        own = [f"{name}.{key}" for key in inner if key not in ("name", "method", "backend")]
        if name not in _AS_TYPED:
            keys += [name, *own] if name in GROUPS or not own else own
    return keys + [step.name for step in STEPS if step.ability]


@contextmanager
def explained(key: str) -> Iterator[None]:
    """Whatever goes wrong in importing or making a user's class, as one line."""
    try:
        yield
    except NestlingError:
        raise
    except UnknownArgumentError as error:
        raise unknown(
            f"argument of {error.kind.__name__} in {key}", error.name, error.known
        ) from None
    except (ImportError, AttributeError) as error:
        raise NestlingError(f"Cannot import the class of {key}: {error}.") from error
    except Exception as error:  # a user's code may raise anything
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:400].rstrip(".")
        raise NestlingError(f"Cannot make {key}: {cause}.") from error


def check_components(method: Method) -> None:
    refuse_descriptive(method.metric)
    for key, known in (("protocol", DESIGNS), ("metric", metrics_of(method))):
        if getattr(method, key) not in known:
            raise unknown(key, getattr(method, key), known)
    _check_task(method)
    if refusal := design_of(method).refusal(method):
        raise NestlingError(refusal)
    _check_sampler(method.sampler)
    if method.members:
        _check_blend(method)
    for each in method.single_methods():
        _check_estimator("model", each.model, partial(_unlike_model, method.task))
        for step in steps_of(each):
            if step.ability:
                _check_estimator(
                    step.name, each.step(step.name), partial(_unlike_step, step, method.task)
                )
        _check_space(each)
    if method.cv.splitter:
        with explained("cv.splitter"):
            if not hasattr(build(method.cv.splitter), "get_n_splits"):
                raise NestlingError(f"{method.cv.splitter.target} is not a splitter.")


def refuse_unused(typed: set[str], methods: list[Method]) -> None:
    """A key may serve only some jobs of a sweep, but it must serve one."""
    for key in sorted(typed):
        if key.startswith("space.") and "space" in typed:
            continue  # A whole space may have ranges for steps that are off.
        reasons = [_why_unused(key, method) for method in methods]
        if all(reasons):
            raise NestlingError(f"{key} would have no effect, since {reasons[0]}. Leave it out.")


def _why_unused(key: str, method: Method) -> str | None:
    group, _, name = key.partition(".")
    if key == "cv.repeats" and method.cv.repeats == 1 and method.protocol == "by_site":
        return None  # by_site runs once anyway.
    if key in ("cv.outer", "cv.repeats", "cv.test_size") and name not in design_of(method).reads:
        return f"the splits are {design_of(method).in_brief()}"
    if group == "space" and (step := name.partition(".")[0]) != "model":
        return _why_unused(f"{step}.k", method) if step == "select" else _why_unused(name, method)
    if group == "select" and name:
        is_used = method.select.method == "kbest" or (
            name != "k" and method.select.method != "none"
        )
        return None if is_used else f"select={method.select.method}"
    if (
        group in method.steps
        and method.members
        and all(m.steps[group] != method.steps[group] for m in method.members)
    ):
        return f"every member has its own {group}"
    if name and name != "_target_" and group in method.steps and not method.step(group).target:
        return f"{group}=none"
    return None


def _check_blend(method: Method) -> None:
    if own := [*method.model.params, *filter(None, [method.model.target and "_target_"])]:
        raise NestlingError(
            f"A blend has no model.{own[0]}. Set it on a member, as in "
            f"model.members.{method.members[0].name}.fixed.{own[0]}."
        )
    if method.n_trials < len(method.members):
        raise NestlingError(
            f"Each member of a blend needs a trial. Set n_trials to {len(method.members)} or more."
        )
    if method.space.steps:
        raise NestlingError(
            "Each member of a blend has its own space, as model.members.NAME.space."
        )
    if method.select.method == "wrapper" or (
        method.select.method == "kbest" and not method.select.k
    ):
        raise NestlingError(
            "A blend searches no features. Use select=kbest with select.k, or prefilter."
        )
    for member in method.members:
        known = templates.parameters(member.model)
        for name in (name for point in member.start for name in point if name not in known):
            raise unknown(f"parameter in model.members.{member.name}.start", name, known)


def _require_class(key: str, component: Component) -> None:
    if component.target is None:
        raise NestlingError(f"{key} '{component.name}' needs a _target_ line with its class.")


def _check_sampler(sampler: Component) -> None:
    _require_class("sampler", sampler)
    with explained("sampler"):
        kind = class_of(sampler)
        if not hasattr(kind, "sample_independent"):
            raise NestlingError(f"{sampler.target} is not an Optuna sampler.")
        if kind.__name__ == "CmaEsSampler" and not importlib.util.find_spec("cmaes"):
            raise missing_extra("sampler=cmaes", "cmaes")
        takes = inspect.signature(kind).parameters
    for name in sampler.params:
        if name not in takes and "kwargs" not in takes:
            raise unknown("key", f"sampler.{name}", [f"sampler.{each}" for each in takes])


def _unlike_model(task: str, model: Any) -> str | None:
    if not (role := TASKS[task].misfit(model)):
        return None
    others = [name for name, each in TASKS.items() if not each.misfit(model)]
    return f"is not a {role}." + (f" It suits task={others[0]}." if others else "")


def _unlike_step(step: Step, task: str, estimator: Any) -> str | None:
    if not hasattr(estimator, str(step.ability)):
        return f"is not a {step.name} step."
    for _, part in parts_of(estimator) if hasattr(estimator, "get_params") else ():
        scorer = getattr(getattr(part, "score_func", None), "__name__", "")
        takes_classes = scorer.endswith(("_classif", "chi2")) or hasattr(part, "predict_proba")
        if takes_classes and not TASKS[task].has_classes:
            return f"needs classes, and task={task} has none."
    return None


def _check_task(method: Method) -> None:
    given = {
        "dataset.time": method.dataset.time is not None,
        "horizon": method.horizon is not None,
        "log_target": method.log_target,
        "threshold": method.threshold.rule != "youden",
    }
    for key in (key for key in given if given[key] and key not in TASKS[method.task].own_settings):
        owners = " or ".join(name for name, each in TASKS.items() if key in each.own_settings)
        raise NestlingError(
            f"{key} is for task={owners}, and this is task={method.task}."
            + (" Name the column of times with dataset.time." if key == "horizon" else "")
        )


def _check_estimator(key: str, component: Component, misfit: Callable[[Any], str | None]) -> None:
    _require_class(key, component)
    with explained(key):
        try:
            estimator = build(component)
        except UnknownArgumentError as error:
            if error.name not in component.params:
                raise
            raise unknown(
                "key", f"{key}.{error.name}", [f"{key}.{k}" for k in error.known]
            ) from None
        if problem := misfit(estimator):
            raise NestlingError(f"{component.target} {problem}")
        if not hasattr(estimator, "get_params"):
            raise NestlingError(
                f"{component.target} cannot be tuned. Derive it from sklearn.base.BaseEstimator."
            )
        known = templates.known_parameters(estimator)
        unfitted(estimator)
    set_names = [*component.params]
    for prefix, part in parts_of(estimator):
        set_names += [prefix + name for name in part.get_params(deep=False)]
        if type(part).__name__ == "FrozenEstimator":
            raise NestlingError(
                f"{key} holds a FrozenEstimator, which may have seen the test rows. Give it "
                "unfitted, and it is fitted inside each fold."
            )
    # LightGBM and XGBoost take any name, and ignore those that they do not know.
    for name in (name for name in set_names if name not in known):
        raise unknown("key", f"{key}.{name}", [f"{key}.{each}" for each in known])


def _check_space(method: Method) -> None:
    tunable = {step.name: step.parameters(method) for step in STEPS}
    tunable["model"] = templates.parameters(method.model)
    for step, ranges in method.space.steps.items():
        if step not in tunable:
            raise unknown(f"step in space '{method.space.name}'", step, tunable)
        known, where = tunable[step], f"space '{method.space.name}': {step}"
        for index, (name, each) in enumerate(ranges.items() if known else ()):
            if name not in known:
                raise unknown(f"parameter in {where}", name, known)
            for other in each.when:
                if other in list(ranges)[index:]:
                    raise NestlingError(f"In {where}, put {other} above {name}, which needs it.")
                if other not in known:
                    raise unknown(f"condition in {where}.{name}", other, known)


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
