"""A finished job's outer models, fitted again from its table and its stored best parameters."""

import warnings
from dataclasses import replace
from pathlib import Path

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.blending import study_for
from nestling.nested.designs import design_of
from nestling.nested.designs.splits import Split
from nestling.nested.plan import StudyPlan, stored_plan
from nestling.predictor.fitted import Fitted
from nestling.results import JobResult
from nestling.scorers.cache import Cache, memory_budget
from nestling.settings import Params
from nestling.tasks import TASKS

MAX_FOLDS = 10
MAX_HOLDOUTS = 5
MAX_TRAINING_ROWS = 10_000
MAX_TRAINING_CELLS = 2_500_000
"""These two are for all refitted folds together. They lower the number of folds, down to one."""
OuterModel = tuple[Fitted, Split]


def has_source(result: JobResult) -> bool:
    """False for a table that was given from Python."""
    spec = result.method.dataset
    return bool(spec.path or spec.builtin or spec.file or spec.url)


def find_table(result: JobResult, path: Path | None = None) -> Dataset:
    """The very table that a job ran on: from `path` if that holds it, else from where it was."""
    spec = result.method.dataset
    candidates = [replace(spec, path=str(path))] if path else []
    if has_source(result):
        candidates.append(spec)
    # The reader's own messages may quote cells or addresses, so they stay off the page.
    reason = "the table was given from Python, so there is no file to read it from"
    for candidate in candidates:
        try:
            dataset = TASKS[result.method.task].load(result.method, result.as_read(candidate))
        except NestlingError, OSError:
            reason = "the table could not be read (--data PATH says where it is now)"
            continue
        if dataset.digest == result.data.digest:
            return dataset
        reason = "the table has changed since the job ran (--data PATH names the original)"
    raise NestlingError(reason)


def first_folds(result: JobResult, dataset: Dataset) -> list[tuple[StudyPlan, Params]]:
    """The outer folds to refit, each with its best point. One repeat tests every row.

    Each plan has one test set, which holds every class.
    """
    plan = stored_plan(result, dataset)
    if (dataset.digest, plan.digest) != (result.data.digest, result.splits_digest):
        raise NestlingError("the job's rows and splits could not be made again")
    folds = [
        (replace(study, tests=[split]), stored.params)
        for stored, study in zip(result.studies, plan.studies, strict=False)
        for split in study.tests
        if stored.outer
    ]
    is_holdout = design_of(result.method).is_holdout
    one_repeat = MAX_HOLDOUTS if is_holdout else result.predictions.fold.max() + 1
    affordable = min(MAX_TRAINING_ROWS, MAX_TRAINING_CELLS // len(dataset.features))
    return folds[
        : min(one_repeat, MAX_FOLDS, max(1, affordable // len(folds[0][0].tests[0].train)))
    ]


def outer_models(result: JobResult, dataset: Dataset) -> list[OuterModel]:
    folds = first_folds(result, dataset)
    return [(refitted(result, dataset, plan, params), plan.tests[0]) for plan, params in folds]


def refitted(result: JobResult, dataset: Dataset, plan: StudyPlan, params: Params) -> Fitted:
    try:
        # Only the predictions that a study reports need the blocks.
        study = study_for(result.method, dataset, plan, dataset.rows, Cache(memory_budget(1)))
        # The job has already reported any fit that did not converge.
        with warnings.catch_warnings(action="ignore"):
            return study.refit(params)[0]
    except NestlingError:
        raise
    except Exception as error:  # a user's classifier may be absent here, or raise anything
        raise NestlingError(
            f"the model could not be fitted again here ({type(error).__name__})"
        ) from error
