"""The additive model."""

from typing import Any

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import CLASS_WEIGHT, POSITIVE, FastScorer, whole


class Spline(Family):
    classes = ("nestling.SplineClassifier",)
    words = "additive logistic regression with splines"
    weights_only_if_told = is_additive = True
    fast = FastScorer(
        "additive",
        takes={
            "C": POSITIVE,
            "curvature": POSITIVE,
            "n_knots": whole(2),
            "class_weight": CLASS_WEIGHT,
        },
        ignores={},
    )

    def shipped(self, model: Any) -> Any:
        return model.pipeline_
