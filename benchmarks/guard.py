"""How often the guard withholds a real held-out row, and how often it sees other units.

Takes a folder of CSV tables. `y`, `time` and `event` are outcomes, and `patient` groups rows.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import nestling
from nestling.errors import NestlingError
from nestling.predictor.model import Predictor

N_FOLDS = 5
FACTORS = (0.1, 2.2, 10, 88.4)
QUICK = {"model": "logreg", "space": "none", "n_jobs": 1, "tracking.enabled": False}
QUICK |= {"cv": {"outer": 2, "inner": 2, "repeats": 1, "inner_repeats": 1}}


def is_refused(model: Predictor, table: pd.DataFrame) -> bool:
    try:
        model.predict(table)
    except NestlingError:
        return True
    return False


def measure(file: Path, seed: int) -> tuple[float, list[list[bool]]]:
    """The share of rows predicted and, for each factor, whether each column times it is refused."""
    table, rng = pd.read_csv(file), np.random.default_rng(seed)
    who = pd.factorize(table.pop("patient"))[0] if "patient" in table else np.arange(len(table))
    table = table.drop(columns=["y", "time", "event"], errors="ignore")
    fold = (rng.permutation(who.max() + 1) % N_FOLDS)[who]
    n_predicted = 0
    for is_held_out in fold == np.arange(N_FOLDS)[:, None]:
        train, test = table[~is_held_out], table[is_held_out]
        # The guard never looks at the outcome.
        y = rng.random(len(train)) < 0.5
        model = nestling.evaluate(train, y, who[~is_held_out], **QUICK).model
        if not is_refused(model, test):
            n_predicted += model.predict(test)["predicted"].notna().sum()
    measured = [name for name in test.select_dtypes("number") if test[name].nunique() > 10][:10]
    seen = [
        [is_refused(model, test.assign(**{name: test[name] * factor})) for name in measured]
        for factor in FACTORS
    ]
    return n_predicted / len(table), seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    columns = []
    for file in sorted(options.folder.glob("*.csv")):
        share, seen = measure(file, options.seed)
        print(f"{file.stem:<16} {share:.2%} predicted")
        columns += zip(*seen, strict=True)
    for factor, share in zip(FACTORS, np.mean(columns, axis=0), strict=True):
        print(f"times {factor:g}: {share:.0%} of {len(columns)} columns refused")


if __name__ == "__main__":
    main()
