"""The unit of work: tune on a study's rows, refit the best point, and predict the test rows."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from nestling.data.dataset import Dataset
from nestling.nested.designs import design_of
from nestling.nested.designs.splits import Split, holds_all
from nestling.nested.final_model import guarded, linear_weights
from nestling.nested.objective import Calibrated, Objective
from nestling.nested.plan import FINAL, StudyPlan
from nestling.nested.search import best_trial, search
from nestling.nested.search_space import SearchSpace
from nestling.nested.units import Units, units_of
from nestling.predictions import Predictions
from nestling.predictor.fitted import Blend, Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Rule
from nestling.results import SCORE, YARDSTICKS, StudySummary, Trial
from nestling.scorers.cache import Cache
from nestling.scorers.fold import FitError
from nestling.settings import FLAGGED_MEDIAN, Method, Params, of_step
from nestling.stats.metrics import measure_predictions, tuned_metric
from nestling.tasks import TASKS


@dataclass(frozen=True, eq=False)
class StudyResult:
    summary: StudySummary
    trials: list[Trial]
    predictions: Predictions | None = None
    yardsticks: dict[str, Predictions] | None = None
    members: dict[str, Predictions] | None = None
    predictor: Predictor | None = None
    """Only the final study's is kept."""
    weights: dict[str, list[float]] | None = None


class Refit(NamedTuple):
    fitted: Fitted
    features: tuple[str, ...]
    """Those that survive selection."""
    class_counts: list[int]
    weights: dict[str, list[float]] | None
    """A linear model's weights per standard deviation. Only the final fit has them."""


class Study(ABC):
    """A deterministic function of rows, settings and a seed."""

    def __init__(
        self, method: Method, dataset: Dataset, plan: StudyPlan, blocks: np.ndarray, cache: Cache
    ) -> None:
        self._method, self._dataset, self._plan = method, dataset, plan
        self._task, self._blocks, self._cache = TASKS[method.task], blocks, cache

    @abstractmethod
    def tune(
        self, recorded: Iterable[Trial], report: Callable[[Trial], None]
    ) -> tuple[list[Trial], Params]:
        """Every trial, and the best point."""

    @abstractmethod
    def calibrate(self, params: Params) -> Calibrated:
        """Learn a point's rule on the inner folds. It comes before `fit`."""

    @abstractmethod
    def fit(self, params: Params, rule: Rule, split: Split) -> Refit:
        """The model that ships, fitted on a split's training rows."""

    def run(
        self,
        recorded: Iterable[Trial] = (),
        report: Callable[[Trial], None] = lambda trial: None,
        with_yardsticks: bool = True,
    ) -> StudyResult:
        method, dataset, plan = self._method, self._dataset, self._plan
        trials, params = self.tune(recorded, report)
        inner = self.calibrate(params)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            fits = [self.fit(params, inner.rule, split) for split in plan.tests]
        fitted, features, class_counts, weights = fits[0]
        blend = fitted.pipeline if isinstance(fitted.pipeline, Blend) else Blend({}, {})
        summary = StudySummary(
            name=plan.name,
            n_trials=len(trials),
            n_failed=sum(trial.error is not None for trial in trials),
            n_stopped=sum(trial.stopped is not None for trial in trials),
            params=params,
            inner=inner.metrics,
            outer={},
            matrix=inner.matrix.tolist(),
            features=features,
            class_counts=class_counts,
            member_weights=blend.weights,
            threshold=fitted.rule.threshold,
            converged=not any(each.category is ConvergenceWarning for each in caught),
        )
        if plan.name == FINAL:
            predictor = guarded(fitted, method, dataset)
            return StudyResult(summary, trials, predictor=predictor, weights=weights)
        predictions = self._predict([each.fitted for each in fits])
        is_whole = holds_all(
            self._task.strata(dataset), np.concatenate([s.test for s in plan.tests])
        )
        metrics = self._task.metrics(method).values() if is_whole else ()
        summary.outer, matrix = measure_predictions(predictions, metrics)
        summary.matrix = matrix.tolist()
        if not with_yardsticks:
            return StudyResult(summary, trials, predictions)
        members = {
            name: self._predict([each.fitted.pipeline.members[name] for each in fits])
            for name in blend.members
        }
        return StudyResult(summary, trials, predictions, self._yardsticks(), members)

    def refit(self, params: Params) -> list[Fitted]:
        """A predictor for each test set, as `run` builds it from the best point."""
        rule = self.calibrate(params).rule
        return [self.fit(params, rule, split).fitted for split in self._plan.tests]

    def _predict(self, fits: list[Fitted]) -> Predictions:
        parts = []
        for fitted, split in zip(fits, self._plan.tests, strict=True):
            patients = self._units(split.test).patients
            parts.append(
                self._entries(split, *fitted.predict_coded(self._dataset.X[split.test], patients))
            )
        return Predictions.join(parts)

    def _units(self, rows: np.ndarray) -> Units:
        return units_of(rows, self._method, self._dataset)

    def _entries(self, split: Split, predicted: np.ndarray, numbers: np.ndarray) -> Predictions:
        rows = self._units(split.test).rows
        return self._task.predictions(
            self._dataset,
            rows,
            (predicted, numbers),
            repeat=split.repeat,
            fold=split.fold,
            group=self._blocks[rows],
            cohort=0 if design_of(self._method).is_random else split.fold,
        )

    def _yardsticks(self) -> dict[str, Predictions]:
        task, dataset, baseline = self._task, self._dataset, []
        for split in self._plan.tests:
            train, test = self._units(split.train).rows, self._units(split.test).rows
            baseline.append(self._entries(split, *task.baseline(dataset, train, len(test))))
        untuned, plainest = YARDSTICKS[task.name]
        found = {plainest: Predictions.join(baseline), untuned: self._untuned(dataset, self._cache)}
        for name, (values, levels) in dataset.scores.items():
            columns = {name: levels} if levels else {}
            alone = replace(dataset, X=values[:, None], features=(name,), levels=columns)
            # The study's cache knows a stage by its rows, and not by its columns.
            found[SCORE + name] = self._untuned(alone, Cache(0))
        return found

    def _untuned(self, dataset: Dataset, cache: Cache) -> Predictions:
        method = self._task.untuned(self._method)
        if not np.isnan(dataset.X).any() and self._method.step("impute") == FLAGGED_MEDIAN:
            # With no gap to flag the two are the same, and the job's own folds are in the cache.
            method = method.model_copy(update={"steps": method.steps | {"impute": FLAGGED_MEDIAN}})
        study = SingleStudy(method, dataset, self._plan, self._blocks, cache)
        try:  # A yardstick never ships, so the fast scorer's calibration is close enough.
            rule = study.objective.out_of_fold({})[0]
        except FitError:
            rule = study.calibrate({}).rule
        return study._predict([study.fit({}, rule, split).fitted for split in self._plan.tests])


class SingleStudy(Study):
    """A study of one model, with no blend."""

    def __init__(
        self, method: Method, dataset: Dataset, plan: StudyPlan, blocks: np.ndarray, cache: Cache
    ) -> None:
        super().__init__(method, dataset, plan, blocks, cache)
        self.objective = Objective(method, dataset, plan.tuning, plan.seed, cache)

    def tune(
        self,
        recorded: Iterable[Trial],
        report: Callable[[Trial], None],
        start: Sequence[Params] = (),
    ) -> tuple[list[Trial], Params]:
        space = SearchSpace(self._method, len(self._dataset.features))
        trials = search(
            self._method, space, self.objective, self._plan.seed, recorded, report, start
        )
        return trials, best_trial(trials, tuned_metric(self._method).sign).params

    def calibrate(self, params: Params) -> Calibrated:
        return self.objective.calibrate_refit(params)

    def fit(self, params: Params, rule: Rule, split: Split) -> Refit:
        (stage,) = self.objective.preprocessing.stages([(split.train, split.test)], params)
        model = self.objective.learner.fit(of_step(params, "model"), stage.fold)
        pipeline = Pipeline([*((name, stock()) for name, stock in stage.links), ("model", model)])
        used = self._named(stage.features | stage.consulted)
        return Refit(
            self._task.finish(pipeline, stage.fold, rule, used),
            self._named(stage.features),
            self._task.class_counts(stage.fold.y_fit),
            linear_weights(model, stage, self._dataset) if not len(split.test) else None,
        )

    def _named(self, features: frozenset[int]) -> tuple[str, ...]:
        return tuple(self._dataset.features[index] for index in sorted(features))
