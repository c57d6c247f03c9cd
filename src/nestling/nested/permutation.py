"""The whole nested procedure on shuffled labels, for a p-value."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.blending import study_for
from nestling.nested.designs import design_of
from nestling.nested.designs.design import Splittable
from nestling.nested.designs.splits import blocks_by_class
from nestling.nested.plan import plan_studies
from nestling.results import Permutations, Predictions, Trial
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
    shuffled = replace(dataset, y=shuffle(dataset.y, blocks, np.random.default_rng(seed)))
    parts = []
    rows = Splittable(shuffled, TASKS[method.task].strata(shuffled), blocks)
    for plan in plan_studies(design_of(method), rows, seed)[:-1]:
        study = study_for(method, shuffled, plan, blocks, Cache(memory))
        parts.append(study.run(recorded, report, with_yardsticks=False).predictions)
    return tuned_metric(method).value(Scored.of(Predictions.join([p for p in parts if p])))


def shuffle(y: np.ndarray, blocks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labels move between whole patients, since a patient's rows are not independent."""
    counts = blocks_by_class(y, blocks)
    if ((counts > 0).sum(axis=1) == 1).all():
        return rng.permutation(counts.argmax(axis=1))[blocks]
    # A patient with mixed labels can only swap with one who has as many rows.
    size, shuffled = counts.sum(axis=1)[blocks], np.empty_like(y)
    lottery = rng.permutation(len(counts))[blocks]
    shuffled[np.lexsort((blocks, size))] = y[np.lexsort((rng.random(len(y)), lottery, size))]
    return shuffled


def permutation_test(observed: float, null: list[float], sign: int) -> Permutations:
    """Ties and the observed score both count, so p is never 0 (Phipson and Smyth 2010)."""
    as_good = sum(sign * (score - observed) >= -1e-12 for score in null)
    return Permutations(null=null, p_value=(as_good + 1) / (len(null) + 1))
