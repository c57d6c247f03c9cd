"""Simulated cohorts, and the real nested procedure run on them in one process."""

import argparse
import gc
import hashlib
import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from nestling.config.compose import compose_jobs
from nestling.data.dataset import Dataset
from nestling.nested.blending import study_for
from nestling.nested.plan import make_plan
from nestling.nested.study import StudyResult
from nestling.predictions import Predictions
from nestling.predictor.fitted import Fitted
from nestling.scorers.cache import MEGABYTE, Cache
from nestling.settings import Method

N_FEATURES = 8
FEWEST_PATIENTS = 10
"""In any class."""
WITHIN_PATIENT = 0.6
"""The correlation between two rows of one patient."""
FIRST_DRAW = 2000
"""Lower draws were seen while the intervals were being designed."""
BUDGET = {"sampler": "random", "n_trials": "5", "cv.inner": "3", "cv.inner_repeats": "1"}


@dataclass(frozen=True)
class Setting:
    """Normal features. Each class but the first is shifted along three of them."""

    rows: int
    patients: int
    events: float
    """The expected share of each class but the first."""
    best_auc: float
    """Of the best possible model, for such a class against the first."""
    model: str = "svm"
    classes: int = 2

    def training(self, rng: np.random.Generator) -> Dataset:
        extra = rng.integers(self.patients, size=self.rows - self.patients)
        patient = np.sort(np.concatenate([np.arange(self.patients), extra]))
        while True:
            dataset = self._sample(rng, patient)
            labels = dataset.y[np.unique(patient, return_index=True)[1]]
            if np.bincount(labels, minlength=self.classes).min() >= FEWEST_PATIENTS:
                return dataset

    def population(self, rng: np.random.Generator) -> Dataset:
        """New patients, one row each."""
        return self._sample(rng, np.arange(max(5000, 20 * self.rows)))

    def _sample(self, rng: np.random.Generator, patient: np.ndarray) -> Dataset:
        size, others = patient[-1] + 1, self.classes - 1
        y = rng.choice(self.classes, size, p=[1 - others * self.events] + [self.events] * others)
        y = y[patient]
        X = np.sqrt(WITHIN_PATIENT) * rng.normal(size=(size, N_FEATURES))[patient]
        X += np.sqrt(1 - WITHIN_PATIENT) * rng.normal(size=X.shape)
        for label in range(1, self.classes):
            X[y == label, 2 * label - 2 : 2 * label + 1] += ndtri(self.best_auc) * np.sqrt(2 / 3)
        features = tuple(f"x{index}" for index in range(N_FEATURES))
        classes = tuple(map(str, range(self.classes)))
        return Dataset("simulated", X, y, features, {}, classes, np.arange(len(y)), patient)


@cache
def method(**changes: str) -> Method:
    return compose_jobs(BUDGET | changes)[0].method


def new_cache() -> Cache:
    return Cache(256 * MEGABYTE)


def run_studies(
    job: Method, dataset: Dataset, shared: Cache, with_yardsticks: bool = False
) -> list[StudyResult]:
    """The outer studies, then the final one."""
    plan = make_plan(job, dataset)
    return [
        study_for(job, dataset, study, plan.blocks, shared).run(with_yardsticks=with_yardsticks)
        for study in plan.studies
    ]


def apply(model: Fitted, cohort: Dataset) -> Predictions:
    zeros = np.zeros_like(cohort.y)
    return Predictions(
        cohort.rows, zeros, zeros, cohort.groups, cohort.y, *model.predict_coded(cohort.X)
    )


def options(description: str | None, draws: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--draws", type=int, default=draws)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--tuning", action="store_true", help="the settings that chose constants")
    parser.add_argument("--keep", type=Path, help="a folder that keeps draws for the next run")
    return parser.parse_args()


Draw = Callable[[Setting, np.random.Generator], Any]


def simulate(draw: Draw, settings: list[Setting], given: argparse.Namespace) -> dict[Setting, list]:
    numbers = range(FIRST_DRAW, FIRST_DRAW + given.draws)
    tasks = [(setting, number) for number in numbers for setting in settings]
    with ProcessPoolExecutor(given.processes, initializer=_prepare) as pool:
        drawn = list(pool.map(partial(_kept_or_new, draw, given.keep), tasks))
    return {setting: drawn[index :: len(settings)] for index, setting in enumerate(settings)}


def _prepare() -> None:
    """On tables this small, checking arguments and collecting garbage take much of the time."""
    threadpool_limits(1)
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    gc.freeze()


def _kept_or_new(draw: Draw, folder: Path | None, task: tuple[Setting, int]) -> Any:
    setting, number = task
    key = hashlib.sha256(repr((draw.__name__, astuple(setting))).encode()).hexdigest()[:8]
    file = folder and folder / f"{key}-{number}.pickle"
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    drawn = draw(setting, np.random.default_rng([int(key, 16), number]))
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(drawn))
    return drawn
