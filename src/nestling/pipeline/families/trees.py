"""scikit-learn's forest and boosting."""

from typing import ClassVar

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import (
    CLASS_WEIGHT,
    N_JOBS,
    POSITIVE,
    SEED,
    FastScorer,
    either,
    number,
    one_of,
    share,
    whole,
)


class Forest(Family):
    classes = ("sklearn.RandomForestClassifier",)
    words = "a random forest"
    keeps = "splits"
    weights_only_if_told = True
    fast: ClassVar[FastScorer] = FastScorer(
        "forest",
        takes={
            "n_estimators": whole(1),
            "max_depth": either(one_of(None), whole(1)),
            "min_samples_split": whole(2),
            "min_samples_leaf": whole(1),
            "max_features": either(one_of("sqrt", "log2", None), share, whole(1)),
            "class_weight": CLASS_WEIGHT,
            "random_state": SEED,
        },
        ignores={"n_jobs": N_JOBS, "criterion": one_of("gini"), "bootstrap": one_of(True)},
    )


class Boosting(Family):
    classes = ("sklearn.HistGradientBoostingClassifier",)
    words = "gradient boosting"
    keeps = "splits"
    weights_only_if_told = True
    fast: ClassVar[FastScorer] = FastScorer(
        "boosted",
        takes={
            "learning_rate": POSITIVE,
            "max_iter": whole(1),
            "max_leaf_nodes": whole(2, 1024),
            "max_depth": either(one_of(None), whole(1)),
            "min_samples_leaf": whole(1),
            "l2_regularization": number(0, 1e12),
            "max_features": share,
            "early_stopping": one_of(False),
            "class_weight": CLASS_WEIGHT,
            "random_state": either(one_of(None), whole(0)),
        },
        ignores={},
        function="score_as_sklearn",
    )


class ForestValues(Forest):
    classes = ("sklearn.RandomForestRegressor",)
    fast = Forest.fast.without("class_weight", "criterion", function="score_values")


class ForestHazards(Forest):
    classes = ("nestling.LogRankForest",)
    words = "a random forest on log-rank scores"
    fast = Forest.fast.without(
        *Forest.fast.ignores,
        "class_weight",
        "min_samples_split",
        module="survival_trees",
        function="score_forest",
    )


class BoostingValues(Boosting):
    classes = ("sklearn.HistGradientBoostingRegressor",)
    fast = Boosting.fast.without("class_weight", function="score_values_as_sklearn")
