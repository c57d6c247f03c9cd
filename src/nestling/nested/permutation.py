"""The whole nested procedure on shuffled labels, for a p-value."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.blending import study_for
from nestling.nested.designs import design_of
from nestling.nested.designs.design import Splittable
from nestling.nested.plan import plan_studies
from nestling.predictions import Predictions
from nestling.results import Permutations, Trial
from nestling.scorers.cache import Cache
from nestling.settings import Method
from nestling.stats.metrics import Scored, tuned_metric
from nestling.tasks import TASKS


def null_score(
    method: Method,
    dataset: Dataset,
    blocks: np.ndarray,
    number: int,
    memory: int,
    recorded: Iterable[Trial] = (),
    report: Callable[[Trial], None] = lambda trial: None,
) -> float:
    seed = [method.seed, 3, number]
    source = shuffled_rows(dataset.truth, blocks, np.random.default_rng(seed))
    outcome = None if dataset.outcome is None else dataset.outcome[source]
    shuffled = replace(dataset, y=dataset.y[source], outcome=outcome)
    parts = []
    rows = Splittable(shuffled, TASKS[method.task].strata(shuffled), blocks)
    for plan in plan_studies(design_of(method), rows, seed)[:-1]:
        study = study_for(method, shuffled, plan, blocks, Cache(memory))
        parts.append(study.run(recorded, report, with_yardsticks=False).predictions)
    return tuned_metric(method).value(Scored.of(Predictions.join([p for p in parts if p])))


def shuffled_rows(truth: np.ndarray, blocks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The row whose outcome each row takes. Outcomes move between whole patients."""
    first = np.unique(blocks, return_index=True)[1]
    if (truth == truth[first][blocks]).all():
        return rng.permutation(first)[blocks]
    # A patient with mixed outcomes can only swap with one who has as many rows.
    size, source = np.bincount(blocks)[blocks], np.empty_like(blocks)
    lottery = rng.permutation(len(first))[blocks]
    source[np.lexsort((blocks, size))] = np.lexsort((rng.random(len(blocks)), lottery, size))
    return source


def permutation_test(observed: float, null: list[float], sign: int) -> Permutations:
    """Ties and the observed score both count, so p is never 0 (Phipson and Smyth 2010)."""
    as_good = sum(sign * (score - observed) >= -1e-12 for score in null)
    return Permutations(null=null, p_value=(as_good + 1) / (len(null) + 1))
