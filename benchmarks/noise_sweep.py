"""What picking the best of 24 jobs costs on pure noise, and what `nestling compare` makes of it.

    python benchmarks/noise_sweep.py [--draws 100] [--keep FOLDER]

Each draw runs 24 jobs on one simulated cohort. Every true AUC is 0.5, so any difference is false.
"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from simulation import Setting, method, new_cache, options, run_studies, simulate

from nestling.nested.plan import make_plan
from nestling.nested.summary import summarise
from nestling.results import JobResult
from nestling.stats.comparison import compare

SETTINGS = [Setting(100, 100, 0.3, 0.5), Setting(200, 40, 0.4, 0.5)]
SWEEP = {
    "model": ["logreg", "svm", "knn"],
    "sampler": ["random", "pso"],
    "select": ["none", "wrapper"],
    "metric": ["roc_auc", "balanced_accuracy"],
}


def sweep_draw(setting: Setting, rng: np.random.Generator) -> list[JobResult]:
    dataset, shared, first, results = setting.training(rng), new_cache(), None, []
    for values in itertools.product(*SWEEP.values()):
        job = method(n_trials="3", **dict(zip(SWEEP, values, strict=True)))
        studies = run_studies(job, dataset, shared, with_yardsticks=first is None)
        # Every job has the same yardsticks, so they are fitted once.
        first = first or studies
        studies = [replace(a, yardsticks=b.yardsticks) for a, b in zip(studies, first, strict=True)]
        result = summarise(job, (), dataset, make_plan(job, dataset), studies, [])
        results.append(result.model_copy(update={"model": None, "trials": None}))
    return results


def figures(results: list[JobResult]) -> dict[str, float]:
    found = compare(results, "roc_auc")
    value, low, high = found.corrected
    average = np.mean([entry.estimate.value for entry in found.entries])
    return {
        "AUC of the average job": average,
        "AUC of the leader": found.leader.estimate.value,
        "corrected AUC": value,
        # The luck of a cohort moves all its jobs together, so this shows the bias more exactly.
        "corrected AUC minus the average job's": value - average,
        "its interval holds 0.5": low <= 0.5 <= high,
        "some job is called worse": any(not entry.tied for entry in found.entries),
        "the same, without Holm": any(entry.difference.high < 0 for entry in found.entries[1:]),
    }


def main() -> None:
    drawn = simulate(sweep_draw, SETTINGS, options(__doc__, 100))
    tables = {s: pd.DataFrame(map(figures, draws), dtype=float) for s, draws in drawn.items()}
    print(
        "| mean ± standard error",
        *(f"{s.rows} rows, {s.patients} patients" for s in tables),
        sep=" | ",
        end=" |\n",
    )
    print("|---" * (len(tables) + 1) + "|")
    for name in tables[SETTINGS[0]]:
        cells = [f"{table[name].mean():.3f} ± {table[name].sem():.3f}" for table in tables.values()]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
