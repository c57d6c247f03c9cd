"""A job's model as a folder in MLflow's pyfunc format."""

import sys
import tempfile
import warnings
from functools import cache
from importlib import metadata
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from nestling.components.own_files import imported_by
from nestling.predictor import saved
from nestling.predictor.model import Predictor
from nestling.results import FORMAT, JobResult

MODEL, MODEL_FILE, OWN_CODE = "model", "predictor.pkl", "own_code"
ALWAYS_NEEDED = {"sklearn": "scikit-learn"} | {
    name: name for name in ("mlflow", "numpy", "scipy", "pandas", "pyarrow", "cloudpickle")
}
"""What the model's own code needs: distributions, by the name that is imported."""
_CLASS_TYPES = {bool: "boolean", int: "long", float: "double"}

_distributions = cache(metadata.packages_distributions)


def save_model(result: JobResult, folder: Path) -> None:
    facts = {"nestling_format": FORMAT, "columns": list(result.model.columns)}
    if result.optimistic:
        facts["optimistic"] = result.optimistic
    own_code = {path: text for files in result.model.sources for path, text in files.items()}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would be a patient's row.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        imported = saved.save(result.model, Path(scratch, MODEL_FILE))
        imported.update(*map(imported_by, own_code.values()))
        package = saved.copy_code(Path(scratch))
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=f"{package.name}.predictor.pyfunc",
            data_path=str(Path(scratch, MODEL_FILE)),
            code_paths=[str(package)],
            signature=_signature(result.model),
            pip_requirements=_requirements(imported),
            metadata=facts,
            # Else MLflow copies the working folder's uv project, and serves the model from that.
            uv_project_path=scratch,
        )
    # These are for people to read. The model runs the copy that is inside its own file.
    for path, text in own_code.items():
        (folder / OWN_CODE / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / OWN_CODE / path).write_text(text, encoding="utf-8")


def _signature(model: Predictor) -> ModelSignature:
    """Any cell goes in any column: each of MLflow's other types refuses integers, gaps or text."""
    kind = type(model.class_values[0]) if model.classes else float
    outputs: list = [
        ColSpec(_CLASS_TYPES.get(kind, "string"), "predicted", False),
        *(ColSpec("double", name, False) for name in model.number_columns),
        ColSpec("string", "note"),
    ]
    if model.caution:
        outputs.append(ColSpec("string", "warning"))
    return ModelSignature(
        Schema([ColSpec(AnyType(), name) for name in model.columns]),
        Schema(outputs),
        ParamSchema([ParamSpec("extrapolate", "boolean", False)]),
    )


def _requirements(imported: set[str]) -> list[str]:
    names = set(ALWAYS_NEEDED.values())
    # Looking a package up reads every installed one's list of files, so it is done only if need be.
    for package in imported - ALWAYS_NEEDED.keys() - sys.stdlib_module_names:
        names.update(_distributions().get(package, ()))
    # No index serves a local version, such as 2.1+cpu.
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(names)]
