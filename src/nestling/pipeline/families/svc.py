"""The support vector machine."""

from typing import Any, ClassVar

import numpy as np

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import (
    CLASS_WEIGHT,
    POSITIVE,
    SEED,
    TOLERANCE,
    FastScorer,
    either,
    number,
    one_of,
    whole,
)


class SupportVectors(Family):
    classes = ("sklearn.SVC",)
    words = "a support vector machine"
    keeps = "rows"
    weights_only_if_told = True
    fast: ClassVar[FastScorer] = FastScorer(
        "svm",
        takes={
            "C": POSITIVE,
            "kernel": one_of("rbf", "poly", "linear"),
            "degree": whole(1, 20),
            "gamma": either(POSITIVE, one_of("scale", "auto")),
            "coef0": number(-1e6, 1e6),
            "class_weight": CLASS_WEIGHT,
            "tol": TOLERANCE,
            "max_iter": either(whole(1), one_of(-1)),
        },
        ignores={
            "cache_size": POSITIVE,
            "random_state": SEED,
            "decision_function_shape": one_of("ovr"),
        },
    )

    def for_refit(self, model: Any) -> None:
        # The cap is there to end hopeless trials. A refit has more rows, and should finish.
        if getattr(model, "max_iter", 0) > 0:
            model.max_iter = min(10 * model.max_iter, 2**31 - 1)

    def coefficients(self, model: Any) -> np.ndarray | None:
        """With more than two classes they are for pairs of classes, and say little."""
        return super().coefficients(model) if len(model.classes_) == 2 else None


class SupportVectorValues(SupportVectors):
    classes = ("nestling.UnitlessSVR",)
    words = "support vector regression"
    fast = FastScorer(
        "unitless",
        takes={
            k: v for k, v in SupportVectors.fast.takes.items() if k not in ("class_weight", "tol")
        }
        | {"epsilon": number(0, 1e6)},
        ignores={},
        function="score_svr",
    )
