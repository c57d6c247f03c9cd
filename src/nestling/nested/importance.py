"""Permutation importance on a job's outer test rows (Breiman 2001).

It is computed on request, from the stored best parameters, so that sweeps do not pay for it.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.designs.splits import Split
from nestling.nested.refitting import OuterModel
from nestling.nested.units import units_of
from nestling.pipeline.preprocessing import Preprocessing
from nestling.predictions import Predictions
from nestling.predictor.fitted import Fitted
from nestling.predictor.rule import Output
from nestling.results import JobResult
from nestling.scorers.cache import Cache, memory_budget
from nestling.settings import PLAIN_CODING, Method, Select
from nestling.stats.metrics import Metric, Scored, metrics_of
from nestling.tasks import TASKS

MAX_FEATURES = 50
MAX_SHUFFLES = 10
MAX_PREDICTED_ROWS = 10_000
MAX_PREDICTED_CELLS = 5_000_000
"""These two are for one fold. They lower the shuffles down to one, then the rows scored."""
MIN_SAMPLE = 500


@dataclass(frozen=True, eq=False)
class Importance:
    features: tuple[str, ...]
    losses: np.ndarray
    """Folds by features: how much worse the metric got. 0 where a feature was not shuffled."""
    n_shuffles: int
    is_screened: bool
    """Some fold used more than MAX_FEATURES features, so only its likeliest were shuffled."""
    n_sampled: int | None
    """If a fold had too many test rows, the size of the sample that was scored."""

    @property
    def leading(self) -> np.ndarray:
        """The columns that mattered, the most first."""
        means = self.losses.mean(axis=0)
        return np.argsort(-means, kind="stable")[: (means > 0).sum()]


def permutation_importance(
    result: JobResult, dataset: Dataset, metric: str, folds: list[OuterModel]
) -> Importance:
    method, definition = result.method, metrics_of(result.method)[metric]
    task, rng = TASKS[method.task], np.random.default_rng([method.seed, 4])
    shuffled = [_likeliest(method, dataset, each.used, split) for each, split in folds]
    affordable = min(MAX_PREDICTED_ROWS, MAX_PREDICTED_CELLS // len(dataset.features))
    a_feature = affordable // max(map(len, shuffled))
    most_rows, n_test = max(a_feature, MIN_SAMPLE), max(len(split.test) for _, split in folds)
    tests = [_sample(split.test, task.strata(dataset), most_rows, rng) for _, split in folds]
    n_shuffles = int(np.clip(a_feature // n_test, 1, MAX_SHUFFLES))

    losses = np.zeros((len(folds), len(dataset.features)))
    for fold, ((predictor, _), rows, columns) in enumerate(
        zip(folds, tests, shuffled, strict=True)
    ):
        units = units_of(rows, method, dataset)
        beside_truth = partial(task.predictions, dataset, units.rows)
        orders = np.array([rng.permutation(len(rows)) for _ in range(n_shuffles)])
        losses[fold, columns] = shuffle_losses(
            predictor, dataset.X[rows], beside_truth, columns, orders, definition, units.patients
        )
    return Importance(
        dataset.features,
        losses,
        n_shuffles,
        is_screened=any(len(predictor.used) > MAX_FEATURES for predictor, _ in folds),
        n_sampled=most_rows if n_test > most_rows else None,
    )


def shuffle_losses(
    predictor: Fitted,
    X: np.ndarray,
    beside_truth: Callable[[Output], Predictions],
    columns: np.ndarray,
    orders: np.ndarray,
    metric: Metric,
    patients: np.ndarray | None = None,
) -> np.ndarray:
    """For each column, the mean worsening of the metric when its rows take each of the `orders`.

    With the `patients` of the rows, the outputs are for those patients.
    """
    n_units = len(X) if patients is None else patients.max() + 1

    def scores(tables: np.ndarray) -> np.ndarray:
        apart = (
            None
            if patients is None
            else np.add.outer(n_units * np.arange(len(tables)), patients).ravel()
        )
        output = predictor.predict_coded(tables.reshape(-1, X.shape[1]), apart)
        parts = zip(np.split(output[0], len(tables)), np.split(output[1], len(tables)), strict=True)
        return np.array([metric.value(Scored.of(beside_truth(part))) for part in parts])

    # One call to the pipeline serves many tables, since its overhead outweighs a small table.
    a_call = max(1, MAX_PREDICTED_CELLS // (len(orders) * X.size))
    after = []
    for batch in np.split(columns, range(a_call, len(columns), a_call)):
        tables = np.tile(X, (len(batch), len(orders), 1, 1))
        for table, column in zip(tables, batch, strict=True):
            table[:, :, column] = X[orders, column]
        after.append(scores(tables.reshape(-1, *X.shape)).reshape(len(batch), -1))
    return metric.sign * (scores(X[None]) - np.concatenate(after)).mean(axis=1)


def _sample(rows: np.ndarray, y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` of them. Classes keep their shares, and none is lost."""
    if len(rows) <= size:
        return rows
    classes = [rng.permutation(rows[y[rows] == label]) for label in np.unique(y[rows])]
    return np.concatenate([each[: max(1, len(each) * size // len(rows))] for each in classes])


def _likeliest(method: Method, dataset: Dataset, used: tuple[str, ...], split: Split) -> np.ndarray:
    """The columns to shuffle. Screening sees only training rows, or noise would look important."""
    columns = np.flatnonzero(np.isin(dataset.features, used))
    if len(columns) <= MAX_FEATURES:
        return columns
    best = {"select": Select(method="kbest", k=MAX_FEATURES), "steps": PLAIN_CODING}
    narrowed = replace(dataset, X=dataset.X[:, columns], features=used)
    cache, relevance = Cache(memory_budget(1)), TASKS[method.task].relevance
    steps = Preprocessing(method.model_copy(update=best), narrowed, 0, cache, relevance)
    with warnings.catch_warnings(action="ignore"):
        (stage,) = steps.stages([(split.train, split.test)], {})
    return columns[sorted(stage.features)]
