"""How often the 95% intervals hold, for times to an event and for numbers.

    python benchmarks/outcome_coverage.py [--draws 400] [--keep FOLDER] [--tuning]

As in interval_coverage.py, the truth is the final model's score on a large new sample.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from interval_coverage import Run, print_table
from simulation import N_FEATURES, method, new_cache, options, run_studies, simulate

from nestling.data.dataset import Dataset
from nestling.nested.designs import design_of
from nestling.predictions import Predictions
from nestling.settings import Method
from nestling.stats.intervals import estimates
from nestling.stats.metrics import Metric, measure_predictions
from nestling.tasks import TASKS
from nestling.tasks.survival.status import RECORD

POPULATION = 40_000
HORIZON = 1.0


@dataclass(frozen=True)
class Cohort:
    """Normal features, of which three act on the outcome."""

    rows: int
    patients: int
    strength: float
    """The standard deviation of the true score, beside errors of 1."""
    shape: str | float
    """How a number's errors fall or, for times, the rate of censoring."""
    model: str

    @property
    def task(self) -> str:
        return "regression" if isinstance(self.shape, str) else "survival"

    def sample(self, rng: np.random.Generator, patient: np.ndarray) -> Dataset:
        def normal(*shape: int) -> np.ndarray:
            own = rng.normal(size=(patient[-1] + 1, *shape))[patient]
            return np.sqrt(0.6) * own + np.sqrt(0.4) * rng.normal(size=own.shape)

        X, noise, n = normal(N_FEATURES), normal(), len(patient)
        score = self.strength * X[:, :3].sum(axis=1) / np.sqrt(3)
        if self.task == "survival":
            outcome = np.zeros(n, RECORD)
            event = 2.5 * np.exp(-score + 0.8 * noise) * rng.weibull(1.5, n)
            end = np.minimum(rng.exponential(1 / self.shape, n), 4)
            outcome["event"], outcome["time"] = event <= end, np.minimum(event, end).round(2)
        else:
            outcome = {
                "normal": score + noise,
                "heavy": score + noise / np.sqrt(rng.chisquare(5, n) / 5),
                "fanning": score + noise * np.exp(0.4 * X[:, 0]),
                "skewed": np.exp(0.5 * (score + noise)),
                "very skewed": np.exp(0.7 * (score + noise)),
                "counts": rng.poisson(np.exp(1 + 0.5 * score + 0.3 * noise)).astype(float),
            }[str(self.shape)]
        features, rows = tuple(f"x{index}" for index in range(N_FEATURES)), np.arange(n)
        labels = {"classes": ("0", "1"), "summary": ("", "")}
        return Dataset(
            "simulated",
            X,
            0 * rows,
            features,
            {},
            **labels,
            rows=rows,
            outcome=outcome,
            groups=patient,
        )


TUNING = [
    Cohort(80, 80, 0.0, "normal", "ridge"),
    Cohort(100, 100, 1.0, "very skewed", "ridge"),
    Cohort(300, 300, 0.6, "very skewed", "knn"),
    Cohort(150, 150, 1.0, "heavy", "svr"),
    Cohort(200, 50, 0.8, "fanning", "ridge"),
    Cohort(600, 600, 0.9, "very skewed", "elastic_net"),
    Cohort(120, 120, 0.0, 0.3, "cox"),
]
SETTINGS = [
    Cohort(60, 60, 0.7, "normal", "ridge"),
    Cohort(120, 120, 0.0, "heavy", "knn"),
    Cohort(150, 150, 0.8, "skewed", "elastic_net"),
    Cohort(400, 400, 0.8, "very skewed", "ridge"),
    Cohort(240, 60, 1.5, "normal", "svr"),
    Cohort(250, 250, 0.9, "counts", "knn"),
    Cohort(1000, 1000, 0.5, "fanning", "ridge"),
    Cohort(100, 100, 0.8, 0.1, "cox"),
    Cohort(150, 150, 0.0, 0.4, "cox_elastic_net"),
    Cohort(200, 200, 2.0, 0.3, "cox"),
    Cohort(400, 400, 0.7, 1.8, "cox"),
    Cohort(300, 100, 0.6, 0.6, "cox"),
    Cohort(1200, 1200, 0.4, 1.5, "cox_elastic_net"),
]


def job_of(setting: Cohort) -> Method:
    own = {"dataset.time": "time", "horizon": str(HORIZON)} if setting.task == "survival" else {}
    return method(task=setting.task, model=setting.model, **own)


def metrics_of(setting: Cohort, threshold: float | None) -> list[Metric]:
    task = TASKS[setting.task]
    return [*task.metrics(job_of(setting)).values(), *task.descriptive(threshold)]


def outcome_draw(setting: Cohort, rng: np.random.Generator) -> Run:
    task, job = TASKS[setting.task], job_of(setting)
    extra = rng.integers(setting.patients, size=setting.rows - setting.patients)
    patient = np.sort(np.concatenate([np.arange(setting.patients), extra]))
    cohort = task.pose(job, setting.sample(rng, patient))[1]
    population = task.pose(job, setting.sample(rng, np.arange(POPULATION)))[1]

    *outer, final = run_studies(job, cohort, new_cache())
    new = task.predictions(population, population.rows, final.predictor.predict_coded(population.X))
    truth = measure_predictions(new, metrics_of(setting, final.summary.threshold))[0]
    tested = Predictions.join([study.predictions for study in outer])
    return Run(tested, [study.summary for study in (*outer, final)], truth)


def judged(setting: Cohort, run: Run) -> dict[str, float]:
    (tested, studies, truth), job = run, job_of(setting)
    factor = design_of(job).variance_factor(tested, setting.rows)
    found = estimates(tested, factor, studies, metrics_of(setting, studies[-1].threshold))
    row = {name: 100.0 * (low <= truth[name] <= high) for name, (_, low, high) in found.items()}
    row["width"] = found[job.metric].high - found[job.metric].low
    if setting.task == "survival":
        return row | {"censored": 100 * (1 - tested.event.mean())}
    return row | {"new values covered": 100 * truth["coverage"]}


SHOWN = {
    "regression": ["r2", "rmse", "mae", "calibration_slope", "width", "new values covered"],
    "survival": [
        *("censored", "c_index", "c_index_uno", "roc_auc", "brier"),
        *("calibration_slope", "observed_expected", "sensitivity", "width"),
    ],
}


def main() -> None:
    given = options(__doc__, 400)
    drawn = simulate(outcome_draw, TUNING if given.tuning else SETTINGS, given)
    for task, columns in SHOWN.items():
        rows = {
            f"{s.rows} ({s.patients}), {s.strength}, {s.shape}, {s.model}": pd.DataFrame(
                judged(s, run) for run in d
            ).mean()
            for s, d in drawn.items()
            if s.task == task
        }
        table = pd.DataFrame(rows).T[columns]
        print_table(
            f"{task}: percent covered", table.round(dict.fromkeys(columns, 1) | {"width": 2})
        )


if __name__ == "__main__":
    main()
