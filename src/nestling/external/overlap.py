"""Whether an outside cohort is really new to the model."""

from dataclasses import replace

import numpy as np

from nestling.data.copies import copied, patterns
from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.external.cohort import OutsideCohort, read_cohort
from nestling.predictor.model import Predictor
from nestling.registered import Recalibration
from nestling.results import JobResult

SOURCE = ("path", "builtin", "file", "url", "parts", "member", "sha256", "format")
COINCIDENCES = 2
"""This many rows of two unrelated tables may be equal by chance."""


def find_overlap(
    spec: DatasetSpec, cohort: Dataset, coded: np.ndarray, job: JobResult
) -> str | None:
    """How the cohort, `coded` for the model, meets the training table.

    Only that table's hash is stored, so this needs its file, under the old name or the cohort's.
    """
    source = {name: getattr(spec, name) for name in SOURCE}
    shared = 0
    if again := _as_trained(job, replace(job.method.dataset, **source)) or _as_trained(job, spec):
        shared = int(np.isin(cohort.rows, again.rows).sum())
    elif again := _as_trained(job, job.method.dataset):
        shared = _count_copies(again.X, coded, np.isin(again.features, job.final.features))
    if again and shared == len(cohort.rows) == len(again.rows):
        return "the cohort is the training table"
    return f"{shared:,} of the cohort's rows are in the training table" if shared else None


def find_reuse(cohort: OutsideCohort, model: Predictor, done: Recalibration) -> str | None:
    """How the cohort meets one that the model was recalibrated on. A part needs that one's file."""
    if cohort.dataset.digest == done.digest:
        return "the model was recalibrated on this cohort"
    try:
        again = read_cohort(done.spec, model, done.extrapolated)
    except NestlingError:
        return None
    shared = _count_copies(again.coded, cohort.coded, np.isin(model.features, model.used))
    is_same_file = all(getattr(cohort.spec, name) == getattr(done.spec, name) for name in SOURCE)
    if is_same_file and again.dataset.digest == done.digest:
        shared = max(shared, int(np.isin(cohort.dataset.rows, again.dataset.rows).sum()))
    return f"the model was recalibrated on {shared:,} of the cohort's rows" if shared else None


def _count_copies(earlier: np.ndarray, coded: np.ndarray, is_used: np.ndarray) -> int:
    both = np.concatenate([earlier, coded])[:, is_used]
    pattern, size = patterns(both), len(earlier)
    count = int((copied(both, pattern)[size:] & np.isin(pattern[size:], pattern[:size])).sum())
    return count if count > COINCIDENCES else 0


def _as_trained(job: JobResult, spec: DatasetSpec) -> Dataset | None:
    """The job's table, if that is what these settings read."""
    try:
        table = load(job.as_read(spec), strict=False)
    except NestlingError:
        return None
    return table if table.digest == job.data.digest else None
