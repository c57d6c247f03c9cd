"""Which jobs may stand side by side, and what each is called there."""

from collections import defaultdict
from dataclasses import dataclass, replace

from nestling.data.cells.labels import numbered
from nestling.data.wording import count, listing
from nestling.naming import job_names
from nestling.results import JobResult


@dataclass(frozen=True)
class Cohort:
    """Jobs on the same rows, target and splits, whatever their features. A list may be empty."""

    honest: list[JobResult]
    optimistic: list[JobResult]

    @property
    def any_job(self) -> JobResult:
        return (self.honest or self.optimistic)[0]


def cohorts(results: list[JobResult]) -> list[Cohort]:
    """In the order of each cohort's first job.

    The same features with other values are another version of the table, and stay apart. The latest
    version of each set of features goes with the latest of the others.
    """
    keys = [(_tested(result), result.data.features) for result in results]
    versions: dict[tuple, dict[str, None]] = defaultdict(dict)
    for key, result in sorted(zip(keys, results, strict=True), key=lambda job: _age(job[1])):
        versions[key][result.data.digest] = None
    found: dict[tuple, Cohort] = defaultdict(lambda: Cohort([], []))
    for key, result in zip(keys, results, strict=True):
        cohort = found[key[0], list(versions[key]).index(result.data.digest)]
        (cohort.optimistic if result.optimistic else cohort.honest).append(result)
    return list(found.values())


def differ_in_features(results: list[JobResult]) -> bool:
    return len({result.data.features for result in results}) > 1


def names_of(results: list[JobResult]) -> list[str]:
    """`job_names`, with the features in a few words where those differ."""
    methods = [result.method for result in results]
    if not differ_in_features(results):
        return job_names(methods)
    sets = dict.fromkeys(result.data.features for result in results)
    words = dict(
        zip(sets, numbered([_features_in_brief(each, list(sets)) for each in sets]), strict=True)
    )
    plain = [
        each.model_copy(
            update={"dataset": replace(each.dataset, features=(), drop=(), subgroups=(), scores=())}
        )
        for each in methods
    ]
    names = zip(job_names(plain), results, strict=True)
    return [f"{name}, {words[result.data.features]}" for name, result in names]


def _features_in_brief(own: tuple[str, ...], everyone: list[tuple[str, ...]]) -> str:
    alike = [each for each in everyone if len(each) == len(own)]
    telling = [name for name in own if not all(name in each for each in alike)]
    size = count(len(own), "feature")
    return f"{size} with {listing(telling, 2)}" if telling else size


def _age(result: JobResult) -> tuple[int, str]:
    return -result.started, result.data.digest


def _tested(result: JobResult) -> tuple:
    data = result.data
    sizes = data.n_rows, data.n_patients, result.method.unit
    return data.name, data.target, data.classes, sizes, result.splits_digest, result.tested_digest
