"""Turn a Python object into a `Component`, which can be stored, keyed and sent to a worker."""

import dis
import hashlib
import inspect
import io
import pickle
import re
import sys
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

from nestling.components.building import PARTIAL, TARGET, build, function_of
from nestling.components.estimators import unfitted
from nestling.components.own_files import own_files, top_name
from nestling.errors import NestlingError
from nestling.predictor.own_code import PREFIX
from nestling.predictor.packing import Packed, Packer
from nestling.settings import Component

MOST_ITEMS = 50


def component_of(value: Any) -> Component:
    """Its class and arguments, as YAML would give them, and a pickle if they do not rebuild it."""
    try:
        if hasattr(value, "get_params"):
            value = unfitted(value)  # Whatever it has learned stays behind.
        packed = Packer().pack(value)
    except Exception as error:  # a user's object may hold anything
        raise NestlingError(f"A {type(value).__name__} cannot be copied: {error}") from error
    described = describe(value)
    if not isinstance(described, dict) or TARGET not in described:
        described = {TARGET: dotted_name(type(value))}
    target, is_function = described.pop(TARGET), described.pop(PARTIAL, False)
    name = target.rpartition(".")[2]
    component = Component(name=name, target=target, params=described)
    if packed["python"] is None:
        with suppress(Exception):
            rebuilt = function_of(component) if is_function else build(component)
            if fingerprint(rebuilt) == fingerprint(partial(value) if is_function else value):
                return component
    _require_self_contained(packed, name)
    return component.model_copy(update={"packed": packed, "code": fingerprint(value)})


def describe(value: Any) -> Any:
    """In the form of YAML, with only the arguments that differ from their defaults."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple) and len(value) <= MOST_ITEMS:
        return [describe(each) for each in value]
    if isinstance(value, dict) and not isinstance(target := value.get(TARGET, ""), str):
        kind = target if hasattr(target, "__name__") else type(target)
        return describe(value | {TARGET: dotted_name(kind)})
    if isinstance(value, dict) and len(value) <= MOST_ITEMS:
        return {
            key if isinstance(key, int) else str(key): describe(each) for key, each in value.items()
        }
    if isinstance(value, partial) and not value.args:
        return describe(value.func) | describe(value.keywords)
    if hasattr(value, "__qualname__") or isinstance(value, np.ufunc):
        return {TARGET: dotted_name(value), PARTIAL: True}
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        return {TARGET: dotted_name(type(value))} | describe(_changed_arguments(value))
    return f"<{type(value).__name__}>"  # Its contents may be patients' values.


def dotted_name(kind: Any) -> str:
    """The shortest name that imports it, such as `sklearn.svm.SVC`."""
    parts = (getattr(kind, "__module__", None) or "numpy").split(".")
    modules = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
    name = kind.__name__
    holding = (each for each in modules if getattr(sys.modules.get(each), name, None) is kind)
    return f"{next(holding, modules[-1])}.{re.sub('[<>]', '', name)}"


def fingerprint(value: Any) -> str:
    """A hash of an object's settings and code, with the variables that the code reads."""
    return hashlib.sha256(_Fingerprinter().pack(value)["pickle"]).hexdigest()[:12]


def _changed_arguments(value: Any) -> dict[str, Any]:
    takes = inspect.signature(type(value)).parameters
    if hasattr(value, "get_params"):
        given = value.get_params(deep=False)
        with suppress(TypeError):  # Unless it needs arguments, it can tell its own defaults.
            plain = type(value)().get_params(deep=False)
            return {k: v for k, v in given.items() if repr(v) != repr(plain.get(k, ...))}
    else:
        held = vars(value) | getattr(value, "cvargs", {})
        given = {name: held[name] for name in takes if name in held}
    return {k: v for k, v in given.items() if k not in takes or repr(v) != repr(takes[k].default)}


class _Fingerprinter(Packer):
    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, CodeType):
            reduced = super().reducer_override(obj)
            if isinstance(obj, type) and isinstance(reduced, tuple) and len(reduced) > 2:
                reduced[2][0].pop("__firstlineno__", None)
            return reduced
        imported = (each.argval for each in dis.Bytecode(obj) if each.opname == "IMPORT_NAME")
        for name in (name for name in imported if own_files(top_name(name))):
            raise NestlingError(
                f"{obj.co_qualname} imports {name} as it runs, so the model could not carry that "
                "code. Move the import to the top of the file."
            )
        # Where the code stands is left out: a notebook names its cells anew in each session.
        constants = [sorted(map(repr, c)) if isinstance(c, frozenset) else c for c in obj.co_consts]
        return list, ((obj.co_code, obj.co_names, obj.co_varnames, constants),)


def _require_self_contained(packed: Packed, name: str) -> None:
    class Checker(pickle.Unpickler):
        def find_class(self, module: str, member: str) -> Any:
            if module == "__main__" or module.startswith(PREFIX) or own_files(top_name(module)):
                raise NestlingError(
                    f"{name} uses {module}.{member}, which cannot be copied into a model. Put the "
                    "code in a .py file, and name the class as in {'_target_': 'FILE.CLASS'}."
                )
            return super().find_class(module, member)

    Checker(io.BytesIO(packed["pickle"])).load()
