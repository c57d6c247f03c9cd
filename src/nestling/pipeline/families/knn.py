"""k nearest neighbours."""

from typing import ClassVar

from nestling.pipeline.families.family import Family
from nestling.scorers.covered import N_JOBS, FastScorer, one_of, whole


class Neighbours(Family):
    classes = ("sklearn.KNeighborsClassifier",)
    words = "a k-nearest-neighbours classifier"
    keeps = "rows"
    weights_only_if_told = True
    breaks_ties_by_order = True
    fast: ClassVar[FastScorer] = FastScorer(
        "neighbours",
        takes={
            "n_neighbors": whole(1),
            "weights": one_of("uniform", "distance"),
            "p": one_of(1, 2, 1.0, 2.0),
            "metric": one_of("minkowski", "euclidean", "manhattan"),
        },
        ignores={
            "algorithm": one_of("auto", "brute", "kd_tree", "ball_tree"),
            "leaf_size": whole(1),
            "n_jobs": N_JOBS,
        },
    )

    def limits(self, n_rows: int) -> dict[str, int]:
        return {"n_neighbors": n_rows}


class NeighbourValues(Neighbours):
    classes = ("sklearn.KNeighborsRegressor",)
    words = "k-nearest-neighbours regression"
    fast = Neighbours.fast._replace(function="score_values")
