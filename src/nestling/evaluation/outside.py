"""Read an outside cohort so that it poses the model's task, and see whether it is really new."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nestling.data.cells.spelling import find
from nestling.data.copies import copied, patterns
from nestling.data.dataset import Dataset
from nestling.data.incoming import load_cohort
from nestling.data.load import load
from nestling.data.spec import DatasetSpec
from nestling.data.wording import listing, setting
from nestling.errors import NestlingError
from nestling.predictor import Predictor
from nestling.results import JobResult

SOURCE = ("path", "builtin", "file", "url", "member", "sha256", "format")
LAYOUT = ("header", "columns", "missing", "categorical", "encoding", "decimal")
OUTCOME = ("target", "positive", "labels")
PATIENTS = ("group", "group_pattern")
COINCIDENCES = 2
"""This many rows of two unrelated tables may be equal by chance."""


def inherit(spec: DatasetSpec, training: DatasetSpec, typed: set[str]) -> DatasetSpec:
    """A plain file is read as the training table was, but for the `typed` settings."""
    if spec.name != "file":
        return spec
    names = list(LAYOUT)
    for column, *details in (OUTCOME, PATIENTS):
        # Details of a column mean nothing for another one.
        if column not in typed or getattr(spec, column) == getattr(training, column):
            names += [column, *details]
    return replace(spec, **{name: getattr(training, name) for name in names if name not in typed})


def read_cohort(spec: DatasetSpec, model: Predictor) -> tuple[pd.DataFrame, Dataset]:
    """The features and labels. Classes are matched to the model's by name, never by position."""
    names_event = spec.positive is not None and len(model.classes) == 2
    # Reordering would hide a `positive` that names the model's other class.
    features, cohort = load_cohort(
        spec, model.used, model.levels, () if names_event else model.classes
    )
    if names_event and find(cohort.classes[1], model.classes) != 1:
        raise NestlingError(
            f"The model's event is '{model.classes[1]}', but the cohort's is "
            f"'{cohort.classes[1]}'. Set dataset.positive to the model's event. "
            + _renaming(spec, model)
        )
    if not names_event and cohort.classes != model.classes:
        raise NestlingError(
            f"The model's classes are {listing(model.classes)}, but the cohort's are "
            f"{listing(cohort.classes)}. {_renaming(spec, model)}"
        )
    return features, cohort


def overlap(spec: DatasetSpec, cohort: Dataset, coded: np.ndarray, job: JobResult) -> str | None:
    """How the cohort, `coded` for the model, meets the training table.

    Only that table's hash is stored, so this needs its file, under the old name or the cohort's.
    """
    source = {name: getattr(spec, name) for name in SOURCE}
    shared = 0
    if again := _as_trained(job, replace(job.method.dataset, **source)) or _as_trained(job, spec):
        shared = int(np.isin(cohort.rows, again.rows).sum())
    elif again := _as_trained(job, job.method.dataset):
        shared = _count_copies(again, coded, job.final.features)
    if again and shared == len(cohort.rows) == len(again.rows):
        return "the cohort is the training table"
    return f"{shared:,} of the cohort's rows are in the training table" if shared else None


def _count_copies(training: Dataset, coded: np.ndarray, used: tuple[str, ...]) -> int:
    both = np.concatenate([training.X, coded])[:, np.isin(training.features, used)]
    pattern, size = patterns(both), len(training.y)
    count = int((copied(both, pattern)[size:] & np.isin(pattern[size:], pattern[:size])).sum())
    return count if count > COINCIDENCES else 0


def _as_trained(job: JobResult, spec: DatasetSpec) -> Dataset | None:
    """The job's table, if that is what these settings read."""
    try:
        table = load(spec, strict=False)
    except NestlingError:
        return None
    return table if table.digest == job.data.digest else None


def _renaming(spec: DatasetSpec, model: Predictor) -> str:
    example = setting("labels", [f"{spec.target}:CODE:{model.classes[-1]}"])
    return f"If only the names differ, rename each, as in {example}."
