"""A job's steps, run on one split at a time and cached between trials."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from nestling.components.building import build
from nestling.data.dataset import Dataset
from nestling.pipeline.stage import Stage
from nestling.pipeline.steps import steps_of
from nestling.pipeline.steps.step import Fitting, Relevance, anova
from nestling.pipeline.templates import settled
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold
from nestling.settings import Method, Params, of_step

Rows = tuple[np.ndarray, np.ndarray]
"""A split's training and test rows. The cache knows them by identity, so they must outlive it."""


class Preprocessing:
    def __init__(
        self,
        method: Method,
        dataset: Dataset,
        seed: int,
        cache: Cache,
        relevance: Relevance = anova,
    ) -> None:
        self._relevance = relevance
        self._method, self._dataset, self._seed, self._cache = method, dataset, seed, cache
        self.steps = steps_of(method)
        self._templates = [
            settled(build(method.step(step.name)), seed, dataset.classes) if step.ability else None
            for step in self.steps
        ]
        self._fixed = [
            f"{step.name} {seed} {method.log_target} {step.key(method)}" for step in self.steps
        ]

    def stages(
        self, splits: list[Rows], params: Params, n_steps: int | None = None
    ) -> Iterator[Stage]:
        """Each split after its first `n_steps`, or after all of them."""
        own = [of_step(params, step.name) for step in self.steps[:n_steps]]
        # By text, because 1 and 1.0 mean different things to scikit-learn.
        keys = [f"{fixed} {values!r}" for fixed, values in zip(self._fixed, own, strict=False)]
        upstream = ["\n".join(keys[: index + 1]) for index in range(len(keys))]
        for rows in splits:
            yield self._cached(rows, own, upstream, len(own) - 1)

    def _cached(self, rows: Rows, own: list[dict], upstream: list[str], index: int) -> Stage:
        key = (id(rows[0]), id(rows[1]), upstream[index])
        return self._cache.get(key, partial(self._fit, rows, own, upstream, index))

    def _fit(self, rows: Rows, own: list[dict], upstream: list[str], index: int) -> Stage:
        if index == 0:
            before = self._raw(*rows)
        else:
            # A stage is worth keeping only if trials go on from it in different ways.
            before = (self._cached if own[index] else self._fit)(rows, own, upstream, index - 1)
        fitting = Fitting(
            self._method,
            self._dataset,
            rows[0],
            self._seed,
            own[index],
            self._templates[index],
            self._cache,
            self._relevance,
        )
        return self.steps[index].fit(before, fitting)

    def _raw(self, train: np.ndarray, test: np.ndarray) -> Stage:
        dataset, X = self._dataset, self._dataset.X[train]
        fold = Fold(X, dataset.truth[train], X, dataset.X[test], dataset.weights_of(train))
        return Stage(fold, np.arange(X.shape[1]), X.shape[1])
