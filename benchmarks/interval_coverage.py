"""How often the 95% intervals hold the registered model's true performance.

    python benchmarks/interval_coverage.py [--draws 400] [--keep FOLDER] [--tuning]

Each draw simulates a cohort, runs the real procedure, and scores the final model on a large new
sample. A holdout is the first fold of each repeat. Sites and dates are dealt at random, so they
differ only by chance. The constants of the intervals were chosen on the `--tuning` settings alone.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from simulation import Setting, apply, method, new_cache, options, run_studies, simulate

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.designs import DESIGNS
from nestling.predictions import Predictions
from nestling.results import StudySummary
from nestling.stats.intervals import estimates, patients_by_class
from nestling.stats.metrics import METRICS, Metric, measure_predictions
from nestling.tasks import TASKS

TUNING = [
    Setting(60, 60, 0.5, 0.5, "svm"),
    Setting(60, 60, 0.2, 0.85, "logreg"),
    Setting(100, 100, 0.3, 0.995, "svm"),
    Setting(100, 100, 0.12, 0.7, "knn"),
    Setting(200, 200, 0.5, 0.75, "knn"),
    Setting(200, 40, 0.3, 0.85, "svm"),
    Setting(400, 400, 0.03, 0.8, "logreg"),
    Setting(500, 500, 0.1, 0.95, "svm"),
    Setting(2000, 2000, 0.03, 0.6, "logreg"),
    Setting(1000, 1000, 0.3, 0.8, "logreg"),
    Setting(150, 150, 0.2, 0.9, "logreg", classes=3),
]
SETTINGS = [
    Setting(80, 80, 0.35, 0.5, "logreg"),
    Setting(80, 80, 0.3, 0.9, "knn"),
    Setting(120, 120, 0.4, 0.98, "logreg"),
    Setting(150, 150, 0.15, 0.75, "svm"),
    Setting(250, 50, 0.4, 0.8, "logreg"),
    Setting(300, 300, 0.45, 0.9, "svm"),
    Setting(400, 400, 0.25, 0.7, "knn"),
    Setting(600, 600, 0.04, 0.85, "logreg"),
    Setting(1500, 1500, 0.1, 0.78, "logreg"),
    Setting(240, 240, 0.25, 0.85, "svm", classes=3),
    Setting(200, 200, 0.3, 0.82, "auto"),
]
N_SITES, FEWEST_FOR_SITES = 4, 200
NESTED = "nested"


class Run(NamedTuple):
    outer: Predictions
    studies: list[StudySummary]
    truth: dict[str, float]


Draw = dict[str, Run]
"""By design."""


def all_metrics(threshold: float | None) -> list[Metric]:
    return [*METRICS.values(), *TASKS["classification"].descriptive(threshold)]


def coverage_draw(setting: Setting, rng: np.random.Generator) -> Draw:
    cohort, population, draw = setting.training(rng), setting.population(rng), {}
    # A blend has 13 trials of slower models, so it gets one repeat and only the usual design.
    is_blend = setting.model == "auto"
    job = {"model": setting.model} | ({"n_trials": "13", "cv.repeats": "1"} if is_blend else {})
    designs = {NESTED: {}}
    if setting.patients >= FEWEST_FOR_SITES and not is_blend:
        designs["by_site"] = {"protocol": "by_site", "dataset.site": "site"}
        designs["by_date"] = {"protocol": "by_date", "dataset.date": "date"}
    cohort = with_sites_and_dates(cohort, rng)
    for name, design in designs.items():
        with suppress(NestlingError):  # Too few events for this design.
            *outer, final = run_studies(method(**job, **design), cohort, new_cache())
            metrics = all_metrics(final.summary.threshold)
            truth = measure_predictions(apply(final.predictor, population), metrics)[0]
            summaries = [study.summary for study in (*outer, final)]
            draw[name] = Run(Predictions.join([s.predictions for s in outer]), summaries, truth)
            if name == NESTED:
                outside = apply(final.predictor, setting.training(rng))
                draw["outside"] = Run(outside, summaries[-1:], truth)
    return draw


def with_sites_and_dates(cohort: Dataset, rng: np.random.Generator) -> Dataset:
    dates = rng.permutation(cohort.groups.max() + 1)[cohort.groups]
    return replace(cohort, carried={"date": dates, "site": dates % N_SITES})


def runs_of(draw: Draw) -> Iterator[tuple[str, Run]]:
    yield from draw.items()
    outer, (*folds, final), truth = draw[NESTED]
    if outer.n_repeats > 1:
        yield "3 holdouts", Run(outer.take(outer.fold == 0), [*folds[::5], final], truth)
    yield "1 holdout", Run(outer.take(outer.split == 0), [folds[0], final], truth)


def judged(setting: Setting, draw: Draw) -> Iterator[tuple[str, str, float, float]]:
    """The design, the metric, 100 if it was covered, and its width over Wilson's."""
    for design, (outer, studies, truth) in runs_of(draw):
        metrics = all_metrics(studies[-1].threshold)
        if design == "outside":
            found = estimates(outer, 1.0, (), metrics)
        else:
            kind = DESIGNS.get(design, DESIGNS["holdout"])
            factor, rate = (
                f(outer, setting.rows) for f in (kind.variance_factor, kind.rate_factor)
            )
            found = estimates(outer, factor, studies, metrics, rate)
        sizes = dict(zip(("specificity", "sensitivity"), patients_by_class(outer), strict=False))
        for name, (value, low, high) in found.items():
            ratio = np.nan
            if name in sizes and setting.classes == 2:
                ratio = (high - low) / wilson_width(value, sizes[name])
            if np.isfinite(truth[name]):
                yield design, name, 100.0 * (low <= truth[name] <= high), ratio


def wilson_width(share: float, n: float) -> float:
    z = stats.norm.ppf(0.975)
    return 2 * z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)


def averages(setting: Setting, draws: list[Draw]) -> pd.DataFrame:
    rows = [row for draw in draws for row in judged(setting, draw)]
    table = pd.DataFrame(rows, columns=["design", "metric", "covered", "width"])
    return table.groupby(["design", "metric"], sort=False).mean()


def print_table(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n")
    for cells in (["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()):
        print("|", " | ".join(map(str, cells)), "|")


def median_and(table: pd.DataFrame, worst: str, form: str) -> pd.DataFrame:
    cells = table.median(axis=1).map(form.format) + table.agg(worst, axis=1).map(
        f" ({form})".format
    )
    return cells.unstack("design", sort=False)


def main() -> None:
    given = options(__doc__, 400)
    drawn = simulate(coverage_draw, TUNING if given.tuning else SETTINGS, given)
    tables = {
        f"{s.rows} ({s.patients}), {s.events:.0%}, {s.best_auc}, {s.model}": averages(s, draws)
        for s, draws in drawn.items()
    }
    covered, widths = (
        pd.DataFrame({setting: table[name] for setting, table in tables.items()})
        for name in ("covered", "width")
    )
    shown = [
        "roc_auc",
        "brier",
        "calibration_slope",
        "balanced_accuracy",
        "sensitivity",
        "specificity",
    ]
    by_setting = covered.loc[NESTED].loc[shown].T.round(1)
    print_table("Percent covered by rows (patients), events, best AUC and model", by_setting)
    print_table(
        "Percent covered in the median setting (and the worst)",
        median_and(covered, "min", "{:.0f}"),
    )
    print_table("Width over Wilson's", median_and(widths.dropna(how="all"), "max", "{:.1f}"))


if __name__ == "__main__":
    main()
