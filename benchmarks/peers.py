"""One peer's held-out probabilities on given folds: python peers.py PEER TABLE FOLDS OUTPUT

AutoGluon pins packages of its own, so this runs in another environment, without Nestling.
"""

import sys
import tempfile
import time
from importlib import import_module

import numpy as np
import pandas as pd


def catboost(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """At its defaults, but for a tenth of the columns at each split on a wide table."""
    from catboost import CatBoostClassifier

    X = pd.concat([train.drop(columns="y"), test])
    text = list(X.select_dtypes(exclude=["number", "bool"]))
    X[text] = X[text].astype(object).fillna("missing").astype(str)
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    model = CatBoostClassifier(cat_features=text, rsm=0.1 if X.shape[1] > 100 else None, **quiet)
    return model.fit(X[: len(train)], train["y"]).predict_proba(X[len(train) :])[:, 1]


def autogluon(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """`medium` with five bagged folds, no neural networks, and 40 s at most."""
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as scratch:
        predictor = TabularPredictor(
            "y", eval_metric="roc_auc", path=f"{scratch}/model", verbosity=0
        )
        predictor.fit(
            train,
            presets="medium",
            num_bag_folds=5,
            time_limit=40,
            num_cpus=1,
            num_gpus=0,
            excluded_model_types=["NN_TORCH", "FASTAI"],
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        return predictor.predict_proba(test)[1].to_numpy()


def main(peer: str, table_file: str, folds_file: str, output: str) -> None:
    table, folds = pd.read_csv(table_file), pd.read_csv(folds_file)
    table = table.drop(columns="patient", errors="ignore")
    import_module({"catboost": "catboost", "autogluon": "autogluon.tabular"}[peer])  # not timed
    for _, entries in folds.groupby(["repeat", "fold"]):
        start, test = time.process_time(), table.iloc[entries["row"]]
        predict = {"catboost": catboost, "autogluon": autogluon}[peer]
        folds.loc[entries.index, "probability"] = predict(
            table.drop(test.index), test.drop(columns="y")
        )
        folds.loc[entries.index, "seconds"] = time.process_time() - start
    folds.to_csv(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
