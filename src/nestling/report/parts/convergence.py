"""How each sampler's search went: the best score so far, and its population's mean."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

import pandas as pd
from matplotlib.figure import Figure

from nestling.data.cells.labels import labels
from nestling.nested.designs import design_of
from nestling.nested.plan import FINAL
from nestling.report import words
from nestling.report.elements import Block, Plot
from nestling.report.section import NamedJob, Section
from nestling.report.style import COLOURS, canvas, legend_under, line_style, plain_log_ticks
from nestling.results import JobResult
from nestling.stats.metrics import tuned_metric

MOST_PANELS = 6
SEARCH_SETTINGS = {"sampler", "label", "n_trials", "patience", "permutations", "dataset"}
Panel = tuple[str, dict[str, NamedJob]]
"""A title, and the jobs by the labels of their lines."""


def best_so_far(result: JobResult) -> pd.Series:
    """By trial from 1, averaged over studies. One that stopped early keeps its last best."""
    sign = tuned_metric(result.method).sign
    values = sign * _trials(result).pivot(index="number", columns="study", values="value")
    best = sign * values.cummax().ffill().mean(axis=1, skipna=False).dropna()
    return best.set_axis(best.index + 1)


def population_mean(result: JobResult) -> pd.Series:
    """By generation from 1, averaged over the studies that reached it. Empty with no population."""
    values = _trials(result).groupby(["generation", "study"])["value"].mean()
    means = values.groupby("generation").mean().dropna()
    return means.set_axis(means.index + 1)


def convergence(section: Section) -> Iterator[Block]:
    tuned = [job for job in section.jobs if words.is_sampled(job.result) and not job.result.members]
    panels, legend = _panels(tuned)
    method = section.leader.result.method
    rows = "the test rows" if design_of(method).tunes_on_test else "the inner folds"
    several = len(section.leader.result.studies) > 1
    averaged = f", averaged over {design_of(method).study_noun}s" if several else ""
    penalised = any(job.result.method.select.penalty for job in tuned)
    remarks = " Scores include any penalty on the number of features." if penalised else ""
    if left_out := len(tuned) - sum(len(jobs) for _, jobs in panels):
        remarks += f" To fit the page, {left_out} of the {len(tuned)} tuned jobs are left out."
    if figure := _draw(panels, legend, best_so_far, "Best"):
        for axes in figure.axes:
            axes.set(xscale="log", xlabel="Trial (log scale)")
            plain_log_ticks(axes.xaxis, steps=(1, 3))
        caption = f"The best score so far on {rows}{averaged}. These scores chose the model, so "
        yield Plot("convergence", figure, f"{caption}they flatter it.{remarks}")
    if figure := _draw(panels, legend, population_mean, "Mean"):
        for axes in figure.axes:
            axes.set_xlabel("Generation")
            axes.locator_params("x", integer=True, nbins=6)
        caption = (
            f"The population's mean fitness: the mean score on {rows} of the points that each "
            f"generation tried{averaged}."
        )
        if any(job.result.final.n_stopped for job in tuned):
            remarks += " Trials that lost the race are left out, which lifts the means."
        if any(job.result.method.patience for job in tuned):
            remarks += " Late generations hold only the searches that had not stopped."
        yield Plot("population", figure, caption + remarks)


def _trials(result: JobResult) -> pd.DataFrame:
    assert result.trials is not None
    return result.trials[result.trials["study"] != FINAL]


def _panels(jobs: list[NamedJob]) -> tuple[list[Panel], list[str]]:
    """A panel for each problem that samplers compete on, else a line for each job; and labels."""
    problems, by_metric = defaultdict(list), defaultdict(list)
    for job in jobs:
        problems[job.result.method.model_dump_json(exclude=SEARCH_SETTINGS)].append(job)
        by_metric[job.result.method.metric].append(job)
    panels: list[Panel] = []
    for rivals in problems.values():
        sampler = rivals[0].result.method.sampler.name
        title = " ".join(word for word in rivals[0].name.split() if word != sampler)
        panels.append((title, {job.result.method.sampler.name: job for job in rivals}))
    # Two settings of one sampler, or one sampler for all, need the jobs' own names.
    if sum(len(lines) for _, lines in panels) < len(jobs) or len(panels) == len(jobs):
        panels = [
            ("", {job.name: job for job in each[: len(COLOURS)]}) for each in by_metric.values()
        ]
    panels = panels[:MOST_PANELS]
    return panels, sorted({label for _, lines in panels for label in lines})


def _draw(
    panels: list[Panel], legend: list[str], curve: Callable[[JobResult], pd.Series], statistic: str
) -> Figure | None:
    drawn = []
    for title, jobs in panels:
        lines = {label: curve(jobs[label].result) for label in sorted(jobs)}
        if lines := {label: line for label, line in lines.items() if len(line) > 1}:
            drawn.append((title, lines, tuned_metric(next(iter(jobs.values())).result.method)))
    if not drawn:
        return None
    rows = math.ceil(len(drawn) / 3)
    columns = math.ceil(len(drawn) / rows)
    figure, grid = canvas(0.55 + 1.9 * rows, rows, columns)
    short, titles = labels(legend, 44), labels((each[0] for each in drawn), 90 // columns)
    for axes, (title, lines, metric) in zip(grid, drawn, strict=False):
        for label, line in lines.items():
            axes.plot(line.index, line, label=short[label], **line_style(legend.index(label)))
        axes.set(title=titles[title], ylabel=f"{statistic} {metric.label}")
        axes.locator_params("y", nbins=5)
    for axes in grid[len(drawn) :]:
        axes.remove()
    legend_under(figure, *figure.axes)
    return figure
