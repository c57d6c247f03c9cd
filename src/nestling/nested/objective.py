"""Score a point on a study's inner folds, calibration and decision rule included."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache as once
from statistics import fmean
from typing import NamedTuple

import numpy as np

from nestling.components.building import build
from nestling.data.dataset import Dataset
from nestling.nested.designs import design_of
from nestling.nested.designs.splits import Split
from nestling.nested.race import checkpoints
from nestling.nested.search_space import fixed_parameters
from nestling.nested.units import units_of
from nestling.pipeline.learner import Learner
from nestling.pipeline.preprocessing import Preprocessing
from nestling.pipeline.stage import Stage
from nestling.pipeline.steps.select import feature_costs
from nestling.predictor.fitted import by_patient
from nestling.predictor.rule import Rule
from nestling.results import Trial
from nestling.scorers.cache import Cache
from nestling.scorers.fold import FitError, Scores
from nestling.settings import MASK, Method, Params, of_step
from nestling.stats.metrics import Scored, measure
from nestling.tasks import TASKS
from nestling.tasks.task import Tested


class Calibrated(NamedTuple):
    """A rule learned from out-of-fold scores, and how it does on those same rows."""

    rule: Rule
    metrics: dict[str, float]
    matrix: np.ndarray


def tested_in(splits: list[Split], method: Method, dataset: Dataset) -> Tested:
    tests = [units_of(split.test, method, dataset).rows for split in splits]
    rows, fold = np.concatenate(tests), np.repeat(np.arange(len(tests)), list(map(len, tests)))
    blank = 0 * rows, np.zeros((len(rows), 2))
    cohort = 0 if design_of(method).is_random else fold
    found = TASKS[method.task].predictions(dataset, rows, blank, cohort=cohort)
    n_repeats = splits[-1].repeat - splits[0].repeat + 1
    return Tested(found.label, fold, n_repeats, found.counted, found.details)


def _by_unit(scores: Scores, patients: np.ndarray | None) -> Scores:
    return scores if patients is None else Scores(by_patient(scores.test, patients), scores.train)


class Objective:
    def __init__(
        self, method: Method, dataset: Dataset, splits: list[Split], seed: int, cache: Cache
    ) -> None:
        self._method, self._task, self._cache = method, TASKS[method.task], cache
        task, model = self._task, build(method.model)
        fitted_on = task.for_fitting(method, dataset)
        self.preprocessing = Preprocessing(method, fitted_on, seed, cache, task.relevance)
        self.learner = Learner(model, seed, dataset.classes, task.has_relative_scores)
        self._metrics = self._task.metrics(method)
        self._tuned = self._metrics[method.metric]
        self._fixed = fixed_parameters(method)
        self._rows = [(split.train, split.test) for split in splits]
        self._tested = tested_in(splits, method, dataset)
        self._tested_in_first = once(lambda n_folds: tested_in(splits[:n_folds], method, dataset))
        self._patients = [units_of(split.test, method, dataset).patients for split in splits]
        self._costs = feature_costs(method, dataset)
        self._best: tuple[float, Params, list[Scores]] | None = None
        steps = enumerate(self.preprocessing.steps, 1)
        self._rows_fixed_after = max((n for n, step in steps if step.changes_rows), default=0)

    def usable(self, params: Params) -> Params:
        """Cut counts down to what the smallest fold allows, so the logged value is the one used."""
        params = dict(params)
        for index, step in enumerate(self.preprocessing.steps):
            for key in (f"{step.name}.{name}" for name in step.counts):
                if isinstance(value := params.get(key, self._fixed.get(key)), int):
                    most = min(map(step.most, self._stages(params, index)))
                    if value > most:
                        params[key] = most
        counts = self._class_counts(params)
        n_rows = min(map(sum, counts)) if counts else min(len(train) for train, _ in self._rows)
        for name, most in self.learner.limits(n_rows).items():
            value = params.get(key := f"model.{name}", self._fixed.get(key))
            if isinstance(value, int) and value > most:
                params[key] = most
        return params

    def score(self, trial: Trial, is_behind: Callable[[float], bool] | None = None) -> Trial:
        """In a race, `is_behind` hears the value at each checkpoint, and can stop the trial."""
        own, is_fast = of_step(trial.params, "model"), self._method.engine == "fast"
        n_folds, scores, laps, costs = len(self._rows), [], [], []
        judged = checkpoints(n_folds) if is_behind else ()
        for stage, patients in zip(self._stages(trial.params), self._patients, strict=True):
            scores.append(
                _by_unit(self.learner.score(own, stage.fold, self._cache, is_fast), patients)
            )
            if self._method.select.costs:
                costs.append(self._costs[list(stage.features | stage.consulted)].sum())
            if is_behind and len(scores) in judged:
                tested = self._tested_in_first(len(scores))
                scored = self._task.calibrate(scores, tested, self._method)[1]
                laps.append(self._value(self._tuned.value(scored), trial.params, costs))
                if is_behind(laps[-1]):
                    stopped = f"after {len(scores)} of {n_folds} folds"
                    return replace(self._measured(trial, scored), laps=laps, stopped=stopped)
        trial = self._measured(trial, self._task.calibrate(scores, self._tested, self._method)[1])
        value = self._value(trial.metrics[self._tuned.name], trial.params, costs)
        if self._best is None or self._tuned.sign * (value - self._best[0]) > 0:
            self._best = value, trial.params, scores
        return replace(trial, value=value, laps=laps)

    def out_of_fold(self, params: Params) -> tuple[Rule, Scored]:
        """A point's rule and predictions, as its trial had them."""
        if self._best is None or repr(self._best[1]) != repr(params):  # It came from a record.
            self._best = None
            self.score(Trial(0, params, 0.0))
        assert self._best
        return self._task.calibrate(self._best[2], self._tested, self._method)

    def _measured(self, trial: Trial, scored: Scored) -> Trial:
        metrics, matrix = measure(scored, self._metrics.values())
        counts = self._class_counts(trial.params)
        return replace(trial, metrics=metrics, matrix=matrix.tolist(), class_counts=counts)

    def _value(self, metric: float, params: Params, costs: list[float]) -> float:
        """The tuned metric, less any penalty on the features' number, or on each fold's `costs`."""
        if not math.isfinite(metric):
            raise FitError(f"The metric {self._tuned.name} gave {metric}.")
        kept = params[MASK].count("1") if MASK in params else params.get("select.k", 0)
        share = (fmean(costs) if costs else kept) / self._costs.sum()
        return metric - self._tuned.sign * self._method.select.penalty * float(share)

    def calibrate_refit(self, params: Params) -> Calibrated:
        """The rule for the model that ships, learned from that very model on the inner folds.

        A fast scorer is close enough to rank trials, but a threshold must suit the real scores.
        """
        own = of_step(params, "model")
        with warnings.catch_warnings(action="ignore"):
            folds = (stage.fold for stage in self._stages(params))
            scores = [self.learner.score_as_shipped(own, fold) for fold in folds]
        scores = list(map(_by_unit, scores, self._patients, strict=True))
        rule, scored = self._task.calibrate(scores, self._tested, self._method)
        return Calibrated(rule, *measure(scored, self._metrics.values()))

    def _stages(self, params: Params, n_steps: int | None = None) -> Iterator[Stage]:
        return self.preprocessing.stages(self._rows, params, n_steps)

    def _class_counts(self, params: Params) -> list[list[int]] | None:
        """What each inner model is fitted on, if a step changes the rows."""
        if not self._rows_fixed_after:
            return None
        stages = self._stages(params, self._rows_fixed_after)
        return [np.bincount(stage.fold.y_fit).tolist() for stage in stages]
