"""Times to an event and numbers, against other tools on the same outer folds.

    python benchmarks/outcome_peers.py accuracy FOLDER [SEED]
    python benchmarks/outcome_peers.py speed TABLE

A table's outcome is `time` and `event`, or `y`. The survival peers need scikit-survival, which is
under the GPL and no dependency: put `uv run --with scikit-survival` before the command.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from lightgbm import LGBMRegressor
from processes import NESTLING, measure
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import nestling
from nestling.config.compose import compose_jobs
from nestling.results import JobResult

N_TRIALS = 100


def prepared(model: Any) -> Pipeline:
    steps = {"impute": SimpleImputer(strategy="median"), "scale": StandardScaler(), "model": model}
    return Pipeline(list(steps.items()))


def posed(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, dict[str, str]]:
    """Features and outcome for a peer, and the settings for Nestling."""
    outcome = ["event", "time"] if "event" in table else ["y"]
    X = pd.get_dummies(table.drop(columns=outcome), drop_first=True).to_numpy(float)
    if outcome == ["y"]:
        return X, table["y"].to_numpy(float), {"dataset.target": "y", "task": "regression"}
    y = np.array(table[outcome].to_records(index=False), [("event", bool), ("time", float)])
    return X, y, {"dataset.target": "event", "dataset.time": "time"}


def peers(y: np.ndarray) -> dict[str, Any]:
    if y.dtype.names:
        from sksurv.ensemble import RandomSurvivalForest
        from sksurv.linear_model import CoxPHSurvivalAnalysis

        forest = RandomSurvivalForest(200, min_samples_leaf=10, low_memory=True, random_state=0)
        return {"ridge Cox": CoxPHSurvivalAnalysis(alpha=10), "survival forest": forest}
    boosting = {"learning_rate": 0.025, "num_leaves": 5, "extra_trees": True, "reg_lambda": 5}
    boosting |= {"subsample": 0.7, "subsample_freq": 1, "colsample_bytree": 0.5, "verbose": -1}
    return {
        "ridge": RidgeCV(np.logspace(-2, 4, 13)),
        "forest": RandomForestRegressor(200, min_samples_leaf=5, max_features=0.33, random_state=0),
        "LightGBM": LGBMRegressor(n_estimators=300, n_jobs=1, **boosting),
    }


def on_the_same_folds(model: Any, X: np.ndarray, y: np.ndarray, ours: JobResult) -> float:
    """As Nestling does, it takes the mean C over folds, and the R² of all predictions."""
    tested, scores, predicted = ours.predictions, [], np.zeros(ours.n_predictions)
    for own in (tested.split == split for split in np.unique(tested.split)):
        test = tested.row[own]
        fitted = prepared(clone(model)).fit(np.delete(X, test, 0), np.delete(y, test))
        if y.dtype.names:
            scores.append(fitted.score(X[test], y[test]))
        else:
            predicted[own] = fitted.predict(X[test])
    return float(np.mean(scores)) if scores else r2_score(y[tested.row], predicted)


def tables(folder: str) -> Iterator[tuple[Path, pd.DataFrame]]:
    for file in sorted(Path(folder).glob("*.csv")):
        table = pd.read_csv(file)
        if "event" in table or table["y"].nunique() > 2:
            yield file, table


def accuracy(folder: str, seed: str = "0") -> None:
    rows: dict[str, dict] = {"regression": {}, "survival": {}}
    for file, table in tables(folder):
        X, y, settings = posed(table)
        ours = nestling.evaluate(
            model="auto",
            seed=int(seed),
            **settings,
            **{"dataset.path": file, "tracking.enabled": False},
        )
        untuned = ours.yardstick_estimates[ours.untuned[0]][ours.method.metric]
        row = {"auto": ours.estimate.value, "untuned": untuned.value}
        row |= {name: on_the_same_folds(model, X, y, ours) for name, model in peers(y).items()}
        row |= {f"({member.name})": member.estimate.value for member in ours.members}
        rows[ours.method.task][file.stem] = row
        print(file.stem, {name: round(value, 3) for name, value in row.items()}, flush=True)
    for found in (pd.DataFrame(each).T for each in rows.values()):
        print(pd.concat([found, found.mean().to_frame("mean").T]).round(4).to_string())


def plain_sweep(
    X: np.ndarray, y: np.ndarray, models: dict[str, Any], task: dict[str, str]
) -> float:
    """Seconds for a random search of the same spaces, in five outer folds and on all rows."""
    start = time.perf_counter()
    for name, model in models.items():
        ranges = {}
        for key, each in compose_jobs({"model": name} | task)[0].method.space.ranges().items():
            values = each.choices or (
                stats.loguniform(each.low, each.high).rvs(1000, random_state=0)
                if each.log
                else np.arange(each.low, each.high + 1)
            )
            # scikit-survival's penalty is on the sum over the rows, and ours on their mean.
            ranges[key.replace(".", "__")] = values * 0.64 * len(y) if name == "cox" else values
        inner = KFold(5, shuffle=True, random_state=0)
        search = RandomizedSearchCV(prepared(model), ranges, n_iter=N_TRIALS, cv=inner, n_jobs=2)
        with parallel_config("loky", inner_max_num_threads=1):
            for train, test in inner.split(X):
                search.fit(X[train], y[train]).score(X[test], y[test])
            search.fit(X, y)
    return time.perf_counter() - start


def speed(file: str) -> None:
    X, y, settings = posed(pd.read_csv(file))
    if y.dtype.names:
        models = {"cox": peers(y)["ridge Cox"].set_params(ties="efron")}
    else:
        models = {"ridge": Ridge(), "svr": SVR(), "knn": KNeighborsRegressor()}
        y = (y - y.mean()) / y.std()  # The space of the SVR is for that.
    sweep = [*NESTLING, "-m", f"model={','.join(models)}", f"dataset.path={Path(file).resolve()}"]
    sweep += [*map("=".join, settings.items()), "cv.repeats=1", "cv.inner_repeats=1"]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        measure([*sweep, "n_trials=1"], Path(first))  # This fills Numba's cache.
        ours = measure([*sweep, f"n_trials={N_TRIALS}"], Path(second)).seconds
    plain = plain_sweep(X, y, models, settings)
    print(f"{Path(file).stem}: {plain:.1f} s untracked, Nestling {ours:.1f} s, {plain / ours:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"accuracy": accuracy, "speed": speed}[sys.argv[1]](*sys.argv[2:])
