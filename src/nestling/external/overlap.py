"""Whether an outside cohort is really new to the model."""

from dataclasses import replace

import numpy as np
from scipy import stats

from nestling.data.copies import copied, patterns
from nestling.data.dataset import Dataset
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.external.cohort import PATIENTS, OutsideCohort, read_cohort
from nestling.registered import Recalibration
from nestling.results import JobResult
from nestling.tasks import TASKS

SOURCE = ("path", "builtin", "file", "url", "parts", "member", "sha256", "format")
COINCIDENCES = 2
"""This many rows of two unrelated tables may be equal by chance."""


def find_overlap(cohort: OutsideCohort, job: JobResult) -> str | None:
    """How the cohort overlaps the training table, in words, or None.

    Only that table's hash is stored, so this needs its file, under the old name or the cohort's.
    """
    spec, rows = replace(cohort.spec, features=job.method.dataset.features), cohort.dataset.rows
    source = {name: getattr(spec, name) for name in SOURCE}
    if again := _as_trained(job, replace(job.method.dataset, **source)) or _as_trained(job, spec):
        shared = int(np.isin(rows, again.rows).sum())
        if shared == len(rows) == len(again.rows):
            return "the cohort is the training table"
        if shared:
            return f"{shared:,} of the cohort's rows are in the training table"
        if shared := _count_returning(cohort, job, again.rows):
            return f"{shared:,} of the cohort's rows are of patients in the training table"
        return None
    if again := _as_trained(job, job.method.dataset):
        used = again.X[:, np.isin(again.features, cohort.dataset.features)]
        if shared := _count_copies(used, again.truth, cohort.dataset):
            return f"about {shared:,} of the cohort's rows are in the training table"
    return None


def find_reuse(cohort: OutsideCohort, job: JobResult, done: Recalibration) -> str | None:
    """How the cohort overlaps one of recalibration. A partial overlap needs that one's file."""
    if cohort.dataset.digest == done.digest:
        return "the model was recalibrated on this cohort"
    inputs = tuple(replace(each, unit=done.units[each.name]) for each in job.model.inputs)
    try:
        model = replace(job.model, inputs=inputs)
        again = read_cohort(done.spec, model, job.method, done.extrapolated).dataset
    except NestlingError:
        return None
    shared = _count_copies(again.X, again.truth, cohort.dataset)
    is_same_file = all(getattr(cohort.placed, name) == getattr(done.spec, name) for name in SOURCE)
    if is_same_file and again.digest == done.digest:
        shared = int(np.isin(cohort.dataset.rows, again.rows).sum())
    return f"the model was recalibrated on about {shared:,} of its rows" if shared else None


def _count_returning(cohort: OutsideCohort, job: JobResult, trained: np.ndarray) -> int:
    """The cohort's rows whose patient has one of the `trained` rows, of the same file."""
    ids = {name: getattr(job.method.dataset, name) for name in PATIENTS}
    try:
        spec = replace(cohort.spec, filter=None, **ids)
        whole = read_cohort(spec, job.model, job.method, extrapolate=True).dataset
    except NestlingError:
        return 0
    if whole.groups is None:
        return 0
    earlier, here = (
        whole.groups[np.isin(whole.rows, rows)] for rows in (trained, cohort.dataset.rows)
    )
    return int(np.isin(here, earlier).sum())


def _count_copies(X: np.ndarray, y: np.ndarray, cohort: Dataset) -> int:
    """The cohort's rows that equal an earlier one, beyond what chance explains.

    A new patient equals an earlier row about as often as an earlier row equals another (Good 1953).
    """
    is_filled = ~np.isnan(X).all(axis=0) & ~np.isnan(cohort.X).all(axis=0)
    features = np.concatenate([X, cohort.X])[:, is_filled]
    outcomes = np.unique(np.concatenate([y, cohort.truth]), return_inverse=True)[1]
    both, size = np.column_stack([features, outcomes]), len(y)
    pattern = patterns(both)
    earlier, n_rows = pattern[:size], len(cohort.y)
    is_equal = np.isin(pattern[size:], earlier)
    n_equal, n_twins = int(is_equal.sum()), int((np.bincount(earlier)[earlier] > 1).sum())
    # Where the values themselves make twins unlikely, less evidence is needed from the counts.
    are_telling = (copied(both, pattern)[size:] & is_equal).sum() > COINCIDENCES
    chance, level = (n_twins / size, 1e-3) if are_telling else ((n_twins + 2) / (size + 2), 1e-6)
    if chance == 1 or stats.binom.sf(n_equal - 1, n_rows, chance) > level:
        return 0
    return round((n_equal - n_rows * chance) / (1 - chance))


def _as_trained(job: JobResult, spec: DatasetSpec) -> Dataset | None:
    """The job's table, if that is what these settings read."""
    try:
        table = TASKS[job.method.task].load(job.method, job.as_read(spec))
    except NestlingError:
        return None
    return table if table.digest == job.data.digest else None
