"""How often the 95% intervals hold the registered model's true performance.

    python benchmarks/interval_coverage.py [--draws 400] [--keep FOLDER]

Each draw simulates a cohort, runs the nested procedure on 5 x 3 outer folds, and scores the final
model on a large new sample. A holdout is the first fold of each repeat. A width is the mean over
draws, divided by the corrected t's; both are cut to the metric's range.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats
from simulation import Setting, apply, method, new_cache, options, run_studies, simulate

from nestling.nested.designs.design import Design
from nestling.results import Predictions, StudySummary
from nestling.stats.intervals import estimates
from nestling.stats.metrics import METRICS, measure_predictions

SETTINGS = [
    Setting(60, 60, 0.5, 0.5, "svm"),
    Setting(60, 60, 0.2, 0.85, "logreg"),
    Setting(100, 100, 0.3, 0.995, "svm"),
    Setting(100, 100, 0.12, 0.7, "knn"),
    Setting(200, 200, 0.5, 0.75, "knn"),
    Setting(200, 40, 0.3, 0.85, "svm"),
    Setting(300, 60, 0.5, 0.5, "knn"),
    Setting(400, 400, 0.03, 0.8, "logreg"),
    Setting(500, 500, 0.1, 0.95, "svm"),
    Setting(1000, 200, 0.1, 0.99, "logreg"),
    Setting(2000, 2000, 0.03, 0.6, "logreg"),
    Setting(2000, 2000, 0.3, 0.8, "logreg"),
    Setting(150, 150, 0.2, 0.9, "logreg", classes=3),
]
HEADLINE = ["roc_auc", "balanced_accuracy", "sensitivity", "specificity"]
NESTED, CORRECTED_T, NAIVE = "5 x 3 folds", "corrected t", "naive"
T_QUANTILE = stats.t.ppf(0.975, 14)

Draw = tuple[Predictions, Predictions, dict[str, float], list[StudySummary]]
"""The outer predictions, the final model's on an outside cohort, its true metrics, the studies."""


def nested_draw(setting: Setting, rng: np.random.Generator) -> Draw:
    *outer, final = run_studies(method(model=setting.model), setting.training(rng), new_cache())
    return (
        Predictions.join([study.predictions for study in outer]),
        apply(final.predictor, setting.training(rng)),
        measure_predictions(apply(final.predictor, setting.population(rng)))[0],
        [study.summary for study in (*outer, final)],
    )


def intervals(setting: Setting, draw: Draw) -> Iterator[tuple[str, str, float, float]]:
    """The kind of interval, the metric, and the two ends."""
    outer, outside, _, studies = draw
    *folds, final = studies
    shipped = {
        NESTED: estimates(outer, Design.variance_factor(outer, setting.rows), studies),
        "3 holdouts": estimates(
            outer.take(outer.fold == 0),
            Design.variance_factor(outer.take(outer.fold == 0), setting.rows),
            [*folds[::5], final],
        ),
        "1 holdout": estimates(
            outer.take(outer.split == 0),
            Design.variance_factor(outer.take(outer.split == 0), setting.rows),
            [folds[0], final],
        ),
        "outside cohort": estimates(outside, factor=1.0),
    }
    for kind, found in shipped.items():
        for metric, (value, low, high) in found.items():
            floor, ceiling = METRICS[metric].bounds(setting.classes)
            assert floor <= low <= value <= high <= ceiling and low < high
            yield kind, metric, low, high
    factors = {
        CORRECTED_T: T_QUANTILE * np.sqrt(1 / len(folds) + 1 / 4),
        NAIVE: 1.96 / np.sqrt(len(folds)),
    }
    for metric, (value, _, _) in shipped[NESTED].items():
        spread = np.std([study.outer[metric] for study in folds], ddof=1)
        floor, ceiling = METRICS[metric].bounds(setting.classes)
        for kind, factor in factors.items():
            yield (
                kind,
                metric,
                max(value - factor * spread, floor),
                min(value + factor * spread, ceiling),
            )


def averages(setting: Setting, draws: list[Draw]) -> pd.DataFrame:
    """Percent covered and mean width, by kind of interval and metric."""
    table = pd.DataFrame(
        [
            (kind, metric, 100.0 * (low <= draw[2][metric] <= high), high - low)
            for draw in draws
            for kind, metric, low, high in intervals(setting, draw)
        ],
        columns=["kind", "metric", "covered", "width"],
    )
    return table.groupby(["kind", "metric"], sort=False).mean()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def main() -> None:
    drawn = simulate(nested_draw, SETTINGS, options(__doc__, 400))
    tables = [averages(setting, draws) for setting, draws in drawn.items()]
    covered, widths = (
        pd.concat([t[name] for t in tables], axis=1, ignore_index=True)
        for name in ("covered", "width")
    )
    ratios = widths.loc[NESTED] / widths.loc[CORRECTED_T]

    print(f"Percent covered: {NESTED} / {CORRECTED_T} / {NAIVE} (width)")
    print_heading("rows (patients)", "events", "model", "true AUC", *HEADLINE)
    for index, (setting, draws) in enumerate(drawn.items()):
        cells = [
            " / ".join(
                f"{covered.loc[kind, metric][index]:.0f}" for kind in (NESTED, CORRECTED_T, NAIVE)
            )
            + f" ({ratios.loc[metric, index]:.2f})"
            for metric in HEADLINE
        ]
        size = f"{setting.rows:,}" + f" ({setting.patients})" * (setting.patients < setting.rows)
        events = f"{setting.events:.0%}" if setting.classes == 2 else f"{setting.classes} classes"
        truth = np.mean([draw[2]["roc_auc"] for draw in draws])
        print_row(size, events, setting.model, f"{truth:.2f}", *cells)

    print("\nPercent covered in the median setting (and the worst)")
    kinds = [kind for kind in covered.index.unique("kind") if kind != NAIVE]
    print_heading("metric", *kinds, "median width")
    for metric, ratio in ratios.median(axis=1).items():
        rows = [covered.loc[kind, metric] for kind in kinds]
        print_row(metric, *(f"{r.median():.0f} ({r.min():.1f})" for r in rows), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
