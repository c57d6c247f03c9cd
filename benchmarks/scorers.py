"""Time per trial of the fast scorers, against a scikit-learn pipeline on the same five folds.

    python benchmarks/scorers.py [--tables small,large] [--models svm,knn]

The tables are synthetic, and the parameters are drawn at random from the default ranges. The fast
time is the mean of a 100-trial study, with its preprocessing and set-up. The pipeline (impute,
scale, fit, score the test rows) runs the first 16 of those trials, or more within `--seconds`.
Under `wrapper`, each trial keeps a new random half of the columns. Times are CPU time, one thread.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.stats import qmc
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from nestling.pipeline.learner import Learner
from nestling.predictor.rule import raw_scores
from nestling.scorers.cache import Cache, memory_budget
from nestling.scorers.fold import Fold

Trial = tuple[dict[str, Any], np.ndarray | None]

TABLES = {
    "small": (160, 22, [0.75, 0.25]),
    "medium": (450, 30, [0.65, 0.35]),
    "large": (3500, 28, [0.85, 0.15]),
    "wide": (120, 1000, [0.7, 0.3]),
    "five-class": (400, 20, [0.4, 0.25, 0.15, 0.12, 0.08]),
}
MODELS: dict[str, tuple[type, Callable[[float, float], dict[str, Any]]]] = {
    "svm": (
        SVC,
        lambda u, v: {
            "C": 2 ** (15 * u - 5),
            "gamma": 2 ** (18 * v - 15),
            "class_weight": "balanced",
            "max_iter": 1_000_000,
        },
    ),
    "logreg": (
        LogisticRegression,
        lambda u, v: {"C": 10 ** (6 * u - 4), "class_weight": "balanced", "max_iter": 1000},
    ),
    "knn": (KNeighborsClassifier, lambda u, v: {"n_neighbors": 1 + int(50 * u)}),
}


class Study:
    def __init__(self, table: str, estimator: type) -> None:
        rows, columns, shares = TABLES[table]
        self.X, self.y = make_classification(
            rows, columns, n_informative=8, n_classes=len(shares), weights=shares, random_state=0
        )
        self.splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(self.X, self.y))
        self.estimator = estimator

    def pipeline(self, trials: list[Trial]) -> Iterator[list[np.ndarray]]:
        for params, mask in trials:
            X, scores = self.X if mask is None else self.X[:, mask], []
            for train, test in self.splits:
                model = make_pipeline(*preprocessing(), self.estimator(**params))
                scores.append(raw_scores(model.fit(X[train], self.y[train]), X[test]))
            yield scores

    def fast(self, trials: list[Trial]) -> Iterator[list[np.ndarray]]:
        cache, folds = Cache(memory_budget(2)), []
        for train, test in self.splits:
            X = make_pipeline(*preprocessing()).fit(self.X[train]).transform(self.X)
            X_fit = X[train]
            folds.append(Fold(X_fit, self.y[train], X_fit, X[test]))
        learner = Learner(self.estimator())
        for params, mask in trials:
            used = folds if mask is None else (subset(fold, mask) for fold in folds)
            yield [learner.score(params, fold, cache, True).test for fold in used]

    def auc(self, scores: list[np.ndarray]) -> float:
        events = np.eye(self.y.max() + 1)[self.y, -scores[0].shape[1] :]
        pairs = zip(self.splits, scores, strict=True)
        return float(np.mean([roc_auc_score(events[test], each) for (_, test), each in pairs]))


def preprocessing() -> tuple[Any, ...]:
    return SimpleImputer(strategy="median"), StandardScaler()


def subset(fold: Fold, mask: np.ndarray) -> Fold:
    X_fit = fold.X_fit.compress(mask, axis=1)
    return Fold(X_fit, fold.y_fit, X_fit, fold.X_test.compress(mask, axis=1))


def timed(run: Iterator[list[np.ndarray]], seconds: float) -> tuple[float, list[list[np.ndarray]]]:
    """Milliseconds per trial, and the scores. It stops at a power of two, as Sobol points need."""
    start, results = time.process_time(), []
    for scores in run:
        results.append(scores)
        if len(results) in (16, 32, 64) and time.process_time() - start > seconds:
            break
    return 1000 * (time.process_time() - start) / len(results), results


def compare(table: str, model: str, wrapper: bool, seconds: float) -> str:
    estimator, decode = MODELS[model]
    study, random = Study(table, estimator), np.random.default_rng(0)
    n_columns = study.X.shape[1]
    trials = [
        (decode(*point), random.permutation(n_columns) % 2 == 0 if wrapper else None)
        for point in qmc.Sobol(2, rng=0).random(128)[:100].tolist()
    ]
    # Compiled code is loaded once in a process, not once in a study.
    list(study.fast(trials[:8]))
    fast, ours = timed(study.fast(trials), np.inf)
    slow, theirs = timed(study.pipeline(trials), seconds)
    gap = max(abs(study.auc(a) - study.auc(b)) for a, b in zip(ours, theirs, strict=False))
    select = "wrapper" if wrapper else "none"
    return f"{table:11}{model:8}{select:9}{slow:10.1f}{fast:9.2f}{slow / fast:7.0f}x{gap:9.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", default=",".join(TABLES))
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--seconds", type=float, default=0.5)
    args = parser.parse_args()
    print(f"{'table':11}{'model':8}{'select':8}pipeline ms  fast ms   ratio  AUC gap")
    with threadpool_limits(1):
        for table in args.tables.split(","):
            for model in args.models.split(","):
                for wrapper in (False, True):
                    print(compare(table, model, wrapper, args.seconds), flush=True)


if __name__ == "__main__":
    main()
