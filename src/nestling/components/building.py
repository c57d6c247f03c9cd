"""Build the object that a `Component` describes."""

import inspect
import pkgutil
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from nestling.components.own_files import gather, top_name
from nestling.errors import NestlingError
from nestling.predictor.own_code import Sources, digest, install
from nestling.predictor.packing import unpack
from nestling.settings import Component

TARGET, PARTIAL = "_target_", "_partial_"


def build(component: Component, **offered: Any) -> Any:
    """A new object. It gets those of the `offered` arguments that it takes and lacks."""
    if component.packed:
        return unpack(component.packed)
    kind = class_of(component)
    takes = inspect.signature(kind).parameters if offered else {}
    wanted = {name: value for name, value in offered.items() if name in takes}
    return _call(kind, wanted | _built(component.params, _sources(component)))


def class_of(component: Component) -> Any:
    """The class or function that a component names."""
    assert component.target
    return _resolve(component.target, _sources(component))


def function_of(component: Component) -> Any:
    """The function that a component names, with its fixed arguments."""
    if component.packed:
        return unpack(component.packed)
    return partial(class_of(component), **_built(component.params, _sources(component)))


def seed_splitter(splitter: Any, number: int) -> None:
    if getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", 0) is None:
        splitter.random_state = number


def targets_in(value: Any) -> Iterator[str]:
    """Every `_target_`, at any depth."""
    if isinstance(value, dict) and value.get(TARGET):
        yield str(value[TARGET])
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from targets_in(each)


def targets_of(component: Component) -> list[str]:
    return list(targets_in({TARGET: component.target} | component.params))


def _sources(component: Component) -> Sources:
    """A stored job has only the hash of its code, so the files must be as they were."""
    if component.sources or not component.code:
        return component.sources
    sources = gather(targets_of(component))
    if digest(sources) != component.code:
        raise NestlingError(f"the code of {component.target} is not here as it was in the job")
    return sources


def _resolve(target: str, sources: Sources) -> Any:
    top = top_name(target)
    if any(path == f"{top}.py" or path.startswith(f"{top}/") for path in sources):
        target = f"{install(sources)}.{target}"
    if target == "sklearn.impute.IterativeImputer":
        import_module("sklearn.experimental.enable_iterative_imputer")
    try:
        return pkgutil.resolve_name(target)
    except AttributeError:
        import_module(target.replace(":", ".").rpartition(".")[0])  # It may hide an ImportError.
        raise


def _built(value: Any, sources: Sources) -> Any:
    if isinstance(value, list):
        items = [_built(each, sources) for each in value]
        # YAML has no tuples, and scikit-learn wants one for a name with its estimator.
        is_named = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "fit")
        return tuple(items) if is_named else items
    if not isinstance(value, dict):
        return value
    arguments = {name: _built(each, sources) for name, each in value.items()}
    if TARGET not in arguments:
        return arguments
    kind = _resolve(arguments.pop(TARGET), sources)
    if arguments.pop(PARTIAL, False):
        return partial(kind, **arguments) if arguments else kind
    return _call(kind, arguments)


def _call(kind: Any, arguments: dict[str, Any]) -> Any:
    """A name such as `estimator__C` reaches into the object, as in scikit-learn."""
    nested = {name: value for name, value in arguments.items() if "__" in name}
    own = {name: value for name, value in arguments.items() if name not in nested}
    takes = inspect.signature(kind).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in takes.values()):
        for name in sorted(own.keys() - takes.keys()):
            raise UnknownArgumentError(kind, name, list(takes))
    for name, value in own.items():
        if isinstance(value, list) and name in takes and isinstance(takes[name].default, tuple):
            own[name] = tuple(value)
    built = kind(**own)
    for name in nested:
        if name not in built.get_params():
            raise UnknownArgumentError(kind, name, list(built.get_params()))
    return built.set_params(**nested) if nested else built


class UnknownArgumentError(Exception):
    def __init__(self, kind: Any, name: str, known: list[str]) -> None:
        super().__init__(f"{kind.__name__} has no argument '{name}'")
        self.kind, self.name, self.known = kind, name, known
