"""A predictor on disk: its fields, and the code that runs them."""

import hashlib
import pickle
from dataclasses import asdict
from pathlib import Path
from types import BuiltinFunctionType, FunctionType
from typing import Any, BinaryIO

from nestling.predictor.format1 import upgrade
from nestling.predictor.inputs import Input
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Rule
from nestling.predictor.usual import Usual

CODE = ("errors.py", "data/limits.py", "data/wording.py", "data/cells/*.py", "predictor/*.py")


class _Pickler(pickle.Pickler):
    """It notes the packages of the classes and functions that it writes."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream, protocol=5)
        self.packages: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType | BuiltinFunctionType):
            for each in getattr(obj, "__mro__", [obj]):
                self.packages.add((each.__module__ or "builtins").partition(".")[0])
        return NotImplemented


def save(predictor: Predictor, file: Path) -> set[str]:
    """Returns the packages that loading the file will import, by their import names."""
    # Plain containers, so that the file names no class of ours.
    plain = {"rule": asdict(predictor.rule), "inputs": list(map(asdict, predictor.inputs))}
    with file.open("wb") as stream:
        pickler = _Pickler(stream)
        pickler.dump(vars(predictor) | plain)
    return pickler.packages


def load(file: Path) -> Predictor:
    fields: dict[str, Any] = pickle.loads(file.read_bytes())
    if "inputs" not in fields:
        fields = upgrade(fields)
    inputs = (Input(**each | {"usual": Usual(**each["usual"])}) for each in fields["inputs"])
    fields.update(rule=Rule(**fields["rule"]), inputs=tuple(inputs))
    return Predictor(**fields)


def copy_code(folder: Path) -> Path:
    """Write the code as a package. It is named by its hash, so one program can load any two."""
    root = Path(__file__).parents[1]
    sources = {
        file.relative_to(root): file.read_text(encoding="utf-8")
        for pattern in CODE
        for file in sorted(root.glob(pattern))
    }
    digest = hashlib.sha256("".join(sources.values()).encode()).hexdigest()
    package = folder / f"nestling_predictor_{digest[:12]}"
    for name, source in ({Path("__init__.py"): "", Path("data/__init__.py"): ""} | sources).items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        renamed = source.replace("\nfrom nestling.", f"\nfrom {package.name}.")
        (package / name).write_text(renamed, encoding="utf-8")
    return package
