"""A model as a study uses it: scored on a fold, or fitted to ship."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.pipeline import Pipeline

from nestling.components.estimators import parts_of, with_params
from nestling.pipeline.families import family_named, family_of
from nestling.pipeline.templates import settled
from nestling.scorers import reference
from nestling.scorers.cache import Cache
from nestling.scorers.fold import FitError, Fold, NotCovered, Scores


class Learner:
    def __init__(
        self, estimator: Any, seed: int = 0, classes: tuple[str, ...] = (), is_relative: bool = True
    ) -> None:
        """The unfitted `estimator` is changed in place. For `is_relative`, see `Scores.train`."""
        self._is_relative = is_relative
        self._template = settled(estimator, seed, classes)
        self._families = [(prefix, family_of(part)) for prefix, part in parts_of(estimator)]
        kind = type(estimator)
        # By name, since a user's subclass may behave otherwise than the fast scorer.
        self._fast = family_named(f"{kind.__module__}.{kind.__name__}").fast
        defaults = kind().get_params() if self._fast else {}
        self._changed = {
            name: value
            for name, value in estimator.get_params(deep=False).items()
            if self._fast and repr(value) != repr(defaults.get(name, ...))
        }

    def limits(self, n_rows: int) -> dict[str, int]:
        """The most that each count may be, in the model or within it."""
        return {
            prefix + name: most
            for prefix, family in self._families
            for name, most in family.limits(n_rows).items()
        }

    def score(self, params: dict[str, Any], fold: Fold, cache: Cache, fast: bool) -> Scores:
        """Raises FitError if the fit fails. No earlier call, nor the cache, changes the scores."""
        scores = None
        if fast and self._fast and fold.weights is None:
            with suppress(NotCovered):
                scores = self._fast.score(self._changed | params, fold, cache)
        if scores is None:
            with warnings.catch_warnings(action="ignore"):
                model = with_params(self._template, params)
                scores = reference.score(lambda: self._fitted(model, fold), fold, self._is_relative)
        if not all(part is None or np.isfinite(part).all() for part in scores):
            raise FitError("The fit gave scores that are not finite.")
        return scores

    def fit(self, params: dict[str, Any], fold: Fold) -> Any:
        """The model as it ships."""
        model = with_params(self._template, params)
        for _, part in parts_of(model):
            family_of(part).for_refit(part)
        return _shipped(self._fitted(model, fold))

    def score_as_shipped(self, params: dict[str, Any], fold: Fold) -> Scores:
        return reference.scores_of(self.fit(params, fold), fold, self._is_relative)

    def _fitted(self, model: Any, fold: Fold) -> Any:
        is_shuffled = any(family.breaks_ties_by_order for _, family in self._families)
        rows = fold.neutral_order if is_shuffled else slice(None)
        weights = {}
        if fold.weights is not None:
            weights[f"{final_estimator(model)[0]}sample_weight"] = fold.weights[rows]
        # A copy, or a class that works in place would spoil the fold for later trials.
        model.fit(fold.X_fit[rows].copy(), fold.y_fit[rows].copy(), **weights)
        return model


def _shipped(model: Any) -> Any:
    if isinstance(model, Pipeline):
        model.steps[-1] = model.steps[-1][0], _shipped(model[-1])
    return family_of(model).shipped(model)


def final_estimator(model: Any) -> tuple[str, Any]:
    """The model at the end of any pipelines, with the prefix of its parameters."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return prefix, model


def is_regressor(model: Any) -> bool:
    """By its name too, since not every library's inherits from scikit-learn's."""
    return isinstance(model, RegressorMixin) or type(model).__name__.endswith("Regressor")
