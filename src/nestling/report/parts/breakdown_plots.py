"""The best job at each site, in each period and in each subgroup."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from nestling.report import words
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.listings import breakdown_listings, level_name
from nestling.report.section import Section
from nestling.report.style import BLUE, MOST_ROWS, ORANGE, canvas, name_rows
from nestling.report.vocabulary import VOCABULARY
from nestling.results import Breakdown, Estimate, JobResult

Row = tuple[str, dict[str, Estimate], dict]
LEVEL, POOLED = {"marker": "o", "color": BLUE}, {"marker": "D", "color": "black"}
NEW_SITE = {"marker": "", "color": ORANGE}
IDEALS = {"calibration_slope": 1.0, "observed_expected": 1.0, "mean_error": 0.0, "coverage": 0.95}
IDEAL_RANGES = {"calibration_slope": (-0.5, 3.0), "observed_expected": (0.0, 3.0)}
"""How far some axes may go, lest one interval flatten all."""


def breakdowns(section: Section) -> Iterator[Block]:
    """The sites, periods and subgroups of the best job that has any."""
    if job := next((job for job in section.jobs if job.result.breakdowns), None):
        yield from breakdowns_of(*job)


def breakdowns_of(name: str, result: JobResult) -> Iterator[Block]:
    listings = list(breakdown_listings(result, name))
    for kind in dict.fromkeys(each.kind for each in result.breakdowns):
        rows = [row for each in result.breakdowns if each.kind == kind for row in _rows(each)]
        if rows:
            yield _forests(kind, rows, name, result)
        for title, headings, cells, notes, _ in (
            each for each in listings if each.headings[0] == kind
        ):
            capitals = [words.capital(text) for text in headings]
            yield PageTable(" ".join([f"{title}.", *notes]), capitals, cells)


def _rows(breakdown: Breakdown) -> Iterator[Row]:
    for level in breakdown.levels:
        if level.estimates:
            yield level_name(breakdown, level), level.estimates, LEVEL
    if pooled := breakdown.pooled:
        yield "pooled", {name: each.mean for name, each in pooled.items()}, POOLED
    if ranges := {name: each.new_site for name, each in pooled.items() if each.new_site}:
        yield "range at a new site", ranges, NEW_SITE


def _forests(kind: str, everything: list[Row], job: str, result: JobResult) -> Plot:
    rows = everything[-MOST_ROWS:] if kind == "site" else everything[:MOST_ROWS]
    vocabulary = VOCABULARY[result.method.task]
    titles, others = vocabulary.level_tables.values()
    if kind == "subgroup":
        titles = {name: (others | titles)[name] for name in vocabulary.subgroup_plot}
    figure, panels = canvas(0.7 + 0.2 * len(rows), 1, len(titles))
    for axes, (metric, title) in zip(panels, titles.items(), strict=True):
        _draw(
            axes,
            rows,
            metric,
            IDEALS[metric] if metric in IDEALS else result.estimates[metric].value,
        )
        axes.set_title(words.capital(title))
        name_rows(axes, [name if axes is panels[0] else "" for name, _, _ in rows])
    cut = (
        f" The table has {len(everything) - len(rows)} more." if len(rows) < len(everything) else ""
    )
    return Plot(
        f"{kind}s",
        figure,
        f"{job} by {kind}, with 95% intervals. A dotted line marks the overall value or, for "
        f"calibration, the ideal. An interval may run past its axis.{cut}",
    )


def _draw(axes: Axes, rows: list[Row], metric: str, reference: float) -> None:
    axes.axvline(reference, color="black", linestyle=":", linewidth=0.8)
    for place, (_, estimates, mark) in enumerate(rows):
        if estimate := estimates.get(metric):
            axes.hlines(place, estimate.low, estimate.high, color=mark["color"])
            axes.plot(estimate.value, place, linestyle="", **mark)
    if metric in IDEAL_RANGES:
        values = [each[metric].value for _, each, _ in rows if metric in each]
        widest = np.array([*IDEAL_RANGES[metric], *(1.1 * value for value in values)])
        axes.set_xlim(np.clip(axes.get_xlim(), widest.min(), widest.max()).tolist())
    axes.locator_params("x", nbins=4)
