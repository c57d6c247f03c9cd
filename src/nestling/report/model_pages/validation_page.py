"""One page on a fixed model in an outside cohort."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nestling.predictor.inputs import Cells
from nestling.registered import Registered
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.figures import write_article
from nestling.report.model_pages import predictors
from nestling.report.model_pages.history import decision_in_words, side_by_side
from nestling.report.outcomes import pages_of
from nestling.report.parts.breakdown_plots import breakdowns_of
from nestling.report.vocabulary import VOCABULARY
from nestling.results import JobResult
from nestling.stats.metrics import EVERY_METRIC, usual_metric


class Outside(NamedTuple):
    name: str
    result: JobResult
    """The model's job, with this cohort's predictions and estimates in place of its own."""
    columns: list[Cells]
    """For each input, with the withheld rows."""
    facts: dict[str, float]
    """As in `DataSummary.outcome_facts`."""
    lines: list[str]


def write_validation_page(
    model: Registered, outside: Outside, page: Path, figures: Path | None
) -> None:
    result, name = outside.result, f"{model.name} version {model.version}"
    source, earlier = model.estimates
    beside = {"Here": result.estimates, words.capital(source): earlier}
    parts: dict[str, Iterable[Block]] = {
        "The two cohorts": _cohorts(model, outside),
        "Estimates": [side_by_side("With 95% intervals.", beside)],
        **pages_of(result).validation(name, result),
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
    metric = usual_metric(result.method.task)
    mean = " as a mean over the classes" if result.per_class else ""
    figures = [
        f"{EVERY_METRIC[name].label} was {found[name]}"
        for name in ("observed_expected", "mean_error", "calibration_slope")
        if name in found
    ]
    decisions = f"It {pages_of(result).in_practice(result)}"
    if result.per_class or not result.data.classes:  # Those sentences quote a yardstick.
        decisions = ""
    return [
        f"On {size}, the {metric.label} was {found[metric.name]}{mean}, with its 95% interval. "
        f"{decisions}".strip(),
        f"{words.capital(', and the '.join(figures))}. {VOCABULARY[result.method.task].ideals}",
    ]


def _cohorts(model: Registered, outside: Outside) -> Iterator[Block]:
    job = model.job
    yield " ".join(outside.lines)
    yield pages_of(job).two_cohorts(job, outside.result, outside.facts)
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


def _methods(model: Registered, outside: Outside) -> str:
    job = model.job
    updates = [f"recalibrated on {step.cohort}" for step in model.history]
    made = words.series([f"fitted on {words.size(job)} of {job.data.name}", *updates])
    return (
        f"The model is {words.model(job.method)}, {made}. It was applied to {outside.name} with no "
        f"refitting, and with gaps handled as in training. {decision_in_words(job)} The 95% "
        "intervals rest on a variance over patients. "
        + "".join(f"{text} " for text in pages_of(job).metrics(outside.result))
        + f"Calibration was measured {VOCABULARY[job.method.task].calibration}."
    )
