"""LightGBM, XGBoost and CatBoost. Left alone, each takes every core, and two take any name."""

import inspect
from typing import Any

from nestling.pipeline.families.family import Family


class LightGBM(Family):
    classes = ("lightgbm.LGBMClassifier",)
    words = "LightGBM"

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


class XGBoost(Family):
    classes = ("xgboost.XGBClassifier",)
    words = "XGBoost"

    def parameters(self, model: Any) -> dict[str, Any]:
        known = type(model)().get_params()
        return {name: value for name, value in model.get_params().items() if name in known}

    def settle(self, model: Any, seed: int) -> None:
        model.set_params(n_jobs=1)


class CatBoost(Family):
    classes = ("catboost.CatBoostClassifier",)
    words = "CatBoost"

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
