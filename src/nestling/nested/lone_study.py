"""The final study of a job on its own, with no outer folds and in this process."""

import warnings

import numpy as np
import sklearn
from threadpoolctl import threadpool_limits

from nestling.data.dataset import Dataset
from nestling.nested.blending import study_for
from nestling.nested.designs.folds import Nested
from nestling.nested.designs.splits import Split, TooFewError, blocks_by_class
from nestling.nested.plan import FINAL, plan_final, plan_study, splittable
from nestling.predictor.fitted import Fitted
from nestling.results import StudySummary
from nestling.scorers.cache import Cache, memory_budget
from nestling.settings import Method, Space


def fit_alone(method: Method, dataset: Dataset) -> tuple[Fitted, StudySummary]:
    """Few rows get fewer folds, since a caller such as `cross_val_score` cannot be asked."""
    rows, seed = splittable(dataset, method.task, method.cv), [method.seed, 2]
    rarest = int((blocks_by_class(rows.strata, rows.blocks) > 0).sum(axis=0).min())
    cv = method.cv.model_copy(update={"inner": max(2, min(method.cv.inner, rarest))})
    try:
        plan = plan_final(Nested(cv), rows, seed)
    except TooFewError:
        warnings.warn(
            "Some class has too few patients for inner folds, so nothing was tuned, and the "
            "probabilities were calibrated on the training rows. They are too confident.",
            stacklevel=3,
        )
        everything = np.arange(len(dataset.y))
        itself, final = Split(everything, everything), Split(everything, everything[:0])
        plan = plan_study(FINAL, [final], Nested(cv), rows, seed, tuning=[itself])
        method = method.model_copy(update={"space": Space(name="none"), "n_trials": 1})
    with threadpool_limits(1), sklearn.config_context(transform_output="default"):
        found = study_for(method, dataset, plan, rows.blocks, Cache(memory_budget(1))).run()
    assert found.predictor
    return found.predictor, found.summary
