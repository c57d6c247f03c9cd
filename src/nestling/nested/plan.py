"""The studies of a job: which rows each one tunes on, and which it is scored on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from nestling.data.blocks import blocks as find_blocks
from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.splits import Split, TooFewError, blocks_by_class, holdouts, k_folds
from nestling.results import JobResult
from nestling.settings import CrossValidation, Method

FINAL = "final"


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

    @cached_property
    def digest(self) -> str:
        """Jobs with the same data and the same digest can be compared in pairs."""
        digest = hashlib.sha256()
        for split in (split for study in self.studies for split in study.tests):
            digest.update(split.test.astype("<i8").tobytes() + b"|")
        return digest.hexdigest()


def make_plan(method: Method, dataset: Dataset) -> Plan:
    try:
        return _shared_plan(dataset, method.protocol, method.cv, method.seed)
    except TooFewError:
        raise NestlingError(_too_few(method, dataset)) from None


@lru_cache(maxsize=4)
def _shared_plan(dataset: Dataset, protocol: str, cv: CrossValidation, seed: int) -> Plan:
    """Splits depend on nothing else, so jobs that differ in model or sampler are paired."""
    blocks = find_blocks(dataset, cv.outer)
    studies = plan_studies(protocol, cv, dataset.y, blocks, [seed])
    return Plan(studies, blocks)


def stored_plan(result: JobResult, dataset: Dataset) -> Plan:
    """A finished job's plan, from the rows that it tested: releases may draw splits differently."""
    method, tested = result.method, result.predictions
    outer, numbers = [], tested.split
    for number in np.unique(numbers):
        entries = tested.take(numbers == number)
        is_test = np.isin(dataset.rows, entries.row)
        train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
        outer.append(Split(train, test, int(entries.repeat[0]), int(entries.fold[0])))
    blocks = find_blocks(dataset, method.cv.outer)
    studies = plan_studies(method.protocol, method.cv, dataset.y, blocks, [method.seed], outer)
    return Plan(studies, blocks)


def why_optimistic(method: Method, dataset: Dataset) -> str | None:
    leaks = {
        "tuned on its test rows": method.protocol.startswith("tune_on"),
        "splits patients": dataset.splits_patients,
    }
    return " and ".join(reason for reason, applies in leaks.items() if applies) or None


def plan_studies(
    protocol: str,
    cv: CrossValidation,
    y: np.ndarray,
    blocks: np.ndarray,
    seed: list[int],
    outer: list[Split] | None = None,
) -> list[StudyPlan]:
    """The outer splits are drawn, unless those of a stored job are given."""
    everything = np.arange(len(y))
    inner_repeats = cv.inner_repeats_for(len(y))
    studies: list[StudyPlan] = []

    def add(name: str, tests: list[Split], tuning: list[Split] | None = None) -> None:
        own = [*seed, 2, len(studies)]
        tuning = tuning or k_folds(y, blocks, tests[0].train, cv.inner, inner_repeats, own)
        number = int(np.random.SeedSequence(own).generate_state(1)[0] >> 1)
        studies.append(StudyPlan(name, number, tuning, tests))

    if protocol.endswith("holdout"):
        for split in outer or holdouts(y, blocks, cv.test_size, cv.repeats, [*seed, 1]):
            add(f"split {split.repeat}", [split], None if protocol == "holdout" else [split])
    else:
        outer = outer or k_folds(y, blocks, everything, cv.outer, cv.repeats, [*seed, 1])
        if protocol == "nested":
            for split in outer:
                add(f"repeat {split.repeat} fold {split.fold}", [split])
        else:
            for repeat in range(cv.repeats):
                folds = [split for split in outer if split.repeat == repeat]
                add(f"repeat {repeat}", folds, folds)
    add(FINAL, [Split(everything, everything[:0])])
    return studies


def _too_few(method: Method, dataset: Dataset) -> str:
    blocks = find_blocks(dataset, method.cv.outer)
    holding = (blocks_by_class(dataset.y, blocks) > 0).sum(axis=0)
    rarest, cv = int(holding.argmin()), method.cv
    unit = "distinct rows" if dataset.groups is None else "patients"
    problem = (
        f"Class '{dataset.classes[rarest]}' lies in {holding[rarest]} of {blocks.max() + 1} {unit}"
        f" ({(dataset.y == rarest).sum()} rows): too few for every one of {cv.outer} outer and"
        f" {cv.inner} inner folds to hold it."
    )
    for outer in range(min(cv.outer, holding[rarest]), 1, -1):
        for inner in range(min(cv.inner, holding[rarest]), 1, -1):
            fewer = cv.model_copy(update={"outer": outer, "inner": inner, "test_size": 1 / outer})
            try:
                _shared_plan(dataset, method.protocol, fewer, method.seed)
            except TooFewError:
                continue
            is_holdout = method.protocol.endswith("holdout")
            first = f"cv.test_size={1 / outer}" if is_holdout else f"cv.outer={outer}"
            return f"{problem} This would work: {first} cv.inner={inner}"
    merge = " Merge classes with dataset.positive=[a,b]." if len(dataset.classes) > 2 else ""
    return f"{problem} Nested folds need it in 3 or more {unit} (cv.outer=3 cv.inner=2).{merge}"
