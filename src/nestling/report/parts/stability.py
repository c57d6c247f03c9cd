"""What changed from fold to fold: scores and hyperparameters."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from nestling.data.cells.labels import labels
from nestling.nested.designs import design_of
from nestling.nested.search_space import searched_ranges
from nestling.report import words
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.section import NamedJob, Section
from nestling.report.style import (
    BLUE,
    FAINT,
    MOST_ROWS,
    ORANGE,
    canvas,
    legend_under,
    name_rows,
    plain_log_ticks,
)
from nestling.results import JobResult, StudySummary
from nestling.settings import Range

MOST_PARAMETERS = 8
STAR: dict = {"marker": "*", "linestyle": "", "markersize": 11, "mec": "black", "mew": 0.5}


def inner_against_outer(section: Section) -> Iterator[Block]:
    metric, method = section.metric, section.leader.result.method
    jobs = [job for job in section.jobs if words.is_tuned(job.result)][:MOST_ROWS]
    if not jobs:
        yield "Nothing was tuned."
        return
    if design_of(method).tunes_on_test:
        yield "The rows that chose the parameters also scored them, so there is no inner score."
        return
    noun = design_of(method).study_noun
    scored = [[study for study in job.result.studies if study.outer] for job in jobs]
    inner = np.array([np.mean([study.inner[metric] for study in each]) for each in scored])
    folds = np.array([[study.outer[metric] for study in each] for each in scored])
    outer, rows = folds.mean(axis=1), np.arange(len(jobs))
    decimals = section.leader.result.estimates[metric].decimals
    if folds.size == 1:
        yield (
            f"The best trial's {section.definition.label} was {inner[0]:.{decimals}f} on the inner "
            f"folds that picked it, against {outer[0]:.{decimals}f} on the test rows."
        )
        return
    figure, (axes,) = canvas(0.95 + 0.18 * len(jobs))
    axes.hlines(rows, inner, outer, color="black", linewidth=0.8)
    axes.plot(inner, rows, "s", color=ORANGE, label="Inner score of the best trial", zorder=3)
    axes.plot(outer, rows, "o", color=BLUE, label="Outer score", zorder=3)
    if folds.shape[1] > 1:
        each = {"color": FAINT, "markersize": 6, "label": f"Each {noun}"}
        axes.plot(folds.ravel(), rows.repeat(folds.shape[1]), "|", **each)
    name_rows(
        axes, [job.name for job in jobs], [words.signed(gap, decimals) for gap in inner - outer]
    )
    axes.set_xlabel(words.capital(section.definition.label))
    legend_under(figure, axes)
    means = f", as means over {noun}s" if folds.shape[1] > 1 else ""
    yield Plot(
        "inner_outer",
        figure,
        f"Inner against outer scores{means}, with "
        "inner minus outer on the right. An inner score is flattered by being the best of many, "
        "though its model saw fewer rows. Only outer scores are reported as results.",
    )


def hyperparameters(section: Section) -> Iterator[Block]:
    tuned = [job for job in section.featured if searched_ranges(job.result)]
    if not tuned:
        return
    noun = design_of(tuned[0].result.method).study_noun
    if len(tuned[0].result.studies) > 1:
        yield _parameter_plot(tuned[0], noun)
    yield PageTable(
        f"Hyperparameters. Each {noun} chose its own. The model to register takes those of one "
        "more search, on all rows, so the estimates describe the procedure that built it.",
        ["Job", "Parameter", "Searched", f"Chosen in the {noun}s", "All rows"],
        [
            [
                name if index == 0 else "",
                words.parameter(key),
                words.span(each, " (log)"),
                _chosen(result, key, each),
                words.number(result.final.params.get(key, "not used")),
            ]
            for name, result in tuned
            for index, (key, each) in enumerate(searched_ranges(result).items())
        ],
        kind="words",
    )


def _values(studies: list[StudySummary], key: str) -> list:
    return [study.params[key] for study in studies if key in study.params]


def _chosen(result: JobResult, key: str, each: Range) -> str:
    values = _values(result.studies, key)
    if not values:
        return "not used"
    if len(result.studies) == 1:
        return words.number(values[0])
    if each.choices is not None or len(set(values)) == 1:
        return ", ".join(
            f"{words.number(value)} in {n}" for value, n in Counter(values).most_common()
        )
    low, middle, high = map(words.number, np.quantile(values, [0, 0.5, 1]).tolist())
    return f"median {middle} ({low} to {high})"


def _parameter_plot(job: NamedJob, noun: str) -> Plot:
    shown = list(searched_ranges(job.result).items())[:MOST_PARAMETERS]
    figure, panels = canvas(0.35 + 0.62 * len(shown), len(shown))
    for axes, (key, each) in zip(panels, shown, strict=True):
        _draw_parameter(axes, job.result, key, each, noun)
    legend_under(figure, *panels)
    return Plot(
        "hyperparameters",
        figure,
        f"The values that {job.name} chose, each along the range that was searched. A wide "
        "scatter means that the data do not pin the value down, or that it hardly matters.",
    )


def _draw_parameter(axes: Axes, result: JobResult, key: str, each: Range, noun: str) -> None:
    values, final = _values(result.studies, key), _values([result.final], key)
    if each.choices is not None:
        # A count that was cut down to fit a fold is not among the declared choices.
        texts = list(dict.fromkeys(map(str, [*each.choices, *values, *final])))
        beside = np.linspace(-0.12, 0.12, len(values))
        values = [
            texts.index(str(value)) + step for value, step in zip(values, beside, strict=True)
        ]
        final = [texts.index(str(value)) for value in final]
        axes.set_xticks(range(len(texts)), list(labels(texts, 90 // len(texts) + 6).values()))
        axes.set_xlim(-0.5, len(texts) - 0.5)
    else:
        axes.update_datalim(np.array([(each.low, 0), (each.high, 0)]))
        axes.margins(x=0.02)
        if each.log:
            axes.set_xscale("log")
            plain_log_ticks(axes.xaxis)
        else:
            axes.locator_params("x", integer=isinstance(each.low, int))
    # Heights only keep equal values from hiding each other.
    heights = np.resize([0.0, -0.3, 0.3, -0.15, 0.15], len(values))
    axes.plot(values, heights, "o", color=BLUE, alpha=0.6, mew=0, label=f"Each {noun}")
    axes.plot(final, [0] * len(final), label="All rows", color=ORANGE, **STAR)
    name_rows(axes, [words.parameter(key)])
