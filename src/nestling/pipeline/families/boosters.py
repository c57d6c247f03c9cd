"""LightGBM, XGBoost and CatBoost.

Left alone, each takes every core, and the first two accept a misspelt parameter.
"""

import inspect
from typing import Any, ClassVar

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import (
    CLASS_WEIGHT,
    N_JOBS,
    POSITIVE,
    FastScorer,
    either,
    number,
    one_of,
    share,
    whole,
)


class LightGBM(Family):
    classes = ("lightgbm.LGBMClassifier",)
    words = "LightGBM"
    keeps = "splits"
    fast: ClassVar[FastScorer] = FastScorer(
        "boosted",
        takes={
            "n_estimators": whole(1),
            "learning_rate": POSITIVE,
            "num_leaves": whole(2, 1024),
            "max_depth": whole(-1),
            "min_child_samples": whole(0),
            "min_child_weight": number(0, 1e12),
            "min_split_gain": number(0, 1e12),
            "subsample": share,
            "subsample_freq": whole(0),
            "colsample_bytree": share,
            "reg_alpha": number(0, 1e12),
            "reg_lambda": number(0, 1e12),
            "extra_trees": one_of(True, False),
            "max_bin": whole(2, 255),
            "class_weight": CLASS_WEIGHT,
            "random_state": either(one_of(None), whole(0)),
        },
        ignores={"n_jobs": N_JOBS, "verbose": whole(-1), "verbosity": whole(-1)},
    )

    def parameters(self, model: Any) -> dict[str, Any]:
        """Its arguments and main parameters. An alias, such as `eta`, would lose to a default."""
        from lightgbm.basic import _ConfigAliases

        main_names = dict.fromkeys(_ConfigAliases._get_all_param_aliases())
        known = main_names | type(model)().get_params() | {"verbose": None}
        return known | {k: v for k, v in model.get_params().items() if k in known}

    def settle(self, model: Any, seed: int) -> None:
        given = model.get_params()
        quiet = {} if {"verbose", "verbosity"} & given.keys() else {"verbose": -1}
        threads = {"num_threads": 1} if "num_threads" in given else {}
        model.set_params(n_jobs=1, **quiet, **threads)

    def refusal(self, model: Any, tuned: set[str], n_classes: int) -> str | None:
        given = model.get_params()
        is_sampled = (
            given["subsample"] < 1
            or {"subsample", "bagging_fraction"} & tuned
            or given.get("bagging_fraction", 1) < 1
        )
        has_turns = (
            given["subsample_freq"]
            or given.get("bagging_freq")
            or {"subsample_freq", "bagging_freq"} & tuned
        )
        if is_sampled and not has_turns:
            return "LightGBM ignores subsample unless subsample_freq is set. Set that to 1."
        return _on_event_weight(model, tuned, n_classes)


class LightGBMValues(LightGBM):
    classes = ("lightgbm.LGBMRegressor",)
    fast = LightGBM.fast.without("class_weight", function="score_values")


class LightGBMHazards(Family):
    classes = ("nestling.BoostedCox",)
    words = "LightGBM on Cox's likelihood"
    keeps = "splits"
    fast = LightGBM.fast.without(
        *LightGBM.fast.ignores,
        *("class_weight", "min_child_weight", "min_split_gain", "reg_alpha"),
        module="survival_trees",
        function="score_boosted",
    )
    refusal = LightGBM.refusal


class XGBoost(Family):
    classes = ("xgboost.XGBClassifier", "xgboost.XGBRegressor")
    words = "XGBoost"
    keeps = "splits"

    def parameters(self, model: Any) -> dict[str, Any]:
        known = type(model)().get_params()
        return {name: value for name, value in model.get_params().items() if name in known}

    def settle(self, model: Any, seed: int) -> None:
        model.set_params(n_jobs=1)

    def refusal(self, model: Any, tuned: set[str], n_classes: int) -> str | None:
        return _on_event_weight(model, tuned, n_classes)


class CatBoost(Family):
    classes = ("catboost.CatBoostClassifier", "catboost.CatBoostRegressor")
    words = "CatBoost"
    keeps = "splits"

    def parameters(self, model: Any) -> dict[str, Any]:
        """Its `get_params` has only those that were set."""
        return dict.fromkeys(inspect.signature(type(model)).parameters) | model.get_params()

    def settle(self, model: Any, seed: int) -> None:
        given = model.get_params().keys()
        model.set_params(thread_count=1, allow_writing_files=False)
        if not given & {"random_seed", "random_state"}:
            model.set_params(random_seed=seed)
        if not given & {"verbose", "verbose_eval", "silent", "logging_level"}:
            model.set_params(logging_level="Silent")


def _on_event_weight(model: Any, tuned: set[str], n_classes: int) -> str | None:
    is_set = "scale_pos_weight" in tuned or model.get_params().get("scale_pos_weight") is not None
    return (
        "scale_pos_weight is ignored with more than two classes."
        if is_set and n_classes > 2
        else None
    )
