"""Whole-process time and peak memory of a tracked sweep, beside the two baselines.

    NESTLING_DATA=FOLDER NESTLING_SUITE=FOLDER python benchmarks/speed.py [CASE ...]

Each command starts in a new folder, so it creates its store. Run it on an idle machine.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from processes import NESTLING, Measured, measure

API = """
import sys, pandas, nestling
table, trials, repeats, *steps = pandas.read_csv(sys.argv[1]), *sys.argv[2:]
for model in ("svm", "logreg", "knn"):
    result = nestling.evaluate(
        table.drop(columns="y"), table["y"], model=model, n_trials=int(trials),
        cv={"repeats": int(repeats), "inner_repeats": 1}, **dict(step.split("=") for step in steps)
    )
    print(model, "roc_auc", result.estimate)
"""


class Case(NamedTuple):
    table: str
    trials: int = 100
    repeats: int = 3
    smote_and_pca: bool = False
    has_baselines: bool = True


# The baselines take minutes, so the later cases are smaller. That favours them: start-up is fixed.
CASES = {
    "heart-failure": Case("heart_failure"),
    "thyroid": Case("thyroid"),
    "parkinsons": Case("parkinsons"),
    "ctg": Case("ctg"),
    "wide": Case("wide", repeats=1),
    "five-class": Case("cleveland5", repeats=1),
    "smote-pca": Case("liver", repeats=1, smote_and_pca=True),
    "mammography": Case("mammography", repeats=1, has_baselines=False),
}


def read(name: str) -> pd.DataFrame:
    """A numeric table, split by row for all three tools."""
    if name == "wide":
        rng = np.random.default_rng(0)
        y = (np.arange(200) < 50).astype(int)
        X = rng.normal(size=(200, 700)) + 0.5 * np.outer(y, np.arange(700) < 30)
        return pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y)
    if name in ("heart_failure", "thyroid"):
        table = pd.read_csv(Path(os.environ["NESTLING_SUITE"], f"{name}.csv"))
        return pd.get_dummies(table, drop_first=True, dtype=float)
    folder = Path(os.environ["NESTLING_DATA"])
    if name == "parkinsons":
        table = pd.read_csv(folder / "parkinsons.data").drop(columns="name")
        return table.rename(columns={"status": "y"})
    if name == "ctg":
        table = pd.read_csv(folder / "ctg.csv")
        return table.drop(columns=["FileName", "CLASS", "NSP"]).assign(y=(table["NSP"] == 3) * 1)
    file = {"cleveland5": "processed.cleveland.data", "liver": "ilpd.csv"}.get(name, f"{name}.csv")
    table = pd.read_csv(folder / file, header=None, na_values="?").add_prefix("x")
    y = table.pop(table.columns[-1]).astype("category").cat.codes
    return pd.get_dummies(table, drop_first=True, dtype=float).assign(y=y)


def run(case: Case, scratch: Path) -> dict[str, Measured]:
    table = scratch / "table.csv"
    read(case.table).to_csv(table, index=False)
    steps = ["resample=smote", "reduce=pca"] if case.smote_and_pca else []
    ours = [*NESTLING, "-m", "model=svm,logreg,knn", "dataset=file", f"dataset.path={table}"]
    ours += ["dataset.target=y", "cv.inner_repeats=1", *steps]
    theirs = [str(table), f"--trials={case.trials}", f"--repeats={case.repeats}"]
    theirs += ["--smote-and-pca"] * case.smote_and_pca
    commands = {
        "warm-up": [*ours, "n_trials=3", "cv.repeats=1"],
        "command": [*ours, f"n_trials={case.trials}", f"cv.repeats={case.repeats}"],
        "evaluate": [
            sys.executable,
            "-c",
            API,
            str(table),
            str(case.trials),
            str(case.repeats),
            *steps,
        ],
    }
    for kind in ("wired", "plain") if case.has_baselines else ():
        commands[kind] = [
            sys.executable,
            str(Path(__file__).with_name("baselines.py").resolve()),
            kind,
            *theirs,
        ]
    measured = {}
    for name, command in commands.items():
        folder = scratch / name
        (folder / "search_spaces").mkdir(parents=True)
        (folder / "search_spaces/knn.yaml").write_text("model: {n_neighbors: {low: 1, high: 50}}")
        measured[name] = measure(command, folder)
        shutil.rmtree(folder)
    del measured["warm-up"]
    return measured


def main() -> None:
    print("| case | tool | seconds | peak MB | vs wired | vs plain | AUC: svm, logreg, knn |")
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            measured = run(CASES[name], Path(scratch))
        for tool, (seconds, megabytes, output) in measured.items():
            is_ours = tool in ("command", "evaluate") and "wired" in measured
            ratios = [
                f"{measured[b].seconds / seconds:.1f}x" if is_ours else ""
                for b in ("wired", "plain")
            ]
            aucs = [
                re.search(rf"{m}\b.*roc_auc ([\d.]+)", output)[1] for m in ("svm", "logreg", "knn")
            ]
            cells = [
                name,
                tool,
                f"{seconds:.1f}",
                f"{max(megabytes):.0f}",
                *ratios,
                ", ".join(aucs),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
