"""Pickles that hold the user's own code, so that they mean the same in any process, on any day."""

import io
import pickle
import sys
from collections.abc import Iterable
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, TypedDict

import cloudpickle

from nestling.errors import NestlingError
from nestling.predictor.own_code import Sources, install

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_TRACKER_ARGUMENT = -2


class Packed(TypedDict):
    pickle: bytes
    sources: list[Sources]
    packages: list[str]
    """What unpickling imports, by top-level name."""
    python: str | None
    """Set if the pickle holds compiled code, which only that version can run."""


def is_own_file(name: str, file: str | None) -> bool:
    """Whether a module is the user's own, and not one that an installer put there."""
    top = name.partition(".")[0]
    if file is None or top in sys.stdlib_module_names or top.partition("_")[0] == "nestling":
        return False
    return not {"site-packages", "dist-packages"} & set(Path(file).parts)


class Packer(cloudpickle.Pickler):
    """Writes the user's classes and functions whole, and notes the packages of all others."""

    def __init__(self) -> None:
        self._stream = io.BytesIO()
        super().__init__(self._stream, protocol=5)
        self._packages: set[str] = set()
        self._registered: list[ModuleType] = []
        self._has_code = False

    def pack(self, value: Any, sources: Iterable[Sources] = ()) -> Packed:
        try:
            self.dump(value)
        finally:
            for module in self._registered:
                cloudpickle.unregister_pickle_by_value(module)
        return Packed(
            pickle=self._stream.getvalue(),
            sources=list(sources),
            packages=sorted(self._packages),
            python=PYTHON if self._has_code else None,
        )

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, ModuleType):
            self._note(obj.__name__)
        elif isinstance(obj, type | FunctionType | BuiltinFunctionType):
            for each in getattr(obj, "__mro__", [obj]):
                self._note(each.__module__ or "builtins")
        reduced = super().reducer_override(obj)
        if isinstance(reduced, tuple) and isinstance(obj, FunctionType):
            self._has_code = True
        if isinstance(reduced, tuple) and reduced[0].__name__.startswith("_make_skeleton"):
            # With its tracker, loading a class would overwrite the one that the user is editing.
            arguments = list(reduced[1])
            arguments[_TRACKER_ARGUMENT] = None
            return (reduced[0], tuple(arguments), *reduced[2:])
        return reduced

    def _note(self, name: str) -> None:
        module = sys.modules.get(name)
        if not is_own_file(name, getattr(module, "__file__", None)):
            self._packages.add(name.partition(".")[0])
        elif module and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._registered.append(module)


def unpack(packed: Packed) -> Any:
    if packed["python"] not in (None, PYTHON):
        raise NestlingError(
            f"The model holds classes that were given as objects under Python {packed['python']}, "
            f"and this is Python {PYTHON}. Use that version, or run its job again."
        )
    for sources in packed["sources"]:
        install(sources)
    return pickle.loads(packed["pickle"])
