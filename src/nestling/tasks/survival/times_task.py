"""Survival: models rank by hazard, and give the risk of the event by one horizon."""

import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from nestling.data import sample_size
from nestling.data.cells.spelling import is_number, truth
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Check, Findings
from nestling.data.dataset import Dataset
from nestling.data.roles.target import Target, is_exempt
from nestling.data.spec import DatasetSpec
from nestling.data.wording import count
from nestling.errors import NestlingError
from nestling.pipeline.learner import final_estimator, is_regressor
from nestling.predictions import PredictedRisks, Predictions
from nestling.predictions.censoring import EVENT, LOST, FollowUp, risk_by, status_at
from nestling.predictor.fitted import Fitted
from nestling.predictor.model import Predictor
from nestling.predictor.rule import HazardRule, Output, Rule, scoring_method
from nestling.results import DataSummary
from nestling.scorers.fold import Fold, Scores
from nestling.scorers.partial_likelihood import Timeline, log_rank_scores, maximise
from nestling.scorers.reference import training_scores
from nestling.settings import Component, Method
from nestling.stats.blend_weights import Loss
from nestling.stats.metrics import METRICS, Metric, Scored
from nestling.stats.metrics.concordance import HARRELL
from nestling.stats.metrics.reliability import RATIO_AT_HORIZON, SLOPE, net_benefit
from nestling.tasks.calibration import (
    MIN_SLOPE,
    choose_threshold,
    standardisation,
    standardised_tests,
)
from nestling.tasks.matching import OTHER_UNIT_ADVICE, in_order_of
from nestling.tasks.survival import horizon as horizons
from nestling.tasks.survival.status import RECORD, median_follow_up, read_times
from nestling.tasks.task import Task, Tested, placed

SLOPE_PENALTY = 0.05
"""Against the log likelihood of all rows. It only keeps the slope of a perfect ranking finite."""
OTHER_UNIT = 3.0
"""A cohort is taken to be in another unit if both `_usual_times` differ by more than this factor.
A shorter follow-up moves only the first, and sicker patients mostly the second."""


class Survival(Task):
    name = "survival"
    own_settings = ("threshold", "horizon", "dataset.time")
    default_model = "cox"
    untuned_model = Component(name="cox", target="nestling.scorers.cox.CoxRegression", params={})
    stratified_by = "the status at the horizon"

    def misfit(self, model: Any) -> str | None:
        model = final_estimator(model)[1]
        # scikit-learn has no tag for survival models, so any other kind of predictor counts.
        is_other = is_regressor(model) or isinstance(model, ClassifierMixin)
        suits = hasattr(model, "predict") and scoring_method(model) == "predict" and not is_other
        return None if suits else "survival model"

    def read_target(self, table: Table, spec: DatasetSpec, findings: Findings) -> Target:
        if spec.time is None:
            raise NestlingError("task=survival needs dataset.time, the column of follow-up times.")
        return read_times(table, spec, findings)

    def pose(self, method: Method, dataset: Dataset) -> tuple[Method, Dataset]:
        if method.threshold.rule == "model":
            raise NestlingError(
                "A survival model makes no decision of its own. Choose another rule."
            )
        outcome, patients, column = dataset.truth, dataset.patients, str(method.dataset.time)
        horizon = method.horizon or horizons.default_horizon(outcome, patients, column)
        horizon = int(horizon) if horizon == int(horizon) else horizon
        way_out = f"Give the horizon in the unit of '{column}', or leave it out."
        horizons.require_follow_up(horizon, outcome, patients, way_out)
        why = "" if method.horizon else " The horizon was chosen to suit the follow-up."
        method = method.model_copy(update={"horizon": horizon})
        return method, _at_horizon(method, dataset, _class_names(dataset, horizon), why)

    def strata(self, dataset: Dataset) -> np.ndarray:
        return status_at(dataset.horizon, dataset.truth["time"], dataset.truth["event"])

    def facts(self, dataset: Dataset) -> dict[str, float]:
        time, event = dataset.truth["time"], dataset.truth["event"]
        return {
            "n_events": event.sum(),
            "event_share": _event_share(dataset),
            "n_lost": (self.strata(dataset) == LOST).sum(),
            "risk": risk_by(dataset.horizon, time, event, dataset.weights),
            "median_follow_up": median_follow_up(dataset.truth),
        }

    def needed(
        self, data: Dataset | DataSummary, parameters: int, strength: float
    ) -> sample_size.Need:
        share = (
            _event_share(data) if isinstance(data, Dataset) else data.outcome_facts["event_share"]
        )
        return sample_size.needed_for_times(share, parameters, strength)

    def relevance(self, X: np.ndarray, truth: np.ndarray) -> np.ndarray:
        from sklearn.feature_selection import f_regression

        return f_regression(X, log_rank_scores(truth))[0]

    def calibrate(self, folds: list[Scores], tested: Tested, method: Method) -> tuple[Rule, Scored]:
        """A Cox model of the scores gives the slope, and its baseline hazard the bias."""
        scores, timeline = standardised_tests(folds), _until_horizon(tested.details)
        penalty = SLOPE_PENALTY * tested.n_repeats / len(scores)
        tamed = _tamed(scores)
        ordered = tamed[timeline.order]
        slope = np.maximum(maximise(ordered - ordered.mean(), timeline, penalty, 0.0), MIN_SLOPE)
        bias = _log_baseline(tamed[:, 0] * slope, timeline)
        risk = np.average(tested.y, weights=tested.weights)
        rule = HazardRule(slope, np.array([bias]), np.array([1 - risk, risk]))
        chances = rule.probabilities(scores)
        rule.threshold = choose_threshold(chances[:, 1], tested.y, method.threshold, tested.weights)
        return rule, tested.scored(rule.decide(chances, scores), chances)

    def blend_loss(self, logits: np.ndarray, tested: Tested, method: Method) -> Loss:
        follow_up = tested.details
        outcome = np.rec.fromarrays([follow_up.event, follow_up.time], dtype=RECORD)
        timeline = Timeline.of(outcome, follow_up.weights / tested.n_repeats)

        def partial_likelihood(blended: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient, _ = timeline.loss(blended[:, 0])
            return loss, gradient[:, None]

        return partial_likelihood

    def finish(self, pipeline: Any, fold: Fold, rule: Rule, used: tuple[str, ...]) -> Fitted:
        centre, inverse_spread = standardisation(training_scores(pipeline[-1], fold), 1)
        if not inverse_spread.any():  # A model with no spread predicts the common risk.
            rule = replace(rule, bias=rule.logit_of(rule.prevalence[1:]))
        return Fitted(pipeline, centre, inverse_spread, rule, used)

    def predictor(self, fitted: Fitted, dataset: Dataset, **fields: Any) -> Predictor:
        return Predictor(
            **vars(fitted),
            classes=dataset.classes,
            class_values=dataset.classes,
            class_codes=dataset.value_labels.get(dataset.target, {}),
            outputs={"risk": 1},
            training={"codes": dataset.class_values, "times": _usual_times(dataset.truth)},
            **fields,
        )

    def predictions(
        self, dataset: Dataset, rows: np.ndarray, output: Output, **places: Any
    ) -> Predictions:
        return PredictedRisks(
            **placed(dataset, rows, **{"cohort": 0} | places),
            label=dataset.y[rows],
            predicted=output[0],
            probabilities=output[1],
            time=dataset.truth["time"][rows],
            event=dataset.truth["event"][rows],
            horizon=np.full(len(rows), float(dataset.horizon)),
        )

    def descriptive(self, threshold: float | None) -> list[Metric]:
        benefit = [net_benefit(threshold)] if threshold and threshold < 1 else []
        return [SLOPE, RATIO_AT_HORIZON, *benefit]

    def measurable(self, has_enough: list[bool], is_subgroup: bool) -> list[Metric]:
        is_followed, has_events = has_enough
        if is_followed and has_events:
            named = (METRICS[name] for name in ("roc_auc", "sensitivity", "specificity"))
            return [HARRELL, *named, SLOPE, RATIO_AT_HORIZON]
        if is_followed:
            return [METRICS["specificity"], *([] if is_subgroup else [RATIO_AT_HORIZON])]
        return [HARRELL] if has_events else []

    def baseline(self, dataset: Dataset, train: np.ndarray, n: int) -> Output:
        known = dataset.truth[train]
        risk = risk_by(dataset.horizon, known["time"], known["event"], dataset.weights_of(train))
        return np.full(n, int(risk > 0.5)), np.tile([1 - risk, risk], (n, 1))

    def read_outside(
        self, table: Table, spec: DatasetSpec, findings: Findings, model: Predictor
    ) -> Target:
        target = self.read_target(table, spec, findings)
        assert target.outcome is not None and target.time
        if spec.positive is not None and target.classes[1] == model.training["codes"][1]:
            in_order_of(model.training["codes"], target, spec)  # It refuses another coding.
        old, new = model.training["times"], _usual_times(target.outcome)
        ratios = np.divide(new, np.maximum(old, 1e-300))
        is_apart = ratios.min() > OTHER_UNIT or ratios.max() < 1 / OTHER_UNIT
        if is_apart and not is_exempt(target.time, table, spec):
            raise NestlingError(
                f"The cohort's events come at a mean '{target.time.name}' of {new[0]:.4g}, but "
                f"those in training at {old[0]:.4g}. {OTHER_UNIT_ADVICE}"
            )
        return target

    def pose_outside(self, method: Method, cohort: Dataset) -> Dataset:
        way_out = "Train a model with a horizon that this cohort reaches."
        horizons.require_follow_up(method.horizon or 0, cohort.truth, cohort.patients, way_out)
        return _at_horizon(method, cohort, cohort.classes, "")


def _at_horizon(method: Method, dataset: Dataset, classes: tuple[str, ...], why: str) -> Dataset:
    horizon, time, event = method.horizon or 0, dataset.truth["time"], dataset.truth["event"]
    status = status_at(horizon, time, event)
    lost, free, events = np.bincount(status + 1, minlength=3)
    line = (
        f"Horizon {horizon:.12g}: {count(events, 'event')} by then, {free:,} event-free and "
        f"{lost:,} censored before it. The "
        f"{'' if dataset.weights is None else 'weighted '}Kaplan-Meier risk is "
        f"{risk_by(horizon, time, event, dataset.weights):.1%}.{why}"
    )
    checks = dataset.checks
    if free < horizons.THINLY_FOLLOWED * (free + lost):
        message = (
            f"Only {count(free, 'row')} reach the horizon without the event, and stand in for "
            f"{lost:,} that were censored before it. An earlier horizon is better supported."
        )
        checks = (*checks, Check("thin-follow-up", message))
    heading, target, *rest = dataset.summary
    return replace(
        dataset,
        y=(status == EVENT).astype(np.int64),
        horizon=horizon,
        classes=classes,
        class_values=dataset.classes,
        summary=(heading, f"{target} {line}", *rest),
        checks=checks,
    )


def _class_names(dataset: Dataset, horizon: float) -> tuple[str, str]:
    code = dataset.classes[1]
    is_coded = truth(code) is not None or any(map(is_number, code.split()))
    event = f"{dataset.target} {code}" if is_coded else code
    if truth(code) and not re.search("stat|cens|outcome", dataset.target, re.I):
        event = dataset.target
    return f"event-free at {horizon:.12g}", f"{event} by {horizon:.12g}"


def _event_share(dataset: Dataset) -> float:
    patients = dataset.patients
    return len(set(patients[dataset.truth["event"]])) / (patients.max() + 1)


def _usual_times(outcome: np.ndarray) -> tuple[float, float]:
    """The mean time of the events, and the total follow-up divided by their number."""
    time, event = outcome["time"], outcome["event"]
    return float(time[event].mean()), float(time.sum() / event.sum())


def _tamed(scores: np.ndarray) -> np.ndarray:
    """Clip outliers. One would outweigh all others in every risk set, and flatten the slope."""
    centre, reach = scores.mean(), 3 * scores.std()
    if np.abs(scores - centre).max() <= reach:
        return scores
    low, high = np.sort(scores[:, 0])[[len(scores) // 100 + 1, -2 - len(scores) // 100]]
    return scores.clip(min(low, centre - reach), max(high, centre + reach))


@lru_cache(maxsize=16)
def _until_horizon(follow_up: FollowUp) -> Timeline:
    """Follow-up cut at the horizon. Effects often fade, so later events would flatten the risks."""
    time = np.minimum(follow_up.time, follow_up.horizon)
    outcome = np.rec.fromarrays([follow_up.status == EVENT, time], dtype=RECORD)
    return Timeline.of(outcome, follow_up.weights)


def _log_baseline(log_hazards: np.ndarray, timeline: Timeline) -> float:
    """The log of the baseline cumulative hazard at the horizon, read off an event-free row."""
    place = int(np.argmin(timeline.event))
    row = timeline.order[place]
    expected = timeline.loss(log_hazards)[2][row] / timeline.weights[place]
    return math.log(expected) - log_hazards[row]
