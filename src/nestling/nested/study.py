"""The unit of work: tune on a study's rows, refit the best point, and predict the test rows."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from nestling.data.dataset import Dataset
from nestling.nested.objective import Objective
from nestling.nested.plan import FINAL, StudyPlan, why_optimistic
from nestling.nested.search import best_trial, search
from nestling.nested.search_space import SearchSpace
from nestling.nested.splits import Split
from nestling.pipeline.preprocessing import Preprocessing, Stage
from nestling.predictor.inputs import Input
from nestling.predictor.model import Fitted, Predictor
from nestling.predictor.rule import Rule, raw_scores
from nestling.predictor.usual import Usual
from nestling.results import Predictions, StudySummary, Trial
from nestling.scorers.cache import Cache
from nestling.settings import Component, Method, Params, Select
from nestling.stats.metrics import measure_predictions
from nestling.tasks.calibration import standardisation

NO_STEP = Component(name="none", target=None, params={})
UNTUNED_LOGISTIC = {
    "model": Component(
        name="logreg",
        target="sklearn.linear_model.LogisticRegression",
        params={"class_weight": "balanced", "max_iter": 1000},
    ),
    "resample": NO_STEP,
    "reduce": NO_STEP,
    "select": Select(method="none"),
}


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
        self._blocks, self._cache = blocks, cache
        self._objective = Objective(method, dataset, plan.tuning, plan.seed, cache)

    def run(
        self,
        recorded: Iterable[Trial] = (),
        report: Callable[[Trial], None] = lambda trial: None,
        with_yardsticks: bool = True,
    ) -> StudyResult:
        method, plan = self._method, self._plan
        space = SearchSpace(method, len(self._dataset.features))
        trials = search(method, space, self._objective, plan.seed, recorded, report)
        best = best_trial(trials, method.metric)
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
            features=fitted.used,
            class_counts=np.bincount(stage.fold.y_fit).tolist(),
            threshold=fitted.rule.threshold,
            converged=not any(each.category is ConvergenceWarning for each in caught),
        )
        if plan.name == FINAL:
            predictor = self._guarded(fitted)
            return StudyResult(summary, trials, predictor=predictor, weights=self._weights(stage))
        predictions = self._predict(fits)
        summary.outer, matrix = measure_predictions(predictions)
        summary.matrix = matrix.tolist()
        return StudyResult(
            summary, trials, predictions, self._yardsticks() if with_yardsticks else {}
        )

    def refit(self, params: Params) -> list[tuple[Fitted, Stage]]:
        """A predictor for each test set, as `run` builds it from the best point."""
        rule = self._objective.calibrate_refit(params).rule
        return [self._fit(params, rule, split) for split in self._plan.tests]

    def _fit(self, params: Params, rule: Rule, split: Split) -> tuple[Fitted, Stage]:
        dataset = self._dataset
        steps = Preprocessing(self._method, dataset, split.train, split.test, self._plan.seed)
        stage = steps.fit(params, self._cache)
        model = stage.transformer[-1]
        train = (
            raw_scores(model, stage.fold.X_real) if hasattr(model, "decision_function") else None
        )
        centre, inverse_spread = standardisation(train, len(rule.slope))
        if not inverse_spread.any():
            log_odds = np.log(rule.prevalence / rule.prevalence[0])
            rule = replace(rule, bias=log_odds[-len(rule.slope) :])
        assert stage.owners is not None
        used = tuple(dataset.features[index] for index in np.unique(stage.owners))
        return Fitted(stage.transformer, centre, inverse_spread, rule, used), stage

    def _guarded(self, fitted: Fitted) -> Predictor:
        """The model that was fitted on all rows, with what it must know of them."""
        dataset, used = self._dataset, set(fitted.used)
        inputs = tuple(
            Input(
                name,
                Usual.learn(values, name in dataset.levels),
                dataset.levels.get(name, ()),
                dataset.units.get(name, (1.0, 0.0)),
                dataset.markers.get(name, frozenset()),
                dataset.value_labels.get(name, {}),
            )
            for name, values in zip(dataset.features, dataset.X.T, strict=True)
            if name in used
        )
        return Predictor(
            **vars(fitted),
            classes=dataset.classes,
            class_values=dataset.class_values or dataset.classes,
            class_codes=dataset.value_labels.get(dataset.target, {}),
            features=dataset.features,
            inputs=inputs,
            decimal=self._method.dataset.decimal,
            optimistic=why_optimistic(self._method, dataset),
        )

    def _predict(self, fits: list[tuple[Fitted, Stage]]) -> Predictions:
        parts = [
            self._entries(split, *predictor.predict_coded(self._dataset.X[split.test]))
            for (predictor, _), split in zip(fits, self._plan.tests, strict=True)
        ]
        return Predictions.join(parts)

    def _entries(self, split: Split, predicted: np.ndarray, chances: np.ndarray) -> Predictions:
        rows, dataset = split.test, self._dataset
        repeat, fold = np.full(len(rows), split.repeat), np.full(len(rows), split.fold)
        return Predictions(
            dataset.rows[rows],
            repeat,
            fold,
            self._blocks[rows],
            dataset.y[rows],
            predicted,
            chances,
        )

    def _yardsticks(self) -> dict[str, Predictions]:
        method = self._method.model_copy(update=UNTUNED_LOGISTIC)
        logistic = Study(method, self._dataset, self._plan, self._blocks, self._cache)
        commonest = []
        for split in self._plan.tests:
            shares = np.bincount(self._dataset.y[split.train]) / len(split.train)
            chances = np.tile(shares, (len(split.test), 1))
            commonest.append(self._entries(split, chances.argmax(axis=1), chances))
        return {
            "commonest_class": Predictions.join(commonest),
            "logistic_regression": logistic._predict(logistic.refit({})),
        }

    def _weights(self, stage: Stage) -> dict[str, list[float]] | None:
        model, features = stage.transformer[-1], self._dataset.features
        one_against_one = hasattr(model, "dual_coef_") and len(self._dataset.classes) > 2
        if not hasattr(model, "coef_") or self._method.reduce.target or one_against_one:
            return None
        assert stage.owners is not None
        weights = {}
        for index in np.unique(stage.owners):
            own = np.atleast_2d(model.coef_)[:, stage.owners == index]
            levels = self._dataset.levels.get(features[index], ())
            if len(levels) > 2:
                own = np.ptp(own, axis=1, keepdims=True)
            elif levels and levels != self._dataset.contrasts[features[index]]:
                own = -own
            weights[features[index]] = own[:, 0].tolist()
        return weights
