"""Whether an outside cohort is really new to the model."""

from dataclasses import replace

import numpy as np

from nestling.data.copies import copied, patterns
from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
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
        table = load(job.as_read(spec), strict=False)
    except NestlingError:
        return None
    return table if table.digest == job.data.digest else None
