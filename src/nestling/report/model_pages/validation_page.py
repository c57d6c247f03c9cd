"""One page on a fixed model in an outside cohort."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nestling.predictor.inputs import Cells
from nestling.registered import Registered
from nestling.report import words
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.figures import write_article
from nestling.report.model_pages import predictors
from nestling.report.model_pages.history import decision_in_words, side_by_side
from nestling.report.parts.breakdown_plots import breakdowns_of
from nestling.report.parts.risks import risks
from nestling.report.pictures import class_series, draw_confusion, draw_roc
from nestling.report.style import canvas, legend_below
from nestling.results import JobResult
from nestling.stats.metrics import Scored


class Outside(NamedTuple):
    name: str
    result: JobResult
    """The model's job, with this cohort's predictions and estimates in place of its own."""
    columns: list[Cells]
    """For each input, with the withheld rows."""
    lines: list[str]


def write_validation_page(
    model: Registered, outside: Outside, page: Path, figures: Path | None
) -> None:
    result, name = outside.result, f"{model.name} version {model.version}"
    series, subject = class_series(result), ""
    if result.per_class:
        subject = " Each class is set against the rest."
    parts = {
        "The two cohorts": _cohorts(model, outside),
        "Discrimination": _discrimination(model, outside, subject),
        "Calibration and benefit": risks(name, result, series, subject),
        "Subgroups": chain(
            breakdowns_of(name, result),
            [] if result.breakdowns else ["None were named. Add dataset.subgroups=[sex,age]."],
        ),
        "Methods": [_methods(model, outside)],
    }
    overlap = [f"OPTIMISTIC, and no outside validation: {result.optimistic}."]
    cautions = [*(overlap if result.optimistic else []), *model.cautions]
    title = f"{name} on {outside.name}"
    write_article(page, title, cautions, _answer(result), parts, result, figures)


def _answer(result: JobResult) -> list[str]:
    found, size = result.estimates, f"{len(result.predictions.row):,} {result.method.unit}s"
    mean = ", as means over the classes" if result.per_class else ""
    slope = found.get("calibration_slope")
    return [
        f"On {size}, the AUC was {found['roc_auc']}, with its 95% interval. Sensitivity was "
        f"{words.percent(found['sensitivity'])}, and specificity "
        f"{words.percent(found['specificity'])}{mean}.",
        f"Observed over expected events was {found['observed_expected']}"
        + (f", and the calibration slope {slope}" if slope else "")
        + ". The ideal is 1.",
    ]


def _cohorts(model: Registered, outside: Outside) -> Iterator[Block]:
    job, counts = model.job, np.bincount(outside.result.predictions.label)
    yield " ".join(outside.lines)
    pairs = zip(job.data.classes, job.data.class_counts, counts, strict=True)
    yield PageTable(
        "The outcome.",
        [job.data.target, f"Rows in training ({job.data.name})", f"Scored {job.method.unit}s here"],
        [
            [name, f"{old:,} ({old / job.data.n_rows:.1%})", f"{new:,} ({new / counts.sum():.1%})"]
            for name, old, new in pairs
        ],
    )
    rows = []
    for feature, cells in zip(job.model.inputs, outside.columns, strict=True):
        old, new = predictors.in_training(feature, job), predictors.in_cohort(feature, cells)
        texts = ["\nrange ".join(filter(None, each[:2])) for each in (old, new)]
        rows.append([feature.name, *texts, old[2], new[2], predictors.never_seen(feature, cells)])
    yield PageTable(
        "The predictors, in the model's units: the median (quartiles) and range, or each value's "
        "share. Withheld rows count too. The last column has the categories that training never "
        "saw, and the numbers beyond its range.",
        ["Predictor", "Training", "Here", "Missing in training", "Missing here", "Never seen"],
        rows,
        kind="words",
    )


def _discrimination(model: Registered, outside: Outside, subject: str) -> Iterator[Block]:
    result, (source, earlier) = outside.result, model.estimates
    yield side_by_side(
        "With 95% intervals.", {"Here": result.estimates, words.capital(source): earlier}
    )
    series = class_series(result)
    figure, (roc, matrix) = canvas(3.2 + 0.16 * len(series), 1, 2)
    draw_roc(roc, series, with_intervals=True)
    legend_below(roc)
    draw_confusion(matrix, Scored.of(result.predictions).matrix.tolist(), result.data.classes)
    yield Plot(
        "roc",
        figure,
        f"Left: the ROC curve, with a dot for the decisions that were made.{subject} Right: those "
        "decisions, shaded by the share of each true class.",
    )


def _methods(model: Registered, outside: Outside) -> str:
    job = model.job
    updates = [f"recalibrated on {step.cohort}" for step in model.history]
    made = words.series([f"fitted on {words.size(job)} of {job.data.name}", *updates])
    return (
        f"The model is {words.model(job.method)}, {made}. It was applied to {outside.name} with no "
        f"refitting, and with gaps handled as in training. {decision_in_words(job)} The 95% "
        "intervals are score intervals on a variance over patients. The calibration slope is that "
        "of a logistic regression of the outcome on the predicted log-odds."
    )
