"""An outcome with two or more classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from nestling.data.dataset import Dataset
from nestling.predictor.fitted import Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Rule, raw_scores
from nestling.results import Predictions
from nestling.scorers.fold import Fold, Scores
from nestling.settings import PLAIN_CODING, Component, Method, Select
from nestling.stats.metrics import Metric, Scored, metrics_of
from nestling.stats.metrics.reliability import CALIBRATION, net_benefit
from nestling.tasks.calibration import learn_rule, standardisation
from nestling.tasks.task import Task, Tested

LOGISTIC = Component(
    name="logreg",
    target="sklearn.linear_model.LogisticRegression",
    params={"class_weight": "balanced", "max_iter": 1000},
)


class Classification(Task):
    name = "classification"
    baseline_name = "commonest_class"
    untuned_name = "logistic_regression"

    def refusal(self, method: Method, dataset: Dataset) -> str | None:
        if len(dataset.classes) == 2 or method.threshold.value is None:
            return None
        return (
            f"threshold.rule={method.threshold.rule} needs two classes, and {dataset.name} has "
            f"{len(dataset.classes)}. Name the event with dataset.positive."
        )

    def strata(self, dataset: Dataset) -> np.ndarray:
        return dataset.y

    def metrics(self, method: Method) -> dict[str, Metric]:
        return metrics_of(method)

    def descriptive(self, threshold: float | None) -> list[Metric]:
        benefit = [net_benefit(threshold)] if threshold and threshold < 1 else []
        return [*CALIBRATION.values(), *benefit]

    def calibrate(self, folds: list[Scores], tested: Tested, method: Method) -> tuple[Rule, Scored]:
        standardised = []
        for scores in folds:
            centre, inverse_spread = standardisation(scores.train, scores.test.shape[1])
            standardised.append((scores.test - centre) * inverse_spread)
        own_cutoff = 0.5 if folds[0].train is None else 0.0
        y, fold, repeats, weights = tested.y, tested.fold, tested.n_repeats, tested.weights
        rule, probabilities = learn_rule(
            np.concatenate(standardised), y, repeats, method.threshold, own_cutoff, weights
        )
        predicted = rule.decide(probabilities, np.concatenate([scores.test for scores in folds]))
        return rule, Scored(y, probabilities, predicted, fold, repeats, weights)

    def finish(self, pipeline: Any, fold: Fold, rule: Rule, used: tuple[str, ...]) -> Fitted:
        model = pipeline[-1]
        train = raw_scores(model, fold.X_real) if hasattr(model, "decision_function") else None
        centre, inverse_spread = standardisation(train, len(rule.slope))
        if not inverse_spread.any():  # A model with no spread predicts the prevalence.
            log_odds = np.log(rule.prevalence / rule.prevalence[0])
            rule = replace(rule, bias=log_odds[-len(rule.slope) :])
        return Fitted(pipeline, centre, inverse_spread, rule, used)

    def predictor(self, fitted: Fitted, dataset: Dataset, **fields: Any) -> Predictor:
        return Predictor(
            **vars(fitted),
            classes=dataset.classes,
            class_values=dataset.class_values or dataset.classes,
            class_codes=dataset.value_labels.get(dataset.target, {}),
            **fields,
        )

    def baseline(
        self, dataset: Dataset, train: np.ndarray, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        counts = np.bincount(dataset.y[train], dataset.weights_of(train))
        chances = np.tile(counts / counts.sum(), (n, 1))
        return chances.argmax(axis=1), chances

    def untuned(self, method: Method) -> Method:
        plain = {
            "model": LOGISTIC,
            "steps": PLAIN_CODING,
            "select": Select(method="none"),
            "members": (),
        }
        return method.model_copy(update=plain)

    def breakdown(self, outer: Predictions, dataset: Dataset) -> dict[str, Predictions]:
        classes = dataset.classes if len(dataset.classes) > 2 else ()
        return {name: outer.against_rest(index) for index, name in enumerate(classes)}
