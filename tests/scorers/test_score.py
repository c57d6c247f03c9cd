import numpy as np
import pytest
from sklearn import svm
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from nestling.pipeline.learner import Learner
from nestling.scorers.cache import Cache
from nestling.scorers.fold import FitError, Fold

TRIALS = [
    (svm.SVC, {"C": 200, "gamma": 0.05}),
    (svm.SVC, {"C": 0.1, "gamma": 4}),
    (svm.SVC, {"kernel": "linear", "C": 3}),
    (svm.SVC, {"kernel": "poly", "coef0": 1}),
    (LogisticRegression, {"C": 10}),
    (LogisticRegression, {"C": 0.01, "class_weight": "balanced"}),
    (LogisticRegression, {"solver": "saga", "l1_ratio": 0.5}),
    (KNeighborsClassifier, {"n_neighbors": 100, "weights": "distance"}),
    (KNeighborsClassifier, {"n_neighbors": 3}),
    (KNeighborsClassifier, {"n_neighbors": 3, "p": 1}),
    (RidgeClassifier, {"alpha": 3}),
    (RidgeClassifier, {"alpha": 3, "class_weight": "balanced"}),
]


class SVC(svm.SVC):
    def decision_function(self, X):
        return -super().decision_function(X)


def assert_same(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(a.test, b.test)
        np.testing.assert_array_equal(a.train, b.train)


@pytest.mark.parametrize("counts", [(330, 140), (170, 110, 65)])
@pytest.mark.parametrize("budget", [0, 2**20, 2**28])
def test_scores_depend_on_neither_history_nor_budget(table, counts, budget):
    data, cache = table(3, counts, quirk="duplicates"), Cache(budget)
    alone = [data.scores(*trial, True) for trial in TRIALS]
    for index in np.random.default_rng(budget).permutation(2 * len(TRIALS)) % len(TRIALS):
        assert_same(data.scores(*TRIALS[index], True, cache), alone[index])


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (GaussianNB, {}),
        (SVC, {}),
        (svm.SVC, {"kernel": "sigmoid"}),
        (svm.SVC, {"class_weight": {0: 1, 1: 9}}),
        (LogisticRegression, {"fit_intercept": False}),
        (LogisticRegression, {"solver": "liblinear", "random_state": 0}),
        (KNeighborsClassifier, {"p": 3}),
        (RidgeClassifier, {"positive": True}),
    ],
)
def test_what_is_not_covered_uses_the_reference(table, estimator, params):
    data = table()
    assert_same(data.scores(estimator, params, True), data.scores(estimator, params, False))


@pytest.mark.parametrize("estimator", [svm.SVC, LogisticRegression, KNeighborsClassifier])
@pytest.mark.parametrize(("offset", "scale"), [(1e7, 1), (0, 1e25)])
def test_values_that_float32_would_spoil_use_the_reference(table, estimator, offset, scale):
    plain = table().folds[0]
    X, X_test = plain.X_fit * scale + offset, plain.X_test * scale + offset
    fold = Fold(X, plain.y_fit, X, X_test)
    assert_same(*([Learner(estimator()).score({}, fold, Cache(0), fast)] for fast in (True, False)))


@pytest.mark.parametrize(
    ("estimator", "params", "message"),
    [
        (svm.SVC, {"C": -1}, "'C' parameter"),
        (svm.SVC, {"gamma": "big"}, "'gamma' parameter"),
        (svm.SVC, {"degree": 2.5}, "'degree' parameter"),
        (svm.SVC, {"colour": 1}, "colour"),
        (LogisticRegression, {"l1_ratio": 0.5}, "lbfgs"),
        (KNeighborsClassifier, {"n_neighbors": 0}, "'n_neighbors' parameter"),
        (KNeighborsClassifier, {"n_neighbors": 5000}, "n_samples_fit"),
    ],
)
def test_invalid_parameters_fail_as_in_scikit_learn(table, estimator, params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        table().scores(estimator, params, True)


def test_scores_that_are_not_finite_fail_the_fit(table, recwarn):
    with pytest.raises(FitError, match="not finite"):
        table(quirk="constant").scores(GaussianNB, {"var_smoothing": 0}, True)
    assert not recwarn
