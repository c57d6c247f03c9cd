"""Time and peak memory of each feature, on simulated tables, beside a plain logistic job.

    python benchmarks/features.py [--tables small wide large] [--only NAME ...] [--python]

Jobs have 30 trials, and one repeat of the outer folds. Each command is a whole process. With
--python, the jobs are calls of `evaluate` in a process that has already run one.
"""

import argparse
import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from processes import NESTLING, measure

SHAPES = {"small": (500, 12), "wide": (300, 300), "large": (5000, 12)}
USUAL = "model=logreg dataset.target=event n_trials=30 cv.repeats=1"
JOBS = {
    "baseline": "",
    "auto": "model=auto",
    "svm": "model=svm",
    "spline": "model=spline",
    "lightgbm": "model=lightgbm",
    "random_forest": "model=random_forest",
    "boosting": "model=boosting",
    "impute=knn": "impute=knn",
    "impute=iterative": "impute=iterative",
    "scale=rank": "scale=rank",
    "scale=power": "scale=power",
    "prefilter": "prefilter=correlated",
    "by_site": "protocol=by_site dataset.site=site ~cv.repeats",
    "by_date": "protocol=by_date dataset.date=year ~cv.repeats",
    "unit=patient": "unit=patient dataset.group=patient",
    "subgroups": "dataset.subgroups=[ward,x0] dataset.scores=[ward]",
    "permutations=20": "permutations=20",
    "cox": "model=cox dataset.time=days",
    "survival auto": "model=auto dataset.time=days",
    "svr": "model=svr task=regression dataset.target=level",
    "regression auto": "model=auto task=regression dataset.target=level",
}
AFTERWARDS = {
    "report": "report",
    "export": "export model",
    "predict": "predict model new.csv",
    "explain": "predict model new.csv --explain",
}
"""These follow the baseline and `auto`. The new file has 100 patients."""
EXTRAS = ("event", "level", "days", "site", "year", "patient")


def simulated(n_rows: int, n_features: int) -> pd.DataFrame:
    """Each patient has two rows. One cell in fifty is a gap."""
    rng, patient = np.random.default_rng(n_rows + n_features), np.arange(n_rows) // 2
    own = rng.normal(size=(n_rows, n_features))[patient]
    X = own + rng.normal(size=own.shape)
    risk = own[:, 0] + 0.7 * own[:, 1] + 0.5 * own[:, 2] * own[:, 3]
    table = pd.DataFrame(np.where(rng.random(X.shape) < 0.02, np.nan, X).round(3)).add_prefix("x")
    return table.assign(
        ward=rng.choice(["north", "south", "east"], n_rows),
        event=1 * (risk + rng.logistic(size=n_rows)[patient] > 1.5),
        level=(risk + rng.normal(size=n_rows)).round(3),
        days=(400 * rng.exponential(np.exp(-risk / 3))).round() + 1,
        site=rng.choice(list("ABCDE"), n_rows),
        year=rng.integers(2010, 2020, n_rows),
        patient=patient,
    )


def settings_of(name: str, table: pd.DataFrame) -> dict[str, str]:
    """They name a file, written here, with only those of the extra columns that the job uses."""
    words = f"{USUAL} {JOBS[name]}".split()
    settings = dict(
        word.split("=") for word in words if "=" in word and f"~{word.split('=')[0]}" not in words
    )
    if settings["model"] == "auto":
        del settings["n_trials"]
    table.drop(columns=[each for each in EXTRAS if each not in settings.values()]).to_csv(
        "table.csv", index=False
    )
    return settings | {"dataset.path": "table.csv"}


def by_command(name: str, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    def timed(*arguments: str) -> str:
        found = measure([*NESTLING, *arguments], Path.cwd())
        return f"{found.seconds:.1f} s, {max(found.megabytes) / 1000:.1f} GB"

    yield name, timed(*map("=".join, settings_of(name, table).items()))
    if name in ("baseline", "auto"):
        table[:100].to_csv("new.csv", index=False)
        timed("register", "model")
        for action, line in AFTERWARDS.items():
            yield f"{action} of {name}", timed(*line.split())


def by_python(name: str, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    import nestling

    settings = {key: yaml.safe_load(value) for key, value in settings_of(name, table).items()}
    start = time.perf_counter()
    nestling.evaluate(**settings)
    yield name, f"{time.perf_counter() - start:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--python", action="store_true")
    options = parser.parse_args()
    run = by_python if options.python else by_command
    for shape, name in [("small", None)] * options.python + [
        (s, n) for s in options.tables for n in options.only
    ]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for label, cost in run(name or "baseline", simulated(*SHAPES[shape])):
                print(f"| {shape} | {label if name else 'first call'} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
