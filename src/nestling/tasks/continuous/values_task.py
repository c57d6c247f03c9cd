"""Regression: a predicted value, with a conformal interval around it."""

import math
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from nestling.data import sample_size
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Check, Findings
from nestling.data.dataset import Dataset
from nestling.data.roles.target import Target, is_exempt
from nestling.data.spec import DatasetSpec
from nestling.data.wording import count
from nestling.errors import NestlingError
from nestling.pipeline.learner import final_estimator, is_regressor
from nestling.predictions import PredictedValues, Predictions
from nestling.predictions.values import ENDS
from nestling.predictor.fitted import Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import Output, Rule, ValueRule
from nestling.results import DataSummary
from nestling.scorers.fold import Fold, Scores
from nestling.settings import Component, Method
from nestling.stats.blend_weights import Loss
from nestling.stats.metrics import Metric, Scored, residuals
from nestling.tasks.continuous.measured import read_measured
from nestling.tasks.matching import OTHER_UNIT_ADVICE
from nestling.tasks.task import Task, Tested, placed

MISSED = 0.025
"""The share of outcomes that may fall beyond each end of the prediction interval."""
FEWEST_PATIENTS = 20
SKEWED = 2.0


class Continuous(Task):
    name = "regression"
    own_settings = ("log_target",)
    default_model = "svr"
    stand_ins = MappingProxyType({"svm": "svr"})
    untuned_model = Component(name="ridge", target="sklearn.linear_model.Ridge", params={})
    has_relative_scores = False
    stratified_by = None
    strength_name = "an adjusted R²"

    def misfit(self, model: Any) -> str | None:
        return None if is_regressor(final_estimator(model)[1]) else "regressor"

    def read_target(self, table: Table, spec: DatasetSpec, findings: Findings) -> Target:
        return read_measured(table, spec, findings)

    def pose(self, method: Method, dataset: Dataset) -> tuple[Method, Dataset]:
        values, posed = dataset.truth, self.pose_outside(method, dataset)
        if (n_patients := posed.patients_by_class[0]) < FEWEST_PATIENTS:
            raise NestlingError(
                f"There are {count(n_patients, 'patient')}, and a prediction interval needs "
                f"{FEWEST_PATIENTS}."
            )
        if method.log_target and values.min() <= 0:
            raise NestlingError(
                f"log_target needs '{dataset.target}' above 0, and it is not in "
                f"{count((values <= 0).sum(), 'row')}. Leave log_target out."
            )
        if (splitter := method.cv.splitter) and "Stratified" in splitter.name:
            raise NestlingError(f"{splitter.name} needs classes. Use KFold, with shuffle=True.")
        if pd.Series(values).skew() < SKEWED or method.log_target:
            return method, posed
        advice = " Try log_target=true." if values.min() > 0 else ""
        check = Check(
            "skewed-target",
            f"'{dataset.target}' has a long upper tail, so a few patients decide r2 and rmse, and "
            f"one width of interval will not suit everyone.{advice}",
        )
        return method, replace(posed, checks=(*posed.checks, check))

    def facts(self, dataset: Dataset) -> dict[str, float]:
        return described(dataset.truth)

    def needed(
        self, data: Dataset | DataSummary, parameters: int, strength: float
    ) -> sample_size.Need:
        return sample_size.needed_for_values(parameters, strength)

    def for_fitting(self, method: Method, dataset: Dataset) -> Dataset:
        return replace(dataset, outcome=np.log(dataset.truth)) if method.log_target else dataset

    def relevance(self, X: np.ndarray, truth: np.ndarray) -> np.ndarray:
        from sklearn.feature_selection import f_regression

        return f_regression(X, truth)[0]

    def calibrate(self, folds: list[Scores], tested: Tested, method: Method) -> tuple[Rule, Scored]:
        scores = np.concatenate([each.test for each in folds])
        y = np.log(tested.y) if method.log_target else tested.y
        ceiling, bias = y.max() if method.log_target else np.inf, 0.0
        if method.log_target:
            # The exponential of a mean logarithm is too low. This is Duan's (1983) smearing.
            ratios = np.exp(y - scores[:, 0].clip(y.min(), ceiling))
            bias = math.log(np.average(ratios, weights=tested.weights))
        errors = y - np.minimum(scores[:, 0] + bias, ceiling)
        rule = ValueRule(
            np.ones(1),
            np.array([bias]),
            np.ones(1),
            reach=conformal_reach(errors, tested.weights, tested.n_repeats),
            is_log=method.log_target,
            ceiling=float(ceiling),
        )
        predicted, interval = rule.apply(scores, scores)
        return rule, tested._replace(details=interval).scored(predicted, scores[:, :0])

    def blend_loss(self, logits: np.ndarray, tested: Tested, method: Method) -> Loss:
        y = (np.log(tested.y) if method.log_target else tested.y)[:, None]
        mass = np.ones_like(y) if tested.weights is None else tested.weights[:, None]

        def errors(blended: np.ndarray) -> np.ndarray:
            # Smearing has shifted each member's logarithms, and will shift the blend's.
            shift = np.average(blended - y, weights=mass) if method.log_target else 0.0
            return blended - y - shift

        variance = np.average(errors(logits.mean(axis=0)) ** 2, weights=mass) or 1.0
        precision = mass / variance / tested.n_repeats
        return lambda each: ((precision * errors(each) ** 2).sum() / 2, precision * errors(each))

    def finish(self, pipeline: Any, fold: Fold, rule: Rule, used: tuple[str, ...]) -> Fitted:
        return Fitted(pipeline, np.zeros(1), np.ones(1), rule, used)

    def predictor(self, fitted: Fitted, dataset: Dataset, **fields: Any) -> Predictor:
        return Predictor(
            **vars(fitted),
            classes=(),
            class_values=(),
            class_codes={},
            outputs={name: at for at, name in enumerate(ENDS)},
            training=described(dataset.truth),
            **fields,
        )

    def predictions(
        self, dataset: Dataset, rows: np.ndarray, output: Output, **places: Any
    ) -> Predictions:
        places.pop("cohort", None)
        return PredictedValues(
            **placed(dataset, rows, **places),
            label=dataset.truth[rows],
            predicted=output[0],
            probabilities=np.empty((len(rows), 0)),
            interval=output[1],
        )

    def descriptive(self, threshold: float | None) -> list[Metric]:
        return list(residuals.DESCRIPTIVE)

    def measurable(self, has_enough: list[bool], is_subgroup: bool) -> list[Metric]:
        return [*residuals.METRICS, *residuals.DESCRIPTIVE]

    def baseline(self, dataset: Dataset, train: np.ndarray, n: int) -> Output:
        values, weights = dataset.truth[train], dataset.weights_of(train)
        mean = np.average(values, weights=weights)
        return np.full(n, mean), np.tile(conformal_reach(values, weights, 1), (n, 1))

    def read_outside(
        self, table: Table, spec: DatasetSpec, findings: Findings, model: Predictor
    ) -> Target:
        target, old = read_measured(table, spec, findings), model.training
        assert target.outcome is not None
        new = described(target.outcome)
        medians = sorted([abs(old["median"]), abs(new["median"])])
        quartiles = [
            [each[f"{side}_quartile"] for each in (old, new)] for side in ("lower", "upper")
        ]
        is_apart = not old["lowest"] <= new["median"] <= old["highest"]
        is_apart |= max(quartiles[0]) > min(quartiles[1]) and medians[1] > 2 * medians[0]
        if is_apart and not is_exempt(target.column, table, spec):
            raise NestlingError(
                f"The cohort's '{target.column.name}' has median {new['median']:g}, but in "
                f"training it had {old['median']:g}. {OTHER_UNIT_ADVICE}"
            )
        return target

    def pose_outside(self, method: Method, cohort: Dataset) -> Dataset:
        return replace(cohort, y=0 * cohort.y, classes=(), class_values=())


def described(values: np.ndarray) -> dict[str, float]:
    names = ("lowest", "lower_quartile", "median", "upper_quartile", "highest")
    spread = dict(zip(names, np.quantile(values, np.linspace(0, 1, 5)).tolist(), strict=True))
    return spread | {"mean": float(values.mean()), "sd": float(values.std(ddof=1))}


def conformal_reach(errors: np.ndarray, weights: np.ndarray | None, n_repeats: int) -> np.ndarray:
    """The two errors that a new one passes 2.5% of the time each (Vovk 2015).

    Each side has its own, since clinical errors are often skewed. Repeats are no further patients.
    """
    n = len(errors) / n_repeats
    share = min(math.ceil((n + 1) * (1 - MISSED)) / n, 1)
    order = np.argsort(errors)
    mass = np.ones(len(errors)) if weights is None else weights[order]
    ends = (np.searchsorted(m.cumsum(), (share - 1e-12) * mass.sum()) for m in (mass[::-1], mass))
    from_top, from_bottom = (min(int(end), len(errors) - 1) for end in ends)
    return errors[order[[-1 - from_top, from_bottom]]]
