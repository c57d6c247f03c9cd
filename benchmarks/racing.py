"""What racing costs in outer AUC, and saves in time: python benchmarks/racing.py FOLDER

FOLDER holds clean CSV tables with the outcome `y`, and `patient` where rows repeat.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy import stats

import nestling


def cpu_seconds() -> float:
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (me, *me.children(recursive=True)))


def two_class_tables(folder: Path, names: list[str] | None) -> Iterator[tuple[Path, pd.DataFrame]]:
    for file in sorted(folder.glob("*.csv")):
        table = pd.read_csv(file)
        if "y" in table and table["y"].nunique() == 2 and file.stem in (names or [file.stem]):
            yield file, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="svm")
    parser.add_argument("--sampler", default="tpe")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tables", nargs="+", help="by default, every one with two classes")
    options = parser.parse_args()
    settings = {"model": options.model, "sampler": options.sampler, "seed": options.seed}
    settings |= {"cv.repeats": options.repeats, "tracking.enabled": False}
    nestling.evaluate(**settings | {"n_trials": 2})  # This starts the workers.
    print("| table | rows | AUC | raced | stopped | CPU s | raced | times faster |")
    differences = []
    for file, table in two_class_tables(options.folder, options.tables):
        groups, areas, seconds = "patient" if "patient" in table else None, [], []
        for pruner in ("none", "race"):
            start = cpu_seconds()
            result = nestling.evaluate(table, "y", groups, pruner=pruner, **settings)
            areas.append(result.estimate.value)
            seconds.append(cpu_seconds() - start)
        differences.append(areas[1] - areas[0])
        print(
            f"| {file.stem} | {len(table)} | {areas[0]:.4f} | {areas[1]:.4f} | "
            f"{result.trials['stopped'].notna().mean():.0%} | {seconds[0]:.1f} | {seconds[1]:.1f} "
            f"| {seconds[0] / seconds[1]:.1f} |",
            flush=True,
        )
    half = stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
    print(f"Racing changes the mean outer AUC by {np.mean(differences):+.4f} (95%: ±{half:.4f}).")


if __name__ == "__main__":
    main()
