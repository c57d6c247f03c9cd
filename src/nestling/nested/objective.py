"""Score a point on a study's inner folds, calibration and decision rule included."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nestling.components.building import build
from nestling.data.dataset import Dataset
from nestling.nested.designs.splits import Split
from nestling.nested.search_space import fixed_parameters
from nestling.pipeline.learner import Learner
from nestling.pipeline.preprocessing import Preprocessing
from nestling.pipeline.stage import Stage
from nestling.predictor.rule import Rule
from nestling.results import Trial
from nestling.scorers import reference
from nestling.scorers.cache import Cache
from nestling.scorers.fold import FitError, Scores
from nestling.settings import MASK, Method, Params, of_step
from nestling.stats.metrics import measure
from nestling.tasks import TASKS
from nestling.tasks.task import Tested


class Calibrated(NamedTuple):
    """A rule learned from out-of-fold scores, and how it does on those same rows."""

    rule: Rule
    metrics: dict[str, float]
    matrix: np.ndarray


class Objective:
    def __init__(
        self, method: Method, dataset: Dataset, splits: list[Split], seed: int, cache: Cache
    ) -> None:
        self._method, self._task, self._cache = method, TASKS[method.task], cache
        self.preprocessing = Preprocessing(method, dataset, seed, cache)
        self.learner = Learner(build(method.model), seed, dataset.classes)
        self._metrics = self._task.metrics(method)
        self._n_features, self._fixed = len(dataset.features), fixed_parameters(method)
        self._rows = [(split.train, split.test) for split in splits]
        rows = np.concatenate([split.test for split in splits])
        fold = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        repeats = len({split.repeat for split in splits})
        self._tested = Tested(dataset.y[rows], fold, repeats, dataset.weights_of(rows))
        steps = enumerate(self.preprocessing.steps, 1)
        self._rows_fixed_after = max((n for n, step in steps if step.changes_rows), default=0)

    def usable(self, params: Params) -> Params:
        """Cut counts down to what the smallest fold allows, so the logged value is the one used."""
        params = dict(params)
        for index, step in enumerate(self.preprocessing.steps):
            for key in (f"{step.name}.{name}" for name in step.counts):
                if isinstance(value := params.get(key, self._fixed.get(key)), int):
                    most = min(map(step.most, self._stages(params, index)))
                    params |= {key: most} if value > most else {}
        counts = self._class_counts(params)
        n_rows = min(map(sum, counts)) if counts else min(len(train) for train, _ in self._rows)
        for name, most in self.learner.limits(n_rows).items():
            value = params.get(key := f"model.{name}", self._fixed.get(key))
            params |= {key: most} if isinstance(value, int) and value > most else {}
        return params

    def score(self, trial: Trial) -> Trial:
        method, params = self._method, trial.params
        own, is_fast = of_step(params, "model"), method.engine == "fast"
        scores = [
            self.learner.score(own, stage.fold, self._cache, is_fast)
            for stage in self._stages(params)
        ]
        _, metrics, matrix = self._calibrate(scores)
        if not math.isfinite(metrics[method.metric]):
            raise FitError(f"The metric {method.metric} gave {metrics[method.metric]}.")
        kept = params[MASK].count("1") if MASK in params else params.get("select.k", 0)
        penalty = method.select.penalty * kept / self._n_features
        return replace(
            trial,
            value=metrics[method.metric] - self._metrics[method.metric].sign * penalty,
            metrics=metrics,
            matrix=matrix.tolist(),
            class_counts=self._class_counts(params),
        )

    def calibrate_refit(self, params: Params) -> Calibrated:
        """The rule for the model that ships, learned from that very model on the inner folds.

        A fast scorer is close enough to rank trials, but a threshold must suit the real scores.
        """
        own = of_step(params, "model")
        with warnings.catch_warnings(action="ignore"):
            folds = (stage.fold for stage in self._stages(params))
            scores = [reference.scores_of(self.learner.fit(own, fold), fold) for fold in folds]
        return self._calibrate(scores)

    def _stages(self, params: Params, n_steps: int | None = None) -> Iterator[Stage]:
        return self.preprocessing.stages(self._rows, params, n_steps)

    def _class_counts(self, params: Params) -> list[list[int]] | None:
        """What each inner model is fitted on, if a step changes the rows."""
        if not self._rows_fixed_after:
            return None
        stages = self._stages(params, self._rows_fixed_after)
        return [np.bincount(stage.fold.y_fit).tolist() for stage in stages]

    def _calibrate(self, folds: list[Scores]) -> Calibrated:
        rule, scored = self._task.calibrate(folds, self._tested, self._method)
        return Calibrated(rule, *measure(scored, self._metrics.values()))
