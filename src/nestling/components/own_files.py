"""Find the user's own Python files behind a `_target_`."""

import ast
import sys
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from nestling.predictor.own_code import Sources
from nestling.predictor.packing import is_own_file


def gather(targets: Iterable[str]) -> Sources:
    """The own files that hold these dotted names, and those that they import in turn."""
    sources: Sources = {}
    seen: set[str] = set()
    waiting = {top_name(target) for target in targets}
    while waiting:
        seen.add(name := waiting.pop())
        for path, file in own_files(name).items():
            with tokenize.open(file) as stream:
                sources[path] = stream.read()
            waiting |= imported_by(sources[path]) - seen
    return dict(sorted(sources.items()))


def top_name(target: str) -> str:
    return target.replace(":", ".").partition(".")[0]


def imported_by(source: str) -> set[str]:
    """Top-level names, wherever in the file the import stands."""
    names: list[str] = []
    with suppress(SyntaxError):  # Importing the file will report it, with its line.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return set(map(top_name, names))


def own_files(name: str) -> dict[str, Path]:
    """The files of a top-level module or package, if it is the user's own."""
    loaded = getattr(sys.modules.get(name), "__file__", None)
    if not name.isidentifier() or (loaded and not is_own_file(name, loaded)):
        return {}
    PathFinder.invalidate_caches()
    # The working folder comes last, so that a script called xgboost.py does not hide XGBoost.
    spec = PathFinder.find_spec(name, [*sys.path, str(Path.cwd())])
    if spec is None:
        return {}
    place = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    if not is_own_file(name, str(place)):
        return {}
    files = place.rglob("*.py") if place.is_dir() else [place] if place.suffix == ".py" else []
    return {file.relative_to(place.parent).as_posix(): file for file in files}
