"""A job's result as a folder of files, and back."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from nestling.data.formats.export import as_csv
from nestling.errors import NestlingError
from nestling.predictor import saved
from nestling.results import FORMAT, YARDSTICKS, JobResult, Predictions
from nestling.settings import MASK
from nestling.tracking.model_folder import MODEL, MODEL_FILE, save_model


def save(result: JobResult, folder: Path) -> None:
    (folder / "result.json").write_text(result.model_dump_json(indent=1), encoding="utf-8")
    config = yaml.safe_dump(
        result.method.model_dump(mode="json"), sort_keys=False, allow_unicode=True
    )
    (folder / "config.yaml").write_text(config, encoding="utf-8")
    tables = {"predictions": result.predictions}
    tables |= {f"predictions_{name}": each for name, each in result.yardsticks.items()}
    for name, each in tables.items():
        (folder / f"{name}.csv").write_bytes(as_csv(each.to_frame(result.data.classes)))
    assert result.trials is not None
    (folder / "trials.csv").write_bytes(as_csv(result.trials))
    save_model(result, folder / MODEL)


def load(folder: Path, run_id: str, trials: bool = False, model: bool = False) -> JobResult:
    """The model is a pickle, so ask for it only to use it."""
    fields = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    if fields["format"] > FORMAT:
        raise NestlingError(f"A newer Nestling wrote the job {run_id}. Upgrade.")
    classes = fields["data"]["classes"]
    fields["predictions"] = _read_predictions(folder / "predictions.csv", classes)
    fields["yardsticks"] = {
        name: _read_predictions(folder / f"predictions_{name}.csv", classes) for name in YARDSTICKS
    }
    if trials:
        fields["trials"] = pd.read_csv(folder / "trials.csv", dtype={MASK: str})
    if model:
        fields["model"] = saved.load(folder / MODEL / "data" / MODEL_FILE)
    return JobResult.model_validate(fields | {"run_id": run_id})


def _read_predictions(file: Path, classes: list[str]) -> Predictions:
    text = {"label": str, "predicted": str}
    table = pd.read_csv(file, dtype=text, keep_default_na=False)
    # A name that a spreadsheet would run as a formula was written with a quote before it.
    codes = {f"'{name}": i for i, name in enumerate(classes)} | {
        n: i for i, n in enumerate(classes)
    }
    coded = table.assign(**{name: table[name].map(codes) for name in text})
    whole_numbers = {name: np.array(coded[name], np.int64) for name in table.columns[:6]}
    return Predictions(**whole_numbers, probabilities=np.array(table.iloc[:, 6:], float, order="C"))
