"""The additive models."""

from typing import Any, ClassVar

import numpy as np

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import CLASS_WEIGHT, POSITIVE, FastScorer, number, whole

_PENALISED = {"alpha": number(1e-8, 1e12), "curvature": POSITIVE, "n_knots": whole(2)}


class Spline(Family):
    classes: ClassVar[tuple[str, ...]] = ("nestling.SplineClassifier",)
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


class SplineValues(Spline):
    classes = ("nestling.SplineRegressor",)
    words = "additive regression with splines"
    fast = FastScorer("additive", takes=_PENALISED, ignores={}, function="score_values")


class SplineHazards(Spline):
    classes = ("nestling.SplineCox",)
    words = "additive Cox regression with splines"
    fast = FastScorer("additive", takes=_PENALISED, ignores={}, function="score_hazards")


def knots_of(shipped: Any) -> dict[int, np.ndarray]:
    """The knots of each curved column of a fitted spline model. Any other model has none."""
    basis = getattr(shipped, "named_steps", {}).get("basis")
    for name, splines, columns in getattr(basis, "transformers_", ()):
        if name == "curved":
            pairs = zip(columns, splines.bsplines_, strict=True)
            return {column: each.t[each.k : -each.k] for column, each in pairs}
    return {}
