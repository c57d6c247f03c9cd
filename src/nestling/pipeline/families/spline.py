"""The additive model."""

from typing import Any

import numpy as np

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import CLASS_WEIGHT, POSITIVE, FastScorer, whole


class Spline(Family):
    classes = ("nestling.SplineClassifier",)
    words = "additive logistic regression with splines"
    keeps = "coefficients"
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


def knots_of(shipped: Any) -> dict[int, np.ndarray]:
    """Those of each curved column. Any other classifier has none."""
    basis = getattr(shipped, "named_steps", {}).get("basis")
    for name, splines, columns in getattr(basis, "transformers_", ()):
        if name == "curved":
            pairs = zip(columns, splines.bsplines_, strict=True)
            return {column: each.t[each.k : -each.k] for column, each in pairs}
    return {}
