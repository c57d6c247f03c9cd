"""Score a point on a study's inner folds, calibration and decision rule included."""

import pkgutil
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.splits import Split
from nestling.pipeline.preprocessing import Preprocessing, arguments
from nestling.predictor.rule import Rule
from nestling.results import Trial
from nestling.scorers import reference
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Scores
from nestling.scorers.score import score_fold
from nestling.settings import MASK, Method, Params, direction
from nestling.stats.metrics import measure
from nestling.tasks.calibration import learn_rule, standardisation


class Calibrated(NamedTuple):
    """A rule learned from out-of-fold scores, and how it does on those same rows."""

    rule: Rule
    metrics: dict[str, float]
    matrix: np.ndarray


class Objective:
    def __init__(
        self, method: Method, dataset: Dataset, splits: list[Split], seed: int, cache: Cache
    ) -> None:
        self._method, self._seed, self._cache = method, seed, cache
        self._n_features = len(dataset.features)
        self._steps = [Preprocessing(method, dataset, s.train, s.test, seed) for s in splits]
        self._y = np.concatenate([dataset.y[split.test] for split in splits])
        self._fold = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        self._repeats = len({split.repeat for split in splits})
        self._fixed = {
            f"{step}.{name}": value
            for step in ("resample", "select", "reduce", "model")
            for name, value in method.fixed(step).items()
        }

    def usable(self, params: Params) -> Params:
        """Cut counts down to what the smallest fold allows, so the logged value is the one used."""
        params, steps, cache = dict(params), self._steps, self._cache
        limits = {
            "resample.k_neighbors": lambda: min(step.rarest for step in steps) - 1,
            "select.k": lambda: self._n_features,
            "reduce.n_components": lambda: min(
                min(step.selected(params, cache).fold.X_fit.shape) for step in steps
            ),
            "model.n_neighbors": lambda: min(map(sum, self._class_counts(params))),
        }
        for name, limit in limits.items():
            value = params.get(name, self._fixed.get(name))
            if isinstance(value, int) and value > (most := limit()):
                params[name] = most
        return params

    def score(self, trial: Trial) -> Trial:
        method, params = self._method, trial.params
        assert method.model.target
        estimator = pkgutil.resolve_name(method.model.target)
        given = arguments(method.model, "model", params, self._seed)
        is_fast = method.engine == "fast"
        scores = [
            score_fold(estimator, given, step.fold(params, self._cache), self._cache, is_fast)
            for step in self._steps
        ]
        _, metrics, matrix = self._calibrate(scores)
        kept = params[MASK].count("1") if MASK in params else params.get("select.k", 0)
        penalty = method.select.penalty * kept / self._n_features
        value = metrics[method.metric] - direction(method.metric) * penalty
        counts = self._class_counts(params) if method.resample.target else None
        return replace(
            trial, value=value, metrics=metrics, matrix=matrix.tolist(), class_counts=counts
        )

    def calibrate_refit(self, params: Params) -> Calibrated:
        """The rule for the model that ships, learned from that very model on the inner folds.

        A fast scorer is close enough to rank trials, but a threshold must suit the real scores.
        """
        scores = []
        with warnings.catch_warnings(action="ignore"):
            for step in self._steps:
                fold = step.fold(params, self._cache)
                scores.append(reference.scores_of(step.classifier(params, fold), fold))
        return self._calibrate(scores)

    def _class_counts(self, params: Params) -> list[list[int]]:
        folds = [step.resampled(params, self._cache).fold for step in self._steps]
        return [np.bincount(fold.y_fit).tolist() for fold in folds]

    def _calibrate(self, folds: list[Scores]) -> Calibrated:
        standardised = []
        for scores in folds:
            centre, inverse_spread = standardisation(scores.train, scores.test.shape[1])
            standardised.append((scores.test - centre) * inverse_spread)
        own_cutoff = 0.5 if folds[0].train is None else 0.0
        rule, probabilities = learn_rule(
            np.concatenate(standardised), self._y, self._repeats, self._method.threshold, own_cutoff
        )
        predicted = rule.decide(probabilities, np.concatenate([scores.test for scores in folds]))
        metrics, matrix = measure(self._y, probabilities, predicted, self._fold, self._repeats)
        return Calibrated(rule, metrics, matrix)
