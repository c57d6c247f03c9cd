"""Kill sweeps at random moments, and check that each ends as if it never was.

python benchmarks/kills.py [KILLS]
"""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from features import EXTRAS, simulated
from processes import NESTLING, measure

SMALL = ["-m", "cv.repeats=1", "cv.inner_repeats=1", "dataset.path=../table.csv"]
CLASSES = [*SMALL, "dataset.target=event"]
SWEEPS = [
    [*CLASSES, "sampler=tpe,random,grid,pso,cs,cs_pso,ga,cmaes", "n_trials=60"],
    [*CLASSES, "model=auto", "seed=0,1,2"],
    [*CLASSES, "model=svm,logreg,knn", "sampler=tpe,cs_pso", "pruner=race"],
    [*CLASSES, "dataset.time=days", "model=cox,spline,auto"],
    [*SMALL, "dataset.target=level", "task=regression", "model=svr,ridge,auto"],
]
CONTENTS = """
    SELECT job.name, parent.name, run.name, run.status, kept.key, kept.value, kept.step
    FROM runs run
    LEFT JOIN (SELECT run_uuid, key, value, step FROM metrics
               UNION ALL SELECT run_uuid, key, value, 0 FROM params) kept USING (run_uuid)
    LEFT JOIN tags a ON a.run_uuid = run.run_uuid AND a.key = 'nestling.job'
    LEFT JOIN runs job ON job.run_uuid = a.value
    LEFT JOIN tags b ON b.run_uuid = run.run_uuid AND b.key = 'mlflow.parentRunId'
    LEFT JOIN runs parent ON parent.run_uuid = b.value
"""


def contents(folder: Path) -> Counter:
    with closing(sqlite3.connect(folder / "mlruns/mlflow.db")) as connection:
        return Counter(connection.execute(CONTENTS))


def killed(sweep: list[str], folder: Path, seconds: float, most: int, rng: random.Random) -> int:
    """Start the sweep and kill it, until it finishes or has been killed `most` times."""
    # With no empty store to copy, creation is slow enough to be hit.
    fresh = os.environ | {"NESTLING_CACHE": str(folder / "cache")}
    for kills in range(most):
        process = subprocess.Popen(sweep, cwd=folder, env=fresh, stdout=subprocess.DEVNULL)
        while kills == 0 and not list(folder.glob("mlruns/.draft-*")):
            time.sleep(0.01)
        try:
            code = process.wait(rng.uniform(0.2, 0.6) * seconds if kills else rng.uniform(0, 1))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        else:
            assert code == 0
            return kills
    return most


def main() -> None:
    wanted, rng = int(sys.argv[1]) if sys.argv[1:] else 50, random.Random(0)
    for arguments in SWEEPS:
        with tempfile.TemporaryDirectory() as scratch:
            calm, folder, sweep = Path(scratch, "calm"), Path(scratch, "hit"), NESTLING + arguments
            named = {each.partition("=")[2] for each in arguments}
            table = simulated(500, 12).drop(columns=list(set(EXTRAS) - named))
            table.to_csv(Path(scratch, "table.csv"), index=False)
            calm.mkdir()
            seconds, left = measure(sweep, calm).seconds, wanted // len(SWEEPS)
            while left:
                folder.mkdir()
                left -= killed(sweep, folder, seconds, left, rng)
                measure(sweep, folder)
                assert contents(folder) == contents(calm), "a resumed sweep differs"
                shutil.rmtree(folder)
            print(f"{' '.join(arguments[4:])}: all {contents(calm).total():,} values, once each.")


if __name__ == "__main__":
    main()
