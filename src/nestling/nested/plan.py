"""The studies of a job: which rows each one tunes on, and which it is scored on."""

import hashlib
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from nestling.data.blocks import blocks as find_blocks
from nestling.data.blocks import record_blocks
from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.designs import Design, design_of
from nestling.nested.designs.design import Splittable
from nestling.nested.designs.splits import Split, TooFewError, blocks_by_class, holds_all, purged
from nestling.results import JobResult
from nestling.settings import CrossValidation, Method
from nestling.tasks import TASKS

FINAL = "final"
MOST_PURGED = 0.05


@dataclass(frozen=True, eq=False)
class StudyPlan:
    name: str
    seed: int
    tuning: list[Split]
    tests: list[Split]
    """The best point is refitted and scored on each. The final study's has no test rows."""


@dataclass(frozen=True, eq=False)
class Plan:
    studies: list[StudyPlan]
    blocks: np.ndarray
    digest: str
    """Of the outer splits. Jobs on the same rows with the same digest can be compared in pairs."""
    tuning: str
    """The inner folds, in words."""


def make_plan(method: Method, dataset: Dataset) -> Plan:
    try:
        return _shared_plan(dataset, method.task, design_of(method), method.seed)
    except TooFewError:
        causes = (check.message for check in dataset.checks if check.name == "group-like-site")
        raise NestlingError(" ".join([*causes, _too_few(method, dataset)])) from None


@lru_cache(maxsize=4)
def _shared_plan(dataset: Dataset, task: str, design: Design, seed: int) -> Plan:
    """Splits depend on nothing else, so jobs that differ in model or sampler are paired."""
    rows = splittable(dataset, task, design.cv)
    return _plan(design, rows, seed, design.outer_splits(_as_records(rows, design.cv), [seed, 1]))


def stored_plan(result: JobResult, dataset: Dataset) -> Plan:
    method, design = result.method, design_of(result.method)
    rows = splittable(dataset, method.task, method.cv)
    outer = design.stored_splits(_as_records(rows, method.cv), [method.seed, 1], result.predictions)
    return _plan(design, rows, method.seed, outer)


def _plan(design: Design, rows: Splittable, seed: int, outer: list[Split]) -> Plan:
    digest = hashlib.sha256()
    for split in outer:
        digest.update(split.test.astype("<i8").tobytes() + b"|")
        if len(split.train) + len(split.test) < len(rows.blocks):
            digest.update(split.train.astype("<i8").tobytes() + b";")
    digest.update(b"|")  # for the final study, which tests nothing
    # Rows that are copies in this job's features alone may still lie on both sides.
    outer = [purged(split, rows.blocks) for split in outer]
    if not all(holds_all(rows.strata, split.train) for split in outer):
        raise TooFewError
    studies = plan_studies(design, rows, [seed], outer)
    return Plan(studies, rows.blocks, digest.hexdigest(), design.tuning_in_words(rows))


def _as_records(rows: Splittable, cv: CrossValidation) -> Splittable:
    """The rows, in blocks that do not depend on the features, so that jobs share their splits.

    The job's own blocks stay if the others would cost many training rows.
    """
    if rows.dataset.record_copies is None:
        return rows
    records = record_blocks(rows.dataset, cv.outer)
    is_cheap = records.max() - rows.blocks.max() <= MOST_PURGED * len(records)
    return rows._replace(blocks=records) if is_cheap else rows


def splittable(dataset: Dataset, task: str, cv: CrossValidation) -> Splittable:
    return Splittable(dataset, TASKS[task].strata(dataset), find_blocks(dataset, cv.outer))


def why_optimistic(method: Method, dataset: Dataset) -> str | None:
    leaks = {
        "tuned on its test rows": design_of(method).tunes_on_test,
        "splits patients": dataset.splits_patients,
    }
    return " and ".join(reason for reason, applies in leaks.items() if applies) or None


def plan_studies(
    design: Design, rows: Splittable, seed: list[int], outer: list[Split] | None = None
) -> list[StudyPlan]:
    """The outer studies, then the final one. The outer splits are drawn, unless given."""
    outer = outer or design.outer_splits(rows, [*seed, 1])
    studies: list[StudyPlan] = []
    for name, tests in design.studies(outer):
        tuning = tests if design.tunes_on_test else None
        studies.append(plan_study(name, tests, design, rows, [*seed, 2, len(studies)], tuning))
    return [*studies, plan_final(design, rows, [*seed, 2, len(studies)])]


def plan_final(design: Design, rows: Splittable, seed: list[int]) -> StudyPlan:
    everything = np.arange(len(rows.strata))
    return plan_study(FINAL, [Split(everything, everything[:0])], design, rows, seed)


def plan_study(
    name: str,
    tests: list[Split],
    design: Design,
    rows: Splittable,
    seed: list[int],
    tuning: list[Split] | None = None,
) -> StudyPlan:
    """It tunes on inner folds of its training rows, unless it is given others."""
    tuning = tuning or design.inner_splits(rows, tests[0].train, seed)
    return StudyPlan(
        name, int(np.random.SeedSequence(seed).generate_state(1)[0] >> 1), tuning, tests
    )


def _too_few(method: Method, dataset: Dataset) -> str:
    design, cv = design_of(method), method.cv
    _, strata, blocks = splittable(dataset, method.task, cv)
    holding = (blocks_by_class(strata, blocks) > 0).sum(axis=0)
    rarest, unit = int(holding.argmin()), "distinct rows" if dataset.groups is None else "patients"
    folds = f"{cv.outer} outer and {cv.inner}" if design.coarser(2) else cv.inner
    if not dataset.classes:
        return f"There are {blocks.max() + 1} {unit}: too few for {folds} inner folds."
    problem = (
        f"Class '{dataset.classes[rarest]}' lies in {holding[rarest]} of {blocks.max() + 1} {unit}"
        f" ({(strata == rarest).sum()} rows): too few for every one of {folds} inner folds to "
        "hold it."
    )
    for outer in range(min(cv.outer, holding[rarest]), 1, -1):
        for inner in range(min(cv.inner, holding[rarest]), 1, -1):
            changes = design.coarser(outer) | {"inner": inner}
            try:
                fewer = replace(design, cv=cv.model_copy(update=changes))
                _shared_plan(dataset, method.task, fewer, method.seed)
            except TooFewError:
                continue
            settings = " ".join(f"cv.{name}={value}" for name, value in changes.items())
            return f"{problem} This would work: {settings}"
    merge = " Merge classes with dataset.positive=[a,b]." if len(dataset.classes) > 2 else ""
    return f"{problem} Nested folds need it in 3 or more {unit} (cv.outer=3 cv.inner=2).{merge}"
