"""Keep the features that the search asks for: by a mask, or the k best."""

from typing import Any

import numpy as np

from nestling.data.cells.spelling import name_key
from nestling.data.dataset import Dataset
from nestling.errors import unknown
from nestling.pipeline.stage import DERIVED, Stage
from nestling.pipeline.steps.step import Fitting, Relevance, Step, anova
from nestling.settings import Method, Range

MAX_WRAPPER_FEATURES = 2000


class SelectFeatures(Step):
    name = "select"
    ability = None
    counts = ("k",)
    drops_features = True

    def is_on(self, method: Method) -> bool:
        return method.select.method != "none"

    def key(self, method: Method) -> str:
        return method.select.model_dump_json()

    def parameters(self, method: Method) -> dict[str, Any]:
        return {"k": method.select.k} if method.select.method == "kbest" else {}

    def implied_ranges(self, method: Method, n_features: int) -> dict[str, Range]:
        is_open = method.select.method == "kbest" and method.select.k is None
        return {"k": Range(low=1, high=n_features)} if is_open else {}

    def most(self, stage: Stage) -> int:
        return len(stage.features)

    def fit(self, stage: Stage, fitting: Fitting) -> Stage:
        if DERIVED in stage.owners:
            raise ValueError("select needs impute to keep one column for each feature")
        if mask := fitting.params.get("mask"):
            is_kept = np.frombuffer(mask.encode(), np.uint8) == ord("1")
        else:
            y = fitting.dataset.truth[fitting.train]
            ranks = fitting.cache.get(
                (stage.fold, "ranks"), lambda: rank_features(stage, y, fitting.relevance)
            )
            is_kept = ranks < fitting.params.get("k", fitting.method.select.k)
        return stage.keeping(self.name, np.flatnonzero(is_kept[stage.owners]))

    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        names = list(map(name_key, dataset.features))
        for name in (name for name in method.select.costs if name_key(name) not in names):
            return str(unknown("feature in select.costs", name, dataset.features))
        if not feature_costs(method, dataset).any():
            return "Every one of select.costs is 0."
        if method.select.method != "wrapper" or len(dataset.features) <= MAX_WRAPPER_FEATURES:
            return None
        return (
            f"select=wrapper takes up to {MAX_WRAPPER_FEATURES:,} features, and {dataset.name} "
            f"has {len(dataset.features):,}. Use select=kbest."
        )


def feature_costs(method: Method, dataset: Dataset) -> np.ndarray:
    given = {name_key(name): cost for name, cost in method.select.costs.items()}
    if not given:
        return np.ones(len(dataset.features))
    return np.array([given.get(name_key(name), 1.0) for name in dataset.features])


def rank_features(stage: Stage, y: np.ndarray, relevance: Relevance = anova) -> np.ndarray:
    """Each feature's rank by F statistic on the real rows. A category counts as its best level."""
    best = np.full(stage.owners.max() + 1, -1.0)  # Those that a filter dropped come last.
    np.fmax.at(best, stage.owners, np.fmax(relevance(stage.fold.X_real, y), 0))
    return np.argsort(np.argsort(-best, kind="stable"))
