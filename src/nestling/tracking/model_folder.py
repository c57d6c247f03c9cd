"""A job's model as a folder in MLflow's pyfunc format."""

import tempfile
import warnings
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ParamSchema, ParamSpec

from nestling.predictor import saved
from nestling.results import FORMAT, JobResult

MODEL, MODEL_FILE = "model", "predictor.pkl"


def save_model(result: JobResult, folder: Path) -> None:
    """The signature has no inputs: MLflow's column types reject either integers or gaps."""
    needed = ("mlflow", "scikit-learn", "numpy", "scipy", "pandas", "pyarrow")
    options = ParamSchema([ParamSpec("extrapolate", "boolean", False)])
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would be a patient's row.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        saved.save(result.model, Path(scratch, MODEL_FILE))
        package = saved.copy_code(Path(scratch))
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=f"{package.name}.predictor.pyfunc",
            data_path=str(Path(scratch, MODEL_FILE)),
            code_paths=[str(package)],
            signature=ModelSignature(params=options),
            pip_requirements=[f"{name}=={result.versions[name]}" for name in needed],
            metadata={"nestling_format": FORMAT, "columns": list(result.model.used)},
        )
