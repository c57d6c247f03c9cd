"""Import a user's Python files from a copy of their text, whatever has become of the files.

The copy is a package that is named by its hash, so one program can hold several versions.
"""

import builtins
import hashlib
import json
import linecache
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

PREFIX = "nestling_own_"

Sources = dict[str, str]
"""The text of each file, by a path such as `models.py` or `lab/__init__.py`."""


def digest(sources: Sources) -> str:
    return hashlib.sha256(json.dumps(sources, sort_keys=True).encode()).hexdigest()[:12]


def install(sources: Sources) -> str:
    """Make the copy importable, and return the name of its package."""
    package = PREFIX + digest(sources)
    if not any(getattr(finder, "package", None) == package for finder in sys.meta_path):
        sys.meta_path.insert(0, _Importer(package, sources))
    return package


class _Importer(MetaPathFinder, Loader):
    def __init__(self, package: str, sources: Sources) -> None:
        self.package, self._sources = package, sources
        self._top_names = {path.partition("/")[0].removesuffix(".py") for path in sources}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, inside = name.partition(".")
        if package != self.package:
            return None
        stem = inside.replace(".", "/")
        if not stem or any(path.startswith(f"{stem}/") for path in self._sources):
            return ModuleSpec(name, self, origin=f"{stem}/__init__.py", is_package=True)
        file = f"{stem}.py"
        return ModuleSpec(name, self, origin=file) if file in self._sources else None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        path = module.__spec__.origin
        text, shown = self._sources.get(path, ""), f"{self.package}/{path}"
        linecache.cache[shown] = (len(text), None, text.splitlines(True), shown)  # for tracebacks
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        exec(compile(text, shown, "exec"), vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """The files' imports of each other stay within the copy."""
        top = name.partition(".")[0]
        if level or top not in self._top_names:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.package}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self.package}.{top}"]
