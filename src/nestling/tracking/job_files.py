"""A job's result as a folder of files, and back."""

import json
import pickletools
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import yaml

from nestling.data.formats.safe_csv import as_csv
from nestling.errors import NestlingError
from nestling.predictions import KINDS, Predictions
from nestling.predictor import saved
from nestling.predictor.model import Predictor
from nestling.results import FORMAT, SCORE, YARDSTICKS, JobResult
from nestling.settings import MASK
from nestling.tracking import format1
from nestling.tracking.model_folder import MODEL, MODEL_FILE, save_model

JOURNAL = "journal.jsonl.gz"
"""Every trial in full, so that a longer search need not score its points again."""


class DamagedError(NestlingError):
    """One of a job's files is missing or cut short."""


def needed_to_compare(task: str, n_scores: int) -> list[str]:
    """The result, its predictions, and those of each yardstick."""
    yardsticks = [*YARDSTICKS[task], *(f"score_{number}" for number in range(n_scores))]
    return ["result.json", "predictions.csv", *(f"predictions_{name}.csv" for name in yardsticks)]


def save(result: JobResult, folder: Path) -> None:
    (folder / "result.json").write_text(result.model_dump_json(indent=1), encoding="utf-8")
    config = yaml.safe_dump(
        result.method.model_dump(mode="json"), sort_keys=False, allow_unicode=True
    )
    (folder / "config.yaml").write_text(config, encoding="utf-8")
    tables = [result.predictions, *(result.yardsticks[key] for key in result.yardstick_names)]
    names = needed_to_compare(result.method.task, len(result.data.scores))[1:]
    for name, each in zip(names, tables, strict=True):
        (folder / name).write_bytes(as_csv(each.to_frame(result.data.classes)))
    if result.breakdowns:
        (folder / "breakdowns.csv").write_bytes(as_csv(result.breakdown_frame()))
    assert result.trials is not None
    (folder / "trials.csv").write_bytes(as_csv(result.trials))
    save_model(result, folder / MODEL)


def load(folder: Path, run_id: str, trials: bool = False, model: bool = False) -> JobResult:
    """The model is a pickle, so ask for it only to use it."""
    with reading("result.json"):
        fields = json.loads((folder / "result.json").read_text(encoding="utf-8"))
        is_newer = fields["format"] > FORMAT
    if is_newer:
        raise NestlingError(f"A newer Nestling wrote the job {run_id}. Upgrade.")
    with reading("result.json"):
        classes, is_format_1 = fields["data"]["classes"], "steps" not in fields["method"]
        scores = [SCORE + name for name in fields["data"].get("scores", ())]
        task = fields["method"].get("task", "classification")
    names, tables = needed_to_compare(task, len(scores))[1:], []
    for name in names:
        with reading(name):
            tables.append(_read_predictions(_whole_lines(folder / name), task, classes))
    with reading("result.json"):
        fields = format1.upgrade(fields, tables[0]) if is_format_1 else fields
        n_predictions = fields["n_predictions"]
    for name, table in zip(names, tables, strict=True):
        if len(table.row) != n_predictions:
            raise DamagedError(f"{name} is cut short or unreadable")
    fields |= {
        "predictions": tables[0],
        "yardsticks": dict(zip([*YARDSTICKS[task], *scores], tables[1:], strict=True)),
    }
    if trials:
        with reading("trials.csv"):
            fields["trials"] = pd.read_csv(_whole_lines(folder / "trials.csv"), dtype={MASK: str})
    if model:
        fields["model"] = load_model(folder)
        fields["model"].optimistic = fields["optimistic"]  # A model of format 1 does not know.
    with reading("result.json"):
        return JobResult.model_validate(fields | {"run_id": run_id})


def check_unread(folder: Path) -> None:
    """Raise DamagedError unless the trials and the model are whole. The model is not run."""
    with reading("trials.csv"):
        _whole_lines(folder / "trials.csv")
    _check_model(folder)


def _check_model(folder: Path) -> None:
    with reading("the model"):
        about = yaml.safe_load((folder / MODEL / "MLmodel").read_text(encoding="utf-8"))
        loader = about["flavors"]["python_function"]["loader_module"].replace(".", "/")
        (folder / MODEL / "code" / f"{loader}.py").stat()
        with (folder / MODEL / "data" / MODEL_FILE).open("rb") as stream:
            deque(pickletools.genops(stream), maxlen=0)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DamagedError(f"{name} is missing") from None
    except ValueError, LookupError, TypeError, EOFError, yaml.YAMLError:
        raise DamagedError(f"{name} is cut short or unreadable") from None


def _whole_lines(file: Path) -> Path:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - 1, 0))
        if stream.read() != b"\n":
            raise EOFError
    return file


def load_model(folder: Path) -> Predictor:
    _check_model(folder)
    try:
        return saved.load(folder / MODEL / "data" / MODEL_FILE)
    except (ImportError, AttributeError) as error:
        raise NestlingError(
            f"The model needs code that is not installed here ({error}). Its requirements.txt "
            "names the packages."
        ) from error


def _read_predictions(file: Path, task: str, classes: list[str]) -> Predictions:
    text = {"label": str, "predicted": str}
    table = pd.read_csv(file, dtype=text, keep_default_na=False)
    return KINDS[task].from_frame(table, tuple(classes))
