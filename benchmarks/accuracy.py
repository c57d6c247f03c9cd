"""Nestling, CatBoost and AutoGluon on the same folds: python benchmarks/accuracy.py FOLDER STORE

FOLDER holds clean CSV tables with the outcome `y`, and `patient` where rows repeat. STORE keeps
the peers' predictions, so that each runs once. Keep it outside the repository.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from racing import cpu_seconds, two_class_tables
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

import nestling
from nestling.predictions import Predictions

PEERS = ("catboost", "autogluon")
YARDSTICK = "untuned logistic"


def as_frame(tested: Predictions) -> pd.DataFrame:
    columns = {name: getattr(tested, name) for name in ("row", "repeat", "fold", "label")}
    return pd.DataFrame(columns | {"probability": tested.probabilities[:, 1]})


def scores(tested: pd.DataFrame) -> dict[str, float]:
    """AUC as a mean over folds, and the share of the prevalence's Brier score that is saved."""
    y, folds = tested["label"], tested.groupby(["repeat", "fold"])
    return {
        "auc": np.mean([roc_auc_score(each["label"], each["probability"]) for _, each in folds]),
        "brier skill": 1 - brier_score_loss(y, tested["probability"]) / (y.mean() * (1 - y.mean())),
    }


def peer_predictions(
    peer: str, file: Path, folds: pd.DataFrame, key: str, options: argparse.Namespace
) -> pd.DataFrame:
    stored = options.store / f"{file.stem}-{key}-{peer}.csv"
    if not stored.exists():
        given = stored.with_suffix(".folds")
        folds.drop(columns="probability").to_csv(given, index=False)
        script, threads = (
            Path(__file__).with_name("peers.py"),
            {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        command = [options.peers_python, script, peer, file, given, stored]
        subprocess.run(command, check=True, env=os.environ | threads)
        given.unlink()
    return pd.read_csv(stored)


def measure(
    file: Path, table: pd.DataFrame, options: argparse.Namespace, tracking: str
) -> list[dict]:
    settings = {"seed": options.seed, "cv.repeats": options.repeats, "tracking.uri": tracking}
    settings |= {"groups": "patient" if "patient" in table else None, "dataset.positive": 1}
    rows = []
    for model in options.models:
        start = cpu_seconds()
        result = nestling.evaluate(table, "y", model=model, **settings)
        seconds = (cpu_seconds() - start) / (len(result.studies) + 1)
        rows.append({"tool": model, "seconds": seconds} | scores(as_frame(result.predictions)))
    folds = as_frame(result.yardsticks["logistic_regression"])
    rows.append({"tool": YARDSTICK, "seconds": np.nan} | scores(folds))
    for peer in options.peers:
        tested = peer_predictions(peer, file, folds, result.splits_digest[:8], options)
        seconds = tested.groupby(["repeat", "fold"])["seconds"].first().mean()
        rows.append({"tool": peer, "seconds": seconds} | scores(tested))
    return [row | {"table": file.stem} for row in rows]


def with_interval(differences: pd.Series) -> str:
    mean = differences.mean()
    half = stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
    return f"{mean:+.4f} ({mean - half:+.4f} to {mean + half:+.4f})"


def report(found: pd.DataFrame, ours: str, peers: list[str]) -> None:
    wide = found.pivot(index="table", columns="tool")
    for measured in ("auc", "brier skill"):
        table = wide[measured]
        print(f"\n{measured}", table.round(3).to_string(), "mean", sep="\n")
        print(table.mean().round(4).to_string())
        pairs = [(tool, YARDSTICK) for tool in table.columns.drop(YARDSTICK)]
        for first, second in [*pairs, *((ours, peer) for peer in peers)]:
            print(f"{first} - {second}: {with_interval(table[first] - table[second])}")
    behind = wide["auc"][[YARDSTICK, *peers]].max(axis=1) - wide["auc"][ours]
    print(f"\nWithin 0.02 of the best peer: {(behind <= 0.02).sum()} of {len(behind)}")
    print("CPU seconds for one outer fold, summed over the tables")
    print(wide["seconds"].sum(min_count=1).dropna().round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--models", nargs="+", default=["auto"])
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS)
    parser.add_argument("--peers-python", default=sys.executable, help="a Python that has them")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tables", nargs="+", help="by default, every one with two classes")
    options = parser.parse_args()
    options.store.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    rows = []
    with tempfile.TemporaryDirectory() as tracking:
        # Imports and compiling are no part of a fold, for the peers or for us.
        for model in options.models:
            nestling.evaluate(
                model=model, n_trials=5, cv={"repeats": 1}, tracking={"uri": tracking}
            )
        for file, table in two_class_tables(options.folder, options.tables):
            rows += measure(file, table, options, tracking)
    report(pd.DataFrame(rows), options.models[0], options.peers)


if __name__ == "__main__":
    main()
