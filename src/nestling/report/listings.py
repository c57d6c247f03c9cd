"""Sites, periods and subgroups as plain tables, for the terminal, `compare` and the report."""

from collections.abc import Iterator
from typing import NamedTuple

from nestling.report.vocabulary import VOCABULARY
from nestling.results import SCORE, Breakdown, Estimate, JobResult, Level, Steadiness
from nestling.stats.breakdowns import FEWEST_OF_A_CLASS, FEWEST_PATIENTS
from nestling.stats.metrics import EVERY_METRIC

ABSENT = "-"
NO_SLOPE = "A slope needs risks that vary, and classes that overlap."


class Listing(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    notes: list[str]
    is_warning: bool = False


def breakdown_listings(result: JobResult, job: str) -> Iterator[Listing]:
    """Two tables of each kind, since five estimates do not fit across a terminal."""
    size = f"{result.method.unit}s"
    size = f"events/{size}" if len(result.data.classes) == 2 else size
    vocabulary = VOCABULARY[result.method.task]
    mark = "OPTIMISTIC " if result.optimistic else ""
    for kind in dict.fromkeys(each.kind for each in result.breakdowns):
        alike = [each for each in result.breakdowns if each.kind == kind]
        for what, metrics in vocabulary.level_tables.items():
            yield Listing(
                f"{what} of {mark}{job} by {kind}, with 95% intervals",
                [kind, size, *metrics.values()],
                [row for each in alike for row in _rows(each, metrics)],
                list(_notes(alike, metrics, result)),
                bool(result.optimistic),
            )


def lead_sentences(result: JobResult) -> Iterator[str]:
    metric = result.method.metric
    for name, lead in result.leads.items():
        alone = result.yardstick_estimates[SCORE + name][metric]
        yield f"{name} alone has {metric} {alone}, and the job minus that is {lead}"


def in_brief(moves: Steadiness) -> str:
    return (
        f"a held-out risk moved by {moves.median_range:.3f} between repeats at the median, and "
        f"{moves.changed:.1%} of decisions changed"
    )


def level_name(breakdown: Breakdown, level: Level) -> str:
    return f"{breakdown.column}: {level.name}" if breakdown.kind == "subgroup" else level.name


def brief(estimate: Estimate | None, metric: str = "") -> str:
    return (
        "{} ({}, {})".format(*(_figure(each, metric) for each in estimate)) if estimate else ABSENT
    )


def _figure(value: float, metric: str) -> str:
    """Two decimals, unless the outcome's unit or the number's size calls for three figures."""
    if abs(value) >= 10 or (metric and EVERY_METRIC[metric].has_unit):
        return f"{float(f'{value:.3g}'):g}"
    return f"{round(value, 2) + 0.0:.2f}"


def _rows(breakdown: Breakdown, metrics: dict[str, str]) -> Iterator[list[str]]:
    for level in breakdown.levels:
        figures = (brief(level.estimates.get(name), name) for name in metrics)
        yield [level_name(breakdown, level), _size(level), *figures]
    pooled = [breakdown.pooled.get(name) for name in metrics]
    if any(pooled):
        yield [
            "pooled",
            "",
            *(brief(p.mean if p else None, m) for p, m in zip(pooled, metrics, strict=True)),
        ]
    if any(ranges := [each.new_site if each else None for each in pooled]):
        cells = (
            f"{_figure(each.low, name)} to {_figure(each.high, name)}" if each else ABSENT
            for each, name in zip(ranges, metrics, strict=True)
        )
        yield ["a new site", "", *cells]


def _size(level: Level) -> str:
    if level.n_tested is None:
        return "withheld"
    if level.class_counts is None:
        return f"{ABSENT}/{level.n_tested:,}"
    events = f"{level.class_counts[1]:,}/" if len(level.class_counts) == 2 else ""
    return f"{events}{level.n_tested:,}"


def _notes(alike: list[Breakdown], metrics: dict[str, str], result: JobResult) -> Iterator[str]:
    first, levels = alike[0], [level for each in alike for level in each.levels]
    if "calibration_slope" in metrics:
        yield VOCABULARY[result.method.task].ideals
        if first.pooled:
            yield (
                "Pooled is a random-effects mean. A new site should fall in its range 95% of the "
                "time."
            )
    if all(name in level.estimates for level in levels for name in metrics):
        return
    if not result.data.classes:
        guard = f"Levels with under {FEWEST_PATIENTS} patients are withheld. "
        yield f"{guard if first.kind == 'subgroup' else ''}A slope needs predictions that vary."
    elif first.kind == "subgroup":
        yield (
            f"Levels with under {FEWEST_PATIENTS} patients are withheld, and so are figures that "
            f"need a class with under {FEWEST_OF_A_CLASS}. {NO_SLOPE}"
        )
    else:
        yield f"A {first.kind} has no figure that needs a class it lacks. {NO_SLOPE}"
