"""The jobs side by side: a forest plot, the paired tests, and the spread over holdout splits."""

from collections.abc import Iterator

import numpy as np

from nestling.data import wording
from nestling.data.cells.labels import labels
from nestling.nested.designs import design_of
from nestling.report import words
from nestling.report.answer import verdict
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.section import Section
from nestling.report.style import (
    BLUE,
    FAINT,
    GREY,
    MOST_ROWS,
    RED,
    canvas,
    legend_under,
    name_rows,
)
from nestling.results import Estimate
from nestling.stats.comparison import LEVEL, Comparison
from nestling.stats.metrics import tuned_metric

TIED, WORSE = "Best, or not told apart from it", "Worse than the best"
MARKS: dict[str, dict] = {
    TIED: {"marker": "o", "color": BLUE},
    WORSE: {"marker": "o", "color": BLUE, "markerfacecolor": "white"},
    "Job": {"marker": "o", "color": BLUE},
    "Optimistic": {"marker": "^", "color": RED},
    "Corrected": {"marker": "D", "color": "black"},
    "Yardstick": {"marker": "s", "color": GREY},
}
VERDICTS = {"tied": "not told apart", "worse": "worse", "better": "better"}


def leaderboard(section: Section) -> Iterator[Block]:
    yield _forest(section)
    if section.comparison:
        yield _differences(section.comparison)
    tests = [
        (name, tuned_metric(r.method), r.permutations) for name, r in section.jobs if r.permutations
    ]
    if tests:
        yield PageTable(
            "Permutation tests: how often the whole procedure did as well on shuffled outcomes.",
            ["Job", "Metric", "Shuffles", "p"],
            [
                [name, metric.label, f"{len(test.null):,}", wording.p_value(test.p_value)]
                for name, metric, test in tests
            ],
        )
    leader = section.leader.result
    if design_of(leader.method).is_holdout and len(leader.studies) > 1:
        yield from _spread(section)


def _forest_rows(section: Section) -> list[tuple[str, Estimate, str]]:
    metric, comparison, several = section.metric, section.comparison, len(section.jobs) > 1
    marks = ["Job" if comparison else "Optimistic"] * len(section.jobs)
    if comparison and several:
        marks = [TIED if entry.tied else WORSE for entry in comparison.entries]
    rows = [
        (name, result.estimates[metric], mark)
        for (name, result), mark in zip(section.jobs[:MOST_ROWS], marks, strict=False)
    ]
    if comparison and several:
        rows.insert(0, ("best job, corrected for being picked", comparison.corrected, "Corrected"))
    return rows + [(name, each[metric], "Yardstick") for name, each in section.yardsticks.items()]


def _forest(section: Section) -> Plot:
    rows, metric = _forest_rows(section), section.definition.label
    figure, (axes,) = canvas(0.85 + 0.18 * len(rows))
    axes.axvline(rows[0][1].value, color=FAINT, linestyle=":", linewidth=1)
    for label, mark in MARKS.items():
        if places := [row for row, each in enumerate(rows) if each[2] == label]:
            value, low, high = np.array([rows[row][1] for row in places]).T
            axes.hlines(places, low, high, color=mark["color"])
            axes.plot(value, places, linestyle="", label=label, **mark)
    name_rows(axes, [row[0] for row in rows], [str(row[1]) for row in rows])
    better = "lower" if section.definition.lower_is_better else "higher"
    axes.set_xlabel(f"{words.capital(metric)} ({better} is better)")
    legend_under(figure, axes)
    left_out = len(section.jobs) - MOST_ROWS
    return Plot(
        "leaderboard",
        figure,
        f"{words.capital(metric)} with its 95% interval, from "
        f"{design_of(section.leader.result.method).in_words()}. A job is one model with one way "
        "of tuning it. The yardsticks were scored on the same splits."
        + (f" The last {left_out} jobs are only in the tables." if left_out > 0 else ""),
    )


def _differences(comparison: Comparison) -> PageTable:
    rows = [[comparison.leader.name, str(comparison.leader.estimate), "", "", ""]]
    for entry in [*comparison.entries[1:], *comparison.yardsticks.values()]:
        assert entry.difference is not None and entry.p_value is not None
        difference = words.difference(entry.difference)
        test = [wording.p_value(entry.p_value), VERDICTS[verdict(entry, comparison)]]
        rows.append([entry.name, str(entry.estimate), difference, *test])
    metric = comparison.definition.label
    return PageTable(
        f"Paired differences in {metric} from {comparison.leader.name}, with 95% intervals. The "
        f"verdict follows the p-value, adjusted for multiple comparisons (level {LEVEL:g}); "
        "each interval is for its own pair alone. Jobs that are not told apart may still differ.",
        ["Job", words.capital(metric), "Difference", "Adjusted p", "Verdict"],
        rows,
    )


def _spread(section: Section) -> Iterator[Block]:
    metric, featured = section.definition.label, section.featured
    scores = {
        name: np.array([study.outer[section.metric] for study in result.studies])
        for name, result in section.jobs
    }
    values = np.unique(np.round([scores[job.name] for job in featured], 9))
    figure, panels = canvas(2.1, 1, len(featured), sharex=True, sharey=True)
    titles = labels((job.name for job in featured), 100 // len(panels))
    for axes, (name, _) in zip(panels, featured, strict=True):
        colour = RED if section.optimistic else BLUE
        if 1 < len(values) <= 25:
            # A small test set allows few scores, and bins would merge them unevenly.
            axes.vlines(*_stems(scores[name]), color=colour, linewidth=3)
        else:
            edges = np.histogram_bin_edges(values, 15).tolist()
            axes.hist(scores[name], edges, color=colour, edgecolor="white")
        axes.set(title=titles[name], xlabel=words.capital(metric))
        axes.locator_params("y", integer=True)
    panels[0].set(ylabel="Splits", ylim=(0, None))
    decimals = section.leader.result.estimates[section.metric].decimals
    n_splits = len(section.leader.result.studies)
    n_test = len(section.leader.result.predictions.row) / n_splits
    yield Plot(
        "splits",
        figure,
        f"{words.capital(metric)} on each of {n_splits} splits, of about {n_test:,.0f} test "
        f"{section.leader.result.method.unit}s each. A result from one split is one draw from "
        "this spread.",
    )
    yield PageTable(
        f"{words.capital(metric)} over the {n_splits} splits.",
        ["Job", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest"],
        [
            [name, *(f"{value:.{decimals}f}" for value in np.quantile(each, np.linspace(0, 1, 5)))]
            for name, each in scores.items()
        ],
    )


def _stems(scores: np.ndarray) -> tuple[np.ndarray, int, np.ndarray]:
    values, counts = np.unique(scores.round(9), return_counts=True)
    return values, 0, counts
