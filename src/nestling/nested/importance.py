"""Permutation importance on a job's outer test rows (Breiman 2001).

It is computed on request, from the stored best parameters, so that sweeps do not pay for it.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.errors import NestlingError
from nestling.nested.blending import study_for
from nestling.nested.designs import design_of
from nestling.nested.designs.splits import Split
from nestling.nested.plan import Plan, stored_plan
from nestling.pipeline.preprocessing import Preprocessing
from nestling.predictor.fitted import Fitted
from nestling.results import JobResult
from nestling.scorers.cache import Cache, memory_budget
from nestling.settings import PLAIN_CODING, Method, Select
from nestling.stats.metrics import Metric, Scored, metrics_of

MAX_FOLDS = 10
MAX_HOLDOUTS = 5
MAX_TRAINING_ROWS = 10_000
MAX_TRAINING_CELLS = 2_500_000
"""These two are for all refitted folds together. They lower the number of folds, down to one."""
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
            dataset = load(result.as_read(candidate), strict=False)
        except (NestlingError, OSError):
            reason = "the table could not be read (--data PATH says where it is now)"
            continue
        if dataset.digest == result.data.digest:
            return dataset
        reason = "the table has changed since the job ran (--data PATH names the original)"
    raise NestlingError(reason)


def permutation_importance(result: JobResult, dataset: Dataset, metric: str) -> Importance:
    method, definition = result.method, metrics_of(result.method)[metric]
    plan = stored_plan(result, dataset)
    if (dataset.digest, plan.digest) != (result.data.digest, result.splits_digest):
        raise NestlingError("the job's rows and splits could not be made again")
    rng = np.random.default_rng([method.seed, 4])
    folds = refit_folds(result, dataset, plan)
    shuffled = [_likeliest(method, dataset, each.used, split) for each, split in folds]
    affordable = min(MAX_PREDICTED_ROWS, MAX_PREDICTED_CELLS // len(dataset.features))
    a_feature = affordable // max(map(len, shuffled))
    most_rows, n_test = max(a_feature, MIN_SAMPLE), max(len(split.test) for _, split in folds)
    tests = [_sample(split.test, dataset.y, most_rows, rng) for _, split in folds]
    n_shuffles = int(np.clip(a_feature // n_test, 1, MAX_SHUFFLES))

    losses = np.zeros((len(folds), len(dataset.features)))
    for fold, ((predictor, _), rows, columns) in enumerate(
        zip(folds, tests, shuffled, strict=True)
    ):
        X, y = dataset.X[rows], dataset.y[rows]
        orders = np.array([rng.permutation(len(rows)) for _ in range(n_shuffles)])
        losses[fold, columns] = shuffle_losses(
            predictor, X, y, columns, orders, definition, dataset.weights_of(rows)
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
    y: np.ndarray,
    columns: np.ndarray,
    orders: np.ndarray,
    metric: Metric,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """For each column, the mean worsening of the metric when its rows take each of the `orders`."""
    one_fold = np.zeros(len(y), np.int64)

    def scores(tables: np.ndarray) -> np.ndarray:
        predicted, chances = predictor.predict_coded(tables.reshape(-1, X.shape[1]))
        parts = zip(np.split(chances, len(tables)), np.split(predicted, len(tables)), strict=True)
        return np.array([metric.value(Scored(y, *part, one_fold, 1, weights)) for part in parts])

    # One call to the pipeline serves many tables, since its overhead outweighs a small table.
    a_call = max(1, MAX_PREDICTED_CELLS // (len(orders) * X.size))
    after = []
    for batch in np.split(columns, range(a_call, len(columns), a_call)):
        tables = np.tile(X, (len(batch), len(orders), 1, 1))
        for table, column in zip(tables, batch, strict=True):
            table[:, :, column] = X[orders, column]
        after.append(scores(tables.reshape(-1, *X.shape)).reshape(len(batch), -1))
    return metric.sign * (scores(X[None]) - np.concatenate(after)).mean(axis=1)


def refit_folds(result: JobResult, dataset: Dataset, plan: Plan) -> list[tuple[Fitted, Split]]:
    """The predictors of the first outer folds. One repeat is enough to test every row once."""
    method = result.method
    folds: list[tuple[Fitted, Split]] = []
    one_repeat = MAX_HOLDOUTS if design_of(method).is_holdout else result.predictions.fold.max() + 1
    n_training = len(plan.studies[0].tests[0].train)
    affordable = min(MAX_TRAINING_ROWS, MAX_TRAINING_CELLS // len(dataset.features))
    wanted = min(one_repeat, MAX_FOLDS, max(1, affordable // n_training))
    for stored, study_plan in zip(result.studies, plan.studies, strict=False):
        if len(folds) == wanted:
            break
        tests = study_plan.tests[: wanted - len(folds)]
        cache = Cache(memory_budget(1))
        try:
            study = study_for(method, dataset, replace(study_plan, tests=tests), plan.blocks, cache)
            # The job has already reported any fit that did not converge.
            with warnings.catch_warnings(action="ignore"):
                fits = study.refit(stored.params)
        except NestlingError:
            raise
        except Exception as error:  # a user's classifier may be absent here, or raise anything
            raise NestlingError(
                f"the model could not be fitted again here ({type(error).__name__})"
            ) from error
        folds += zip(fits, tests, strict=True)
    return folds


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
    steps = Preprocessing(method.model_copy(update=best), narrowed, 0, Cache(memory_budget(1)))
    with warnings.catch_warnings(action="ignore"):
        (stage,) = steps.stages([(split.train, split.test)], {})
    return columns[sorted(stage.features)]
