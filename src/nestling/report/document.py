"""Results to one self-contained HTML file, and its figures to files of their own."""

import base64
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from matplotlib.layout_engine import ConstrainedLayoutEngine

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.importance import Importance, permutation_importance
from nestling.nested.learning_curve import LearningCurve, learning_curve
from nestling.nested.refitting import find_table, has_source
from nestling.report import words
from nestling.report.answer import answer
from nestling.report.elements import Block, Plot
from nestling.report.fonts import drawing
from nestling.report.methods import methods
from nestling.report.page import write_page
from nestling.report.parts import influential, stability
from nestling.report.parts.blend_table import blend
from nestling.report.parts.breakdown_plots import breakdowns
from nestling.report.parts.checks import checks
from nestling.report.parts.convergence import convergence
from nestling.report.parts.fewer_features import feature_sets, score_by_size
from nestling.report.parts.landscape import landscape
from nestling.report.parts.leaderboard import leaderboard
from nestling.report.parts.metric_tables import metrics
from nestling.report.parts.performance import performance
from nestling.report.parts.size import size
from nestling.report.pictures import mark_optimistic
from nestling.report.reproduce import commands, provenance, report_command
from nestling.report.section import Section, sections
from nestling.report.style import STYLE
from nestling.report.tripod import tripod
from nestling.results import JobResult

PRINT_DPI = 300
MARK_HEIGHT = 0.25
T = TypeVar("T")


@dataclass(frozen=True)
class Image:
    """A plot as the page holds it. Vectors print sharply, and cost less to make than pixels."""

    svg: str
    """In base 64. As an image, nothing in it can act on the page."""
    caption: str


def write_report(
    results: list[JobResult],
    path: str | Path,
    metric: str | None = None,
    figures: Path | None = None,
    data: Path | None = None,
    filters: Mapping[str, str | None] | None = None,
    shared: dict[str, str] | None = None,
    with_learning_curve: bool = False,
) -> list[str]:
    """Write the page on results that hold their trials, latest first. Returns what it lacks.

    `figures` is a folder for each figure as SVG and PNG. `data` is where a table has moved to.
    `filters` are the options of `nestling report` that chose the results, for the page to repeat.
    `shared` are the settings that each sweep on the page needs for those filters to find its jobs.
    """
    if not results:
        raise NestlingError("There is no job to report on.")
    found, chapters, lacking = sections(results, metric), [], []
    for number, section in enumerate(found, 1):
        importance = _from_table(permutation_importance, section, data)
        curve = _from_table(learning_curve, section, data) if with_learning_curve else None
        for what, reason in (("permutation importance", importance), ("learning curve", curve)):
            if isinstance(reason, str):
                lacking.append(f"No {what} for {section.title}: {reason}.")
        stem = _stem(number, section)
        with drawing(STYLE, _names(section)):
            parts = {
                title: [_finish(block, section, figures and figures / stem) for block in blocks]
                for title, blocks in _parts(section, importance, curve).items()
            }
        chapters.append(_chapter(section, {k: v for k, v in parts.items() if v}, results, shared))
    names = list(dict.fromkeys(section.leader.result.data.name for section in found))
    title = words.series(names) if len(names) <= 3 else f"{len(names)} datasets"
    if len(found) == 1:
        title = found[0].title
    command = report_command(metric, filters or {}, with_learning_curve)
    write_page(
        "report.html", path, title=title, chapters=chapters, tripod=tripod(found), command=command
    )
    return lacking


def _names(section: Section) -> list[str]:
    """The user's own text, which figures may draw."""
    data = section.leader.result.data
    texts = [*data.classes, *data.features]
    for name, result in section.jobs:
        texts += [f"{each.column} {v.name}" for each in result.breakdowns for v in each.levels]
        texts += [*result.data.scores]
        texts += [name, str(result.method.space), *chain(*result.contrasts.values())]
    return texts


def _parts(
    section: Section, importance: Importance | str, curve: LearningCurve | str | None
) -> dict[str, Iterable[Block]]:
    """Each plot is drawn when its turn comes, so only one is in memory."""
    return {
        "Leaderboard": chain(leaderboard(section), feature_sets(section), blend(section)),
        "Data": _data(section),
        "Performance": chain(performance(section), metrics(section)),
        "Sites, periods and subgroups": breakdowns(section),
        "Sample size": size(section, curve),
        "Tuning": chain(
            convergence(section),
            landscape(section),
            stability.inner_against_outer(section),
            stability.hyperparameters(section),
        ),
        "Features": chain(
            score_by_size(section),
            influential.selection(section),
            influential.importance(section, importance),
            influential.weights(section),
        ),
        "Checks": checks(section),
    }


def _data(section: Section) -> Iterator[Block]:
    yield " ".join(section.leader.result.data.lines)


def _chapter(
    section: Section,
    parts: dict[str, list],
    results: list[JobResult],
    shared: dict[str, str] | None,
) -> dict[str, Any]:
    return {
        "title": section.title,
        "optimistic": section.optimistic,
        "answer": answer(section),
        "headline": _headline(section),
        "parts": parts,
        "methods": methods(section),
        "commands": commands(
            [job.result for job in section.jobs], results, section.is_tied, shared
        ),
        "has_account": section.leader.result.data.account is not None,
        "is_from_python": not has_source(section.leader.result),
        "provenance": provenance(section),
    }


def _headline(section: Section) -> list[str]:
    name, result = section.leader
    estimate = (
        section.comparison.corrected if section.comparison else result.estimates[section.metric]
    )
    best = f"{name} (best of {len(section.jobs)})" if len(section.jobs) > 1 else name
    return [best, section.definition.label, str(estimate)]


def _from_table(
    compute: Callable[[JobResult, Dataset, str], T], section: Section, data: Path | None
) -> T | str:
    """What needs the leader's table again, or else the reason that it cannot be had."""
    result = section.leader.result
    try:
        return compute(result, find_table(result, data), section.metric)
    except NestlingError as reason:
        return str(reason)


def _stem(number: int, section: Section) -> str:
    name = re.sub(r"\W+", "_", section.leader.result.data.name).strip("_")[:40]
    return "-".join(filter(None, [str(number), name, section.optimistic and "optimistic"]))


def _finish(block: Block, section: Section, stem: Path | None) -> Block | Image:
    if not isinstance(block, Plot):
        return block
    figure, stream = block.figure, io.BytesIO()
    if section.optimistic:
        figure.set_figheight(figure.get_figheight() + MARK_HEIGHT)
    mark_optimistic(figure, section.leader.result)
    # Laid out once, here. With an engine still set, each save would draw everything twice.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(
        stream, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    if stem:
        stem.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{stem}-{block.name}.svg").write_bytes(stream.getvalue())
        figure.savefig(f"{stem}-{block.name}.png", dpi=PRINT_DPI)
    return Image(base64.b64encode(stream.getvalue()).decode(), block.caption)
