"""An outcome with two or more classes."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from nestling.data import sample_size
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.dataset import Dataset
from nestling.data.roles.target import Target, define_target, read_classes
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.pipeline.steps.step import anova
from nestling.predictions import Predictions
from nestling.predictor.fitted import Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Output, Rule, scoring_method
from nestling.results import DataSummary
from nestling.scorers.fold import Fold, Scores
from nestling.scorers.reference import training_scores
from nestling.settings import Component, Method
from nestling.stats.blend_weights import Loss
from nestling.stats.metrics import METRICS, Metric, Scored
from nestling.stats.metrics.reliability import CALIBRATION, RATIO, SLOPE, net_benefit
from nestling.tasks.calibration import learn_rule, standardisation, standardised_tests
from nestling.tasks.matching import in_order_of
from nestling.tasks.task import Task, Tested, placed

OF_A_LEVEL = [*(METRICS[name] for name in ("roc_auc", "sensitivity", "specificity")), SLOPE, RATIO]


class Classification(Task):
    name = "classification"
    own_settings = ("threshold",)
    untuned_model = Component(
        name="logreg",
        target="sklearn.linear_model.LogisticRegression",
        params={"class_weight": "balanced", "max_iter": 1000},
    )
    has_classes = True
    stratified_by = "class"

    def misfit(self, model: Any) -> str | None:
        has_scores = scoring_method(model) != "predict"
        return None if has_scores else "classifier with scores or probabilities"

    def read_target(self, table: Table, spec: DatasetSpec, findings: Findings) -> Target:
        return read_classes(table, spec, findings)

    def pose(self, method: Method, dataset: Dataset) -> tuple[Method, Dataset]:
        if len(dataset.classes) > 2 and method.threshold.value is not None:
            raise NestlingError(
                f"threshold.rule={method.threshold.rule} needs two classes, and {dataset.name} has "
                f"{len(dataset.classes)}. Name the event with dataset.positive."
            )
        return method, dataset

    def needed(
        self, data: Dataset | DataSummary, parameters: int, strength: float
    ) -> sample_size.Need:
        return sample_size.needed(data.patients_by_class or (), parameters, strength)

    def relevance(self, X: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return anova(X, truth)

    def calibrate(self, folds: list[Scores], tested: Tested, method: Method) -> tuple[Rule, Scored]:
        own_cutoff = 0.5 if folds[0].train is None else 0.0
        y, repeats, weights = tested.y, tested.n_repeats, tested.weights
        rule, probabilities = learn_rule(
            standardised_tests(folds), y, repeats, method.threshold, own_cutoff, weights
        )
        predicted = rule.decide(probabilities, np.concatenate([scores.test for scores in folds]))
        return rule, tested.scored(predicted, probabilities)

    def blend_loss(self, logits: np.ndarray, tested: Tested, method: Method) -> Loss:
        width = logits.shape[2]
        truth = np.eye(max(width, 2))[tested.y]
        mass = (1.0 if tested.weights is None else tested.weights[:, None]) / tested.n_repeats

        def log_loss(blended: np.ndarray) -> tuple[float, np.ndarray]:
            # Of two classes, the first has a logit of 0.
            every = np.pad(blended, [(0, 0), (truth.shape[1] - width, 0)])
            logs = special.log_softmax(every, axis=1)
            return -(mass * truth * logs).sum(), (mass * (np.exp(logs) - truth))[:, -width:]

        return log_loss

    def finish(self, pipeline: Any, fold: Fold, rule: Rule, used: tuple[str, ...]) -> Fitted:
        train = training_scores(pipeline[-1], fold)
        centre, inverse_spread = standardisation(train, len(rule.slope))
        if not inverse_spread.any():  # A model with no spread predicts the prevalence.
            log_odds = np.log(rule.prevalence / rule.prevalence[0])
            rule = replace(rule, bias=log_odds[-len(rule.slope) :])
        return Fitted(pipeline, centre, inverse_spread, rule, used)

    def class_counts(self, truth: np.ndarray) -> list[int]:
        return np.bincount(truth).tolist()

    def predictor(self, fitted: Fitted, dataset: Dataset, **fields: Any) -> Predictor:
        return Predictor(
            **vars(fitted),
            classes=dataset.classes,
            class_values=dataset.class_values or dataset.classes,
            class_codes=dataset.value_labels.get(dataset.target, {}),
            **fields,
        )

    def predictions(
        self, dataset: Dataset, rows: np.ndarray, output: Output, **places: Any
    ) -> Predictions:
        places.pop("cohort", None)
        return Predictions(
            **placed(dataset, rows, **places),
            label=dataset.y[rows],
            predicted=output[0],
            probabilities=output[1],
        )

    def descriptive(self, threshold: float | None) -> list[Metric]:
        benefit = [net_benefit(threshold)] if threshold and threshold < 1 else []
        return [*CALIBRATION.values(), *benefit]

    def measurable(self, has_enough: list[bool], is_subgroup: bool) -> list[Metric]:
        if all(has_enough):
            return OF_A_LEVEL
        if len(has_enough) > 2:
            return []
        one_sided = zip((METRICS["specificity"], METRICS["sensitivity"]), has_enough, strict=True)
        return [metric for metric, can in one_sided if can] + ([] if is_subgroup else [RATIO])

    def baseline(self, dataset: Dataset, train: np.ndarray, n: int) -> Output:
        counts = np.bincount(dataset.y[train], dataset.weights_of(train))
        chances = np.tile(counts / counts.sum(), (n, 1))
        return chances.argmax(axis=1), chances

    def breakdown(self, outer: Predictions, dataset: Dataset) -> dict[str, Predictions]:
        classes = dataset.classes if len(dataset.classes) > 2 else ()
        return {name: outer.against_rest(index) for index, name in enumerate(classes)}

    def read_outside(
        self, table: Table, spec: DatasetSpec, findings: Findings, model: Predictor
    ) -> Target:
        return in_order_of(model.classes, define_target(table, spec, findings), spec)

    def pose_outside(self, method: Method, cohort: Dataset) -> Dataset:
        counts = np.bincount(cohort.y, minlength=len(cohort.classes))
        if not counts.all():
            raise NestlingError(
                f"The cohort has no row of class '{cohort.classes[counts.argmin()]}', and "
                "validation needs every class. Check dataset.filter, or use nestling predict."
            )
        return cohort
