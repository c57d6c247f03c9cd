"""The unit of work: tune on a study's rows, refit the best point, and predict the test rows."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from nestling.data.dataset import Dataset
from nestling.nested.designs.splits import Split
from nestling.nested.final_model import guarded, linear_weights
from nestling.nested.objective import Objective
from nestling.nested.plan import FINAL, StudyPlan
from nestling.nested.search import best_trial, search
from nestling.nested.search_space import SearchSpace
from nestling.pipeline.stage import Stage
from nestling.predictor.model import Fitted, Predictor
from nestling.predictor.rule import Rule
from nestling.results import Predictions, StudySummary, Trial
from nestling.scorers.cache import Cache
from nestling.settings import Method, Params, of_step
from nestling.stats.metrics import measure_predictions, tuned_metric
from nestling.tasks import TASKS


@dataclass(frozen=True, eq=False)
class StudyResult:
    summary: StudySummary
    trials: list[Trial]
    predictions: Predictions | None = None
    yardsticks: dict[str, Predictions] | None = None
    predictor: Predictor | None = None
    """Only the final study's is kept."""
    weights: dict[str, list[float]] | None = None


class Study:
    """A deterministic function of rows, settings and a seed."""

    def __init__(
        self, method: Method, dataset: Dataset, plan: StudyPlan, blocks: np.ndarray, cache: Cache
    ) -> None:
        self._method, self._dataset, self._plan = method, dataset, plan
        self._task, self._blocks, self._cache = TASKS[method.task], blocks, cache
        self._objective = Objective(method, dataset, plan.tuning, plan.seed, cache)

    def run(
        self,
        recorded: Iterable[Trial] = (),
        report: Callable[[Trial], None] = lambda trial: None,
        with_yardsticks: bool = True,
    ) -> StudyResult:
        method, dataset, plan = self._method, self._dataset, self._plan
        space = SearchSpace(method, len(dataset.features))
        trials = search(method, space, self._objective, plan.seed, recorded, report)
        best = best_trial(trials, tuned_metric(method).sign)
        inner = self._objective.calibrate_refit(best.params)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            fits = [self._fit(best.params, inner.rule, split) for split in plan.tests]
        fitted, stage = fits[0]
        summary = StudySummary(
            name=plan.name,
            n_trials=len(trials),
            n_failed=sum(trial.value is None for trial in trials),
            params=best.params,
            inner=inner.metrics,
            outer={},
            matrix=inner.matrix.tolist(),
            features=self._named(stage.features),
            class_counts=np.bincount(stage.fold.y_fit).tolist(),
            threshold=fitted.rule.threshold,
            converged=not any(each.category is ConvergenceWarning for each in caught),
        )
        if plan.name == FINAL:
            predictor = guarded(fitted, method, dataset)
            weights = linear_weights(fitted.pipeline[-1], stage, dataset)
            return StudyResult(summary, trials, predictor=predictor, weights=weights)
        predictions = self._predict(fits)
        summary.outer, matrix = measure_predictions(
            predictions, self._task.metrics(method).values()
        )
        summary.matrix = matrix.tolist()
        return StudyResult(
            summary, trials, predictions, self._yardsticks() if with_yardsticks else {}
        )

    def refit(self, params: Params) -> list[tuple[Fitted, Stage]]:
        """A predictor for each test set, as `run` builds it from the best point."""
        rule = self._objective.calibrate_refit(params).rule
        return [self._fit(params, rule, split) for split in self._plan.tests]

    def _fit(self, params: Params, rule: Rule, split: Split) -> tuple[Fitted, Stage]:
        (stage,) = self._objective.preprocessing.stages([(split.train, split.test)], params)
        model = self._objective.learner.fit(of_step(params, "model"), stage.fold)
        pipeline = Pipeline([*((name, stock()) for name, stock in stage.links), ("model", model)])
        used = self._named(stage.features | stage.consulted)
        return self._task.finish(pipeline, stage.fold, rule, used), stage

    def _named(self, features: frozenset[int]) -> tuple[str, ...]:
        return tuple(self._dataset.features[index] for index in sorted(features))

    def _predict(self, fits: list[tuple[Fitted, Stage]]) -> Predictions:
        parts = [
            self._entries(split, *predictor.predict_coded(self._dataset.X[split.test]))
            for (predictor, _), split in zip(fits, self._plan.tests, strict=True)
        ]
        return Predictions.join(parts)

    def _entries(self, split: Split, predicted: np.ndarray, chances: np.ndarray) -> Predictions:
        rows, dataset = split.test, self._dataset
        return Predictions(
            row=dataset.rows[rows],
            repeat=np.full(len(rows), split.repeat),
            fold=np.full(len(rows), split.fold),
            group=self._blocks[rows],
            label=dataset.y[rows],
            predicted=predicted,
            probabilities=chances,
            weight=dataset.weights_of(rows),
        )

    def _yardsticks(self) -> dict[str, Predictions]:
        task, dataset = self._task, self._dataset
        untuned = Study(task.untuned(self._method), dataset, self._plan, self._blocks, self._cache)
        baseline = [
            self._entries(split, *task.baseline(dataset, split.train, len(split.test)))
            for split in self._plan.tests
        ]
        return {
            task.baseline_name: Predictions.join(baseline),
            task.untuned_name: untuned._predict(untuned.refit({})),
        }
