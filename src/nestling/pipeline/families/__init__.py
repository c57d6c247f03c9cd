"""The kinds of model that Nestling knows something about. Any other gets the defaults."""

from typing import Any

from nestling.pipeline.families import boosters, knn, linear, spline, svc, trees
from nestling.pipeline.families.family import Family

FAMILIES: tuple[Family, ...] = (
    svc.SupportVectors(),
    linear.Logistic(),
    linear.Ridge(),
    spline.Spline(),
    knn.Neighbours(),
    trees.Forest(),
    trees.Boosting(),
    boosters.LightGBM(),
    boosters.XGBoost(),
    boosters.CatBoost(),
    svc.SupportVectorValues(),
    linear.RidgeValues(),
    linear.ElasticNetValues(),
    spline.SplineValues(),
    knn.NeighbourValues(),
    trees.ForestValues(),
    trees.BoostingValues(),
    boosters.LightGBMValues(),
    linear.Cox(),
    spline.SplineHazards(),
    trees.ForestHazards(),
    boosters.LightGBMHazards(),
)


def family_named(target: str | None) -> Family:
    """By a dotted name alone, as for a stored job whose package is not installed."""
    parts = str(target).split(".")
    short = f"{parts[0]}.{parts[-1]}"
    return next((family for family in FAMILIES if short in family.classes), Family())


def family_of(model: Any) -> Family:
    """That of its class, or else of the nearest class that it inherits from."""
    found = (family_named(f"{kind.__module__}.{kind.__name__}") for kind in type(model).__mro__)
    return next((family for family in found if family.classes), Family())
