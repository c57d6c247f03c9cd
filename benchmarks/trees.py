"""A tracked tree job against scikit-learn's untracked search: python benchmarks/trees.py TABLE

TABLE is a CSV of numbers with the outcome `y`. Both tune for 100 trials on 5 inner folds, in each
of 5 outer folds and on all rows. Times are CPU seconds, and leave out imports.
"""

import sys
import tempfile
import time

import numpy as np
import pandas as pd
from racing import cpu_seconds
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RandomizedSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

import nestling
from nestling.results import JobResult

CLASSES = {
    "random_forest": RandomForestClassifier(class_weight="balanced"),
    "boosting": HistGradientBoostingClassifier(class_weight="balanced", early_stopping=False),
}


def plain_search(model: str, table: pd.DataFrame, ours: JobResult) -> float:
    """The outer AUC of a random search over the same ranges, on the same outer folds."""
    ranges = {}
    for name, each in ours.method.space.ranges().items():
        spread = (
            stats.loguniform(each.low, each.high)
            if each.log
            else stats.uniform(each.low, each.high - each.low)
        )
        values = spread.rvs(1000, random_state=0)
        ranges[name.replace(".", "__")] = values.round().astype(int) if each.is_integer else values
    pipeline = Pipeline([("impute", SimpleImputer(strategy="median")), ("model", CLASSES[model])])
    search = RandomizedSearchCV(pipeline, ranges, n_iter=100, scoring="roc_auc", random_state=0)
    X, rows, tested = table.drop(columns="y"), np.arange(len(table)), ours.predictions
    tests = [tested.row[tested.fold == fold] for fold in range(5)]
    folds = [(np.setdiff1d(rows, test), test) for test in tests]
    search.fit(X, table["y"])
    return cross_val_score(search, X, table["y"], cv=folds, scoring="roc_auc").mean()


def main(file: str) -> None:
    table = pd.read_csv(file)
    for model in CLASSES:
        with tempfile.TemporaryDirectory() as store:
            settings = {
                "model": model,
                "cv": {"repeats": 1, "inner_repeats": 1},
                "tracking.uri": store,
            }
            nestling.evaluate(n_trials=1, **settings)  # This starts the workers.
            found = {}
            for pruner in ("none", "race"):
                start = cpu_seconds()
                result = nestling.evaluate(table, "y", pruner=pruner, **settings)
                found[pruner] = cpu_seconds() - start, result.estimate.value
        start = time.process_time()
        with threadpool_limits(1):
            area = plain_search(model, table, result)
        plain = time.process_time() - start
        print(f"{model}: scikit-learn {plain:.0f} s, AUC {area:.3f}")
        for pruner, (seconds, area) in found.items():
            print(f"  pruner={pruner}: {seconds:.1f} s, {plain / seconds:.1f}x, AUC {area:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
