"""`TunedClassifier`: one study as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nestling.config.compose import compose_jobs
from nestling.config.from_python import from_python
from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.lone_study import fit_alone
from nestling.settings import Method, Threshold
from nestling.stats.metrics import tuned_metric
from nestling.sweep.prepare import suited
from nestling.tasks import TASKS

OUTSIDE_A_STUDY = (
    *("dataset", "tracking", "compute", "protocol", "permutations", "n_jobs", "force", "label"),
    *("unit", "experiment", "trial_timeout", "cv.outer", "cv.repeats", "cv.test_size"),
    *("cv.splitter", "task", "horizon", "log_target"),
)


class TunedClassifier(ClassifierMixin, BaseEstimator):
    """Tunes, calibrates and fits on the rows that it is given, as a job does for its final model.

    It gives no estimate, tracks nothing and runs in the calling process. Like any estimator, it
    takes its table on trust: none of the checks for leaks, ids or units apply. Columns of text or
    of pandas categories are categories, the others are numbers, and NaN is a gap.

    Args:
        model: A model's name, or a scikit-learn classifier.
        space: What to tune, by name or as a dictionary. None is a named model's own space, and
            nothing for an object.
        sampler: A sampler's name.
        n_trials: The number of points to try. None is 100 or, for a blend, its starting points.
        metric: What to tune for. Of two classes, the event is the last of `classes_`.
        threshold: A decision rule, such as `{"rule": "youden"}`. None predicts the likeliest
            class, as scikit-learn's classifiers do, which may never be a rare event.
        settings: Further keys of `evaluate` that concern one study, such as
            `{"impute": "knn", "cv": {"inner": 3}}`.
        random_state: The seed. None is 0.

    Attributes:
        classes_: The classes, sorted.
        best_params_: The values that the search chose, such as `model.C`.
        best_score_: Their score on the inner folds. It was picked for being high, so it is no
            estimate: use `evaluate` for that.
        pipeline_: The fitted steps and classifier, before calibration.
        threshold_: The probability from which the event is predicted, if a rule set one.

    Example:
        >>> from sklearn.datasets import load_breast_cancer
        >>> X, y = load_breast_cancer(return_X_y=True)
        >>> model = nestling.TunedClassifier(model="svm", sampler="cs_pso", n_trials=20).fit(X, y)
        >>> sorted(model.best_params_)
        ['model.C', 'model.gamma']
        >>> model.predict_proba(X[:3]).shape
        (3, 2)
    """

    def __init__(
        self,
        model: Any = "svm",
        space: Any = None,
        sampler: Any = "tpe",
        n_trials: int | None = None,
        metric: Any = "roc_auc",
        threshold: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.space = space
        self.sampler = sampler
        self.n_trials = n_trials
        self.metric = metric
        self.threshold = threshold
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` is the patient of each row. A patient's rows stay in one inner fold."""
        method = compose_jobs(self._overrides())[0].method
        self._learn_categories(X)
        X, y = validate_data(self, self._coded(X), y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise NestlingError("y has only one class, and a classifier needs two.")
        features = tuple(map(str, getattr(self, "feature_names_in_", range(X.shape[1]))))
        levels = self._encoder.categories_ if self._encoder else []
        dataset = Dataset(
            name="X",
            X=np.ascontiguousarray(X),
            y=codes,
            features=features,
            levels={
                features[column]: tuple(map(str, own[~pd.isna(own)]))
                for column, own in zip(self._categorical, levels, strict=True)
            },
            classes=tuple(map(str, self.classes_)),
            class_values=tuple(self.classes_.tolist()),
            rows=np.arange(len(X)),
            groups=_patients(groups, len(X)),
        )
        method = suited(*TASKS[method.task].pose(method, dataset))
        self._fitted, summary = fit_alone(self._as_it_predicts(method), dataset)
        self.best_params_, self.best_score_ = summary.params, summary.inner[method.metric]
        self.pipeline_ = self._fitted.pipeline
        self.threshold_ = summary.threshold if self.threshold else None
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, with a column for each of `classes_`."""
        return self._predict(X)[1]

    def predict(self, X: Any) -> np.ndarray:
        """The class by the decision rule, or else the likeliest."""
        decided, probabilities = self._predict(X)
        return self.classes_[decided if self.threshold else probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self, "pipeline_")
        X = validate_data(
            self, self._coded(X), reset=False, dtype=float, ensure_all_finite="allow-nan"
        )
        return self._fitted.predict_coded(X)

    def _as_it_predicts(self, method: Method) -> Method:
        """With no rule, `predict` gives the likeliest class, so trials must be scored on that."""
        own = method.own_metric
        if self.threshold:
            return method
        if len(self.classes_) == 2:
            return method.model_copy(update={"threshold": Threshold(rule="fixed", value=0.5)})
        if tuned_metric(method).uses_threshold or (own and own.takes != "probabilities"):
            raise NestlingError(
                f"With more than two classes, {method.metric} needs a decision rule. Set "
                "threshold={'rule': 'model'} or {'rule': 'youden'}."
            )
        return method

    def _overrides(self) -> dict[str, str]:
        names = ("model", "space", "sampler", "n_trials", "metric", "threshold")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        further = from_python(self.settings or {})
        for key in further:
            root = key.partition(".")[0]
            if key in OUTSIDE_A_STUDY or root in OUTSIDE_A_STUDY:
                raise NestlingError(f"{key} does not apply to TunedClassifier. Use evaluate.")
            if root in ("threshold", "seed") or key in names:
                raise NestlingError(f"Give {root} as an argument of its own, and not in settings.")
        return from_python(given | {"seed": self.random_state or 0}) | further

    def _learn_categories(self, X: Any) -> None:
        kinds = X.dtypes if isinstance(X, pd.DataFrame) else []
        self._categorical = [i for i, k in enumerate(kinds) if not pd.api.types.is_numeric_dtype(k)]
        self._encoder = None
        if self._categorical:
            # A new category is a gap.
            encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
            self._encoder = encoder.fit(self._category_cells(X))

    def _coded(self, X: Any) -> Any:
        if self._encoder is None:
            return X
        coded = pd.DataFrame(X).copy()
        codes = self._encoder.transform(self._category_cells(coded))
        for column, values in zip(self._categorical, np.asarray(codes).T, strict=True):
            coded.isetitem(column, values)
        return coded

    def _category_cells(self, X: pd.DataFrame) -> np.ndarray:
        return X.iloc[:, self._categorical].astype(object).to_numpy(na_value=np.nan)


def _patients(groups: Any, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    numbers = pd.factorize(np.asarray(groups).ravel())[0]
    if len(numbers) != n_rows or numbers.min() < 0:
        raise NestlingError("groups must name a patient for each row of X.")
    return numbers
