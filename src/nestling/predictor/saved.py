"""A predictor on disk: its fields, and the code that runs them."""

import hashlib
import pickle
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nestling.predictor.fitted import from_plain
from nestling.predictor.format1 import upgrade
from nestling.predictor.inputs import Input
from nestling.predictor.model import Predictor
from nestling.predictor.packing import unpack
from nestling.predictor.rule import plain_rule, rule_from
from nestling.predictor.usual import Usual

CODE = ("errors.py", "data/limits.py", "data/wording.py", "data/cells/*.py", "predictor/*.py")


def save(predictor: Predictor, file: Path) -> set[str]:
    """Returns the packages that loading the file will import, by their import names."""
    # Plain containers, so that the file names no class of ours.
    plain = {"rule": plain_rule(predictor.rule), "inputs": list(map(asdict, predictor.inputs))}
    state: dict[str, Any] = predictor.__getstate__() | plain
    file.write_bytes(pickle.dumps(state, protocol=5))
    return set(state["pipeline"]["packages"])


def load(file: Path) -> Predictor:
    fields: dict[str, Any] = pickle.loads(file.read_bytes())
    if "inputs" not in fields:
        fields = upgrade(fields)
    else:
        fields["pipeline"] = from_plain(unpack(fields["pipeline"]))
    inputs = (Input(**each | {"usual": Usual(**each["usual"])}) for each in fields["inputs"])
    fields.update(rule=rule_from(fields["rule"]), inputs=tuple(inputs))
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
