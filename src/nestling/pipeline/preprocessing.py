"""The steps before the classifier, fitted on one split's training rows and cached between trials.

The order is encode, resample, select, reduce. Resampling comes early so that it is done once a
fold, whatever mask or number of components a trial asks for.
"""

import pkgutil
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from nestling.data.dataset import Dataset
from nestling.scorers import reference
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold
from nestling.settings import MASK, Component, Method, Params, accepted


def arguments(component: Component, step: str, params: Params, seed: int) -> dict[str, Any]:
    """A step's constructor arguments: the seed, then the fixed values, then the sampled ones."""
    assert component.target
    seeded = {"random_state": seed} if "random_state" in accepted(component.target) else {}
    return seeded | component.params | _of_step(params, step)


def _of_step(params: Params, step: str) -> dict[str, Any]:
    start = len(step) + 1
    return {name[start:]: value for name, value in params.items() if name.startswith(step)}


@dataclass(frozen=True, eq=False)
class Stage:
    """A fold part of the way through the pipeline."""

    fold: Fold
    transformer: Any = None
    owners: np.ndarray | None = None
    """The feature that each column comes from, before any reduction."""

    @property
    def nbytes(self) -> int:
        return self.fold.nbytes


class Preprocessing:
    def __init__(
        self, method: Method, dataset: Dataset, train: np.ndarray, test: np.ndarray, seed: int
    ) -> None:
        self._method, self._dataset, self._seed = method, dataset, seed
        self._train, self._test = train, test
        self._ranks: np.ndarray | None = None
        # Keyed by the rows, so that the yardstick finds the folds that the search has encoded.
        self._encoded_key = (id(train), id(test))

    def fold(self, params: Params, cache: Cache) -> Fold:
        stage = self.selected(params, cache)
        if self._method.reduce.target:
            key = (self, *_key(params, "resample", "select", "reduce"))
            stage = cache.get(key, lambda: self._reduce(stage, params))
        return stage.fold

    def selected(self, params: Params, cache: Cache) -> Stage:
        stage = self.resampled(params, cache)
        if self._method.select.method != "none":
            key = (self, "selected", *_key(params, "resample", "select"))
            stage = cache.get(key, lambda: _take(stage, self._keep(stage, params)))
        return stage

    def resampled(self, params: Params, cache: Cache) -> Stage:
        stage = cache.get(self._encoded_key, self._encode)
        if self._method.resample.target:
            key = (self, "resampled", *_key(params, "resample"))
            stage = cache.get(key, lambda: self._resample(stage, params))
        return stage

    def fit(self, params: Params, cache: Cache) -> Stage:
        """The last stage, whose transformer is the whole stock pipeline, classifier included."""
        encoded, stage = cache.get(self._encoded_key, self._encode), self.selected(params, cache)
        assert encoded.owners is not None and stage.owners is not None
        steps, owners = [("encode", encoded.transformer)], stage.owners
        if self._method.select.method != "none":
            columns = np.flatnonzero(np.isin(encoded.owners, owners)).tolist()
            select = ColumnTransformer([("keep", "passthrough", columns)])
            steps.append(("select", select.fit(encoded.fold.X_real[:1])))
        if self._method.reduce.target:
            stage = self._reduce(stage, params)
            steps.append(("reduce", stage.transformer))
        steps.append(("model", self.classifier(params, stage.fold)))
        return Stage(stage.fold, Pipeline(steps), owners)

    def classifier(self, params: Params, fold: Fold) -> Any:
        """The classifier as it ships, fitted on a preprocessed fold."""
        model = self._build("model", params)
        if hasattr(model, "kernel") and getattr(model, "max_iter", 0) > 0:
            # The cap is there to end hopeless trials. A refit has more rows, and should finish.
            model.max_iter = min(10 * model.max_iter, 2**31 - 1)
        return reference.fit(model, fold)

    @cached_property
    def rarest(self) -> int:
        """The number of training rows in the smallest class."""
        return int(np.bincount(self._dataset.y[self._train]).min())

    def _build(self, step: str, params: Params) -> Any:
        component = getattr(self._method, step)
        kind = pkgutil.resolve_name(component.target)
        return kind(**arguments(component, step, params, self._seed))

    def _encode(self) -> Stage:
        dataset = self._dataset
        # Two categories are one number, so that yes/no and 1/0 give the same result.
        sizes = np.array([len(dataset.levels.get(name, ())) for name in dataset.features])
        is_category = (sizes > 0) & (sizes != 2)
        numeric, categorical = np.flatnonzero(~is_category), np.flatnonzero(is_category)
        encoder = make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
        )
        if len(categorical):
            one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            encoder = ColumnTransformer(
                [("numeric", encoder, numeric), ("categorical", one_hot, categorical)]
            )
        X = np.ascontiguousarray(encoder.fit_transform(dataset.X[self._train]))
        owners = numeric
        if len(categorical):
            widths = [len(each) for each in encoder.named_transformers_["categorical"].categories_]
            owners = np.concatenate([numeric, np.repeat(categorical, widths)])
        fold = Fold(X, dataset.y[self._train], X, _transform(encoder, dataset.X[self._test], X))
        return Stage(fold, encoder, owners)

    def _resample(self, stage: Stage, params: Params) -> Stage:
        # A lone event has no neighbour to move towards, so it can only be repeated.
        if params.get("resample.k_neighbors") == 0:
            resampler = pkgutil.resolve_name("imblearn.over_sampling.RandomOverSampler")(
                random_state=self._seed
            )
        else:
            resampler = self._build("resample", params)
        X, y = resampler.fit_resample(stage.fold.X_fit, stage.fold.y_fit)
        return replace(stage, fold=replace(stage.fold, X_fit=np.ascontiguousarray(X), y_fit=y))

    def _keep(self, stage: Stage, params: Params) -> np.ndarray:
        """Whether each feature is selected."""
        if MASK in params:
            return np.frombuffer(params[MASK].encode(), np.uint8) == ord("1")
        if self._ranks is None:
            self._ranks = _rank_features(stage, self._dataset.y[self._train])
        return self._ranks < params.get("select.k", self._method.select.k)

    def _reduce(self, stage: Stage, params: Params) -> Stage:
        fold = stage.fold
        reducer = self._build("reduce", params).fit(fold.X_fit, fold.y_fit)
        X = np.ascontiguousarray(reducer.transform(fold.X_fit))
        real = X if fold.X_real is fold.X_fit else _transform(reducer, fold.X_real, X)
        return Stage(Fold(X, fold.y_fit, real, _transform(reducer, fold.X_test, X)), reducer)


def _key(params: Params, *steps: str) -> list[tuple[str, Any]]:
    return [item for item in params.items() if item[0].startswith(steps)]


def _transform(transformer: Any, X: np.ndarray, like: np.ndarray) -> np.ndarray:
    """The final fit has no test rows, and scikit-learn refuses an empty table."""
    return np.ascontiguousarray(transformer.transform(X)) if len(X) else like[:0]


def _take(stage: Stage, keep: np.ndarray) -> Stage:
    assert stage.owners is not None
    fold, columns = stage.fold, np.flatnonzero(keep[stage.owners])
    X = fold.X_fit.take(columns, axis=1)
    real = X if fold.X_real is fold.X_fit else fold.X_real.take(columns, axis=1)
    taken = Fold(X, fold.y_fit, real, fold.X_test.take(columns, axis=1))
    return Stage(taken, owners=stage.owners[columns])


def _rank_features(stage: Stage, y: np.ndarray) -> np.ndarray:
    """Each feature's rank by ANOVA F on the real rows. A category counts as its best level."""
    from sklearn.feature_selection import f_classif

    assert stage.owners is not None
    best = np.zeros(stage.owners.max() + 1)
    np.fmax.at(best, stage.owners, f_classif(stage.fold.X_real, y)[0])
    return np.argsort(np.argsort(-best, kind="stable"))
