"""Rank jobs that share their rows and splits, test their differences, and correct the winner."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from nestling.errors import NestlingError, unknown
from nestling.predictions import Predictions
from nestling.results import Estimate, JobResult
from nestling.stats import bootstrap
from nestling.stats.cohorts import cohorts, names_of
from nestling.stats.intervals import patients_by_class
from nestling.stats.metrics import (
    BY_TASK,
    Metric,
    Scored,
    metrics_of,
    refuse_descriptive,
    tuned_metric,
    usual_metric,
)

LEVEL = 0.05
RESAMPLES = 4000


@dataclass(frozen=True)
class Entry:
    """A job or a yardstick, beside the leader."""

    name: str
    result: JobResult | None
    """None for a yardstick."""
    estimates: dict[str, Estimate]
    estimate: Estimate
    """Its estimate of the comparison's metric."""
    difference: Estimate | None
    """This entry minus the leader, with an interval for that one pair. None for the leader."""
    p_value: float | None
    """Holm-adjusted as if any job could have led. None for the leader."""

    @property
    def tied(self) -> bool:
        """Whether the data cannot tell it from the leader. True of the leader itself."""
        return self.p_value is None or self.p_value >= LEVEL


@dataclass(frozen=True)
class Comparison:
    metric: str
    entries: list[Entry]
    """The jobs, best first."""
    yardsticks: dict[str, Entry]
    """The leader's, and any job's scores. They never lead, but may beat the leader."""
    corrected: Estimate
    """The leader's estimate, less what it gained by being picked. With one job, its own."""

    @property
    def leader(self) -> Entry:
        return self.entries[0]

    @property
    def definition(self) -> Metric:
        assert self.leader.result
        return metrics_of(self.leader.result.method)[self.metric]


class _Contender(NamedTuple):
    predictions: Predictions
    replicates: list[float] | None
    """The bootstrap values of a user's own metric."""


def contests(results: list[JobResult], metric: str | None = None) -> list[list[JobResult]]:
    """Of jobs that come newest first, the sets of honest ones that a model may be picked from.

    Jobs with other features make another set, since a column may have been dropped as a leak. A set
    is left out if its leader ran again with another seed: the better draw would be luck.
    """
    sets = defaultdict(list)
    for number, cohort in enumerate(cohorts([each for each in results if not each.optimistic])):
        for job in cohort.honest:
            sets[number, job.data.digest].append(job)
    found = []
    newer: set[tuple[str, ...]] = set()
    for jobs in sorted(sets.values(), key=lambda jobs: -jobs[0].started):
        _, leader = ranked(jobs, choose_metric(jobs, metric))[0]
        if _but_for_seed(leader) not in newer:
            found.append(jobs)
        newer.update(map(_but_for_seed, jobs))
    return found


def _but_for_seed(job: JobResult) -> tuple[str, ...]:
    method = job.method.model_dump_json(exclude={"seed", "dataset", "permutations"})
    return job.data.name, job.data.target, job.data.digest, method


def choose_metric(results: list[JobResult], metric: str | None) -> str:
    """The one asked for, else the one that every job was tuned for, else the task's usual one."""
    tuned, shared = {result.method.metric for result in results}, shared_metrics(results)
    if metric is None:
        is_shared = len(tuned) == 1 and tuned <= shared.keys()
        return tuned.pop() if is_shared else usual_metric(results[0].method.task).name
    refuse_descriptive(metric)
    if metric in tuned - shared.keys():
        raise NestlingError(
            f"Not all of these jobs measured {metric} with the same function. Choose another "
            "metric, or narrow the jobs."
        )
    if metric not in shared:
        raise unknown("metric", metric, shared)
    return metric


def shared_metrics(results: list[JobResult]) -> dict[str, Metric]:
    """A user's own metric is among them only if every job has that very function."""
    own = {result.method.model_dump_json(include={"metric", "own_metric"}) for result in results}
    method = results[0].method
    return metrics_of(method) if len(own) == 1 else BY_TASK[method.task]


def ranked(results: list[JobResult], metric: str) -> list[tuple[str, JobResult]]:
    """Jobs with their names, best first. Every table and `register` take this order.

    Jobs that differ only in their threshold tie on AUC, and the newest is the one meant.
    """
    named = zip(names_of(results), results, strict=True)
    sign = metrics_of(results[0].method)[metric].sign
    return sorted(
        named, key=lambda job: (-sign * job[1].estimates[metric].value, -job[1].started, job[0])
    )


def compare(results: list[JobResult], metric: str | None = None) -> Comparison:
    """Compare the honest jobs of one cohort. The order of `results` makes no difference."""
    _require_one_honest_cohort(results)
    metric = choose_metric(results, metric)
    definition = metrics_of(results[0].method)[metric]
    jobs = ranked(results, metric)
    leader = jobs[0][1]
    owners = {key: job for _, job in reversed(jobs) for key in job.yardstick_names}
    owners = {key: owners[key] for _, job in jobs for key in job.yardstick_names}
    rows: list[tuple[str, JobResult | None, dict[str, Estimate]]] = [
        *((name, result, result.estimates) for name, result in jobs),
        *((job.yardstick_names[k], None, job.yardstick_estimates[k]) for k, job in owners.items()),
    ]
    values = np.array([estimates[metric].value for _, _, estimates in rows])
    contenders = [
        *(_own(job) for _, job in jobs),
        *map(_yardstick, owners.values(), owners, strict=True),
    ]
    patients, folds = _covariances(leader, contenders, definition)
    rarest = patients_by_class(leader.predictions).min()
    tests = [(None, None), *_paired_tests(values, [patients, folds], len(jobs), rarest, definition)]
    entries = [Entry(*row, row[2][metric], *test) for row, test in zip(rows, tests, strict=True)]
    contest = slice(len(jobs))
    corrected = _corrected(entries[0], values[contest], patients[contest, contest], definition)
    yardsticks = dict(zip(owners, entries[len(jobs) :], strict=True))
    return Comparison(metric, entries[contest], yardsticks, corrected)


def difference_from(job: JobResult, other: Predictions, metric: Metric) -> Estimate:
    """Other predictions for the job's test rows minus its own, with a paired interval."""
    values = [metric.value(Scored.of(each)) for each in (job.predictions, other)]
    return _second_minus_first(job, [_own(job), _Contender(other, None)], values, metric)


def lead_over(job: JobResult, yardstick: str) -> Estimate:
    """The job minus one of its yardsticks in the tuned metric, with a paired interval."""
    metric = tuned_metric(job.method)
    values = [job.yardstick_estimates[yardstick][metric.name].value, job.estimate.value]
    return _second_minus_first(job, [_yardstick(job, yardstick), _own(job)], values, metric)


def selection_gain(values: np.ndarray, covariance: np.ndarray, factor: float) -> float:
    """What the first and largest of `values` gained by being picked.

    This is the bootstrap correction of Tsamardinos et al. (2018), in its normal limit. A resample
    of patients moves every job by some luck, and the best is picked. The patients left out move
    the other way, so they score the pick fairly, if they are independent. In cross-validation they
    are not: `covariance` is `factor` times the resamples', and as much more luck must be taken off.
    """
    rng = np.random.default_rng(0)
    half = rng.multivariate_normal(
        np.zeros(len(values)), covariance / factor, RESAMPLES // 2, method="eigh"
    )
    luck = np.concatenate([half, -half])
    picked = (values + luck).argmax(axis=1)
    fair = (values - factor * luck)[np.arange(len(luck)), picked].mean()
    # Picking by the data is expected to do no worse than picking blindly.
    return float(values[0] - min(max(fair, values.mean()), values[0]))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's (1979) step-down adjustment."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _corrected(
    leader: Entry, values: np.ndarray, covariance: np.ndarray, metric: Metric
) -> Estimate:
    assert leader.result
    factor, limits = leader.result.variance_factor, metric.bounds(len(leader.result.data.classes))
    if not metric.ends:
        gain = metric.sign * selection_gain(metric.sign * values, covariance, factor)
        return Estimate(*np.clip(np.subtract(leader.estimate, gain), *limits).tolist())
    # Errors vary by factors. On their own scale, a job with one vast error could seem to win.
    perfect = limits[0] if metric.lower_is_better else limits[1]
    errors = np.maximum(np.abs(values - perfect), 1e-100)
    gain = selection_gain(-np.log(errors), covariance / np.outer(errors, errors), factor)
    return Estimate(*(perfect + np.subtract(leader.estimate, perfect) * np.exp(gain)).tolist())


def _require_one_honest_cohort(results: list[JobResult]) -> None:
    if not results:
        raise NestlingError("There is no job to compare.")
    if leak := next((result.optimistic for result in results if result.optimistic), None):
        raise NestlingError(f"An optimistic job ({leak}) cannot be ranked. Leave it out.")
    if len(cohorts(results)) > 1:
        raise NestlingError(
            "These jobs differ in their data or splits, so they cannot be paired. "
            "Run them with the same dataset, seed, protocol and cv settings."
        )


def _own(job: JobResult) -> _Contender:
    return _Contender(job.predictions, job.replicates.get("job"))


def _yardstick(job: JobResult, key: str) -> _Contender:
    return _Contender(job.yardsticks[key], job.replicates.get(key))


def _second_minus_first(
    job: JobResult, pair: list[_Contender], values: list[float], metric: Metric
) -> Estimate:
    covariances, rarest = _covariances(job, pair, metric), patients_by_class(job.predictions).min()
    return _paired_tests(np.array(values), list(covariances), 2, rarest, metric)[0][0]


def _covariances(
    leader: JobResult, contenders: list[_Contender], metric: Metric
) -> tuple[np.ndarray, np.ndarray]:
    """One is from the patients, and the other from the thresholds that each fold learned."""
    if metric.influence is None:
        patients = bootstrap.covariance([each.replicates or [] for each in contenders])
        return leader.variance_factor * patients, np.zeros_like(patients)
    split, n_rows, by_patient, by_fold = leader.predictions.split, leader.n_units, [], []
    # Fewer features can make more rows copies of each other. The coarsest blocks serve all.
    group = min((each.predictions.group for each in contenders), key=np.max)
    for each in contenders:
        moves = metric.influence(Scored.of(each.predictions))
        by_patient.append(np.bincount(group, moves))
        by_fold.append(np.bincount(split, moves))
    patients, folds = np.array(by_patient), np.array(by_fold)
    n_folds, scale = folds.shape[1], 0.0
    if n_folds > 1 and metric.uses_threshold:
        # Nadeau and Bengio's (2003) correction of the spread between folds.
        n_test = len(split) / n_folds
        scale = n_folds**2 / (n_folds - 1) * (1 / n_folds + n_test / (n_rows - n_test))
    return leader.variance_factor * patients @ patients.T, scale * folds @ folds.T


def _paired_tests(
    values: np.ndarray, covariances: list[np.ndarray], n_jobs: int, rarest: float, metric: Metric
) -> list[tuple[Estimate, float]]:
    """Each later entry against the first, by a t test on the larger of the variances."""
    first, second = np.triu_indices(n_jobs, 1, len(values))
    variances = [c[first, first] + c[second, second] - 2 * c[first, second] for c in covariances]
    # Jobs that agree on every patient may still differ on a new one.
    least = 0.1 / rarest * ((values[0] or 1e-12) if metric.has_unit else 1)
    error = np.sqrt(np.max(variances, axis=0, initial=0) + least**2)
    difference, freedom = values[second] - values[first], max(rarest - 1, 1)
    adjusted = 2 * special.stdtr(freedom, -np.abs(difference) / error)
    # Whether any job beats a yardstick is one question, and whether jobs differ is another.
    question = np.where(second < n_jobs, 0, second)
    for each in np.unique(question):
        adjusted[question == each] = holm(adjusted[question == each])
    half = special.stdtrit(freedom, 1 - LEVEL / 2) * error
    table = np.column_stack([difference, difference - half, difference + half, adjusted])
    return [(Estimate(*row[:3]), row[3]) for row in table[first == 0].tolist()]
