"""Penalised linear models."""

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import (
    CLASS_WEIGHT,
    POSITIVE,
    SEED,
    TOLERANCE,
    FastScorer,
    number,
    one_of,
    whole,
)


class Logistic(Family):
    classes = ("sklearn.LogisticRegression",)
    words = "logistic regression"
    keeps = "coefficients"
    weights_only_if_told = is_additive = True
    fast = FastScorer(
        "logistic",
        takes={
            "C": POSITIVE,
            "l1_ratio": number(0, 1),
            "class_weight": CLASS_WEIGHT,
            "solver": one_of("lbfgs", "saga"),
            "tol": TOLERANCE,
            "max_iter": whole(1),
            "random_state": SEED,
        },
        ignores={"fit_intercept": one_of(True)},
    )


class Ridge(Family):
    classes = ("sklearn.RidgeClassifier",)
    words = "a least-squares linear support vector machine"
    keeps = "coefficients"
    weights_only_if_told = is_additive = True
    fast = FastScorer(
        "ridge",
        takes={"alpha": number(1e-8, 1e12), "class_weight": CLASS_WEIGHT},
        ignores={"fit_intercept": one_of(True), "random_state": SEED},
    )


class RidgeValues(Family):
    classes = ("sklearn.Ridge",)
    words = "ridge regression"
    keeps = "coefficients"
    is_additive = True
    fast = FastScorer(
        "ridge",
        takes={"alpha": number(1e-8, 1e12)},
        ignores={"fit_intercept": one_of(True), "random_state": SEED},
        function="score_values",
    )


class ElasticNetValues(Family):
    classes = ("nestling.UnitlessElasticNet",)
    words = "elastic-net regression"
    keeps = "coefficients"
    is_additive = True
    fast = FastScorer(
        "unitless",
        takes={"alpha": POSITIVE, "l1_ratio": number(0, 1)},
        ignores={},
        function="score_elastic_net",
    )


class Cox(Family):
    classes = ("nestling.CoxRegression",)
    words = "Cox regression"
    keeps = "coefficients"
    is_additive = True
    fast = FastScorer("cox", takes={"alpha": number(0, 1e12), "l1_ratio": number(0, 1)}, ignores={})
