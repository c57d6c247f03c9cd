"""Results to one self-contained HTML file, and its figures to files of their own."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from nestling.errors import NestlingError
from nestling.nested.effects import Effect, effects
from nestling.nested.importance import Importance, permutation_importance
from nestling.nested.learning_curve import LearningCurve, learning_curve
from nestling.nested.refitting import find_table, has_source, outer_models
from nestling.registered import ValidationRecord
from nestling.report import words
from nestling.report.answer import answer
from nestling.report.elements import Block
from nestling.report.figures import finish, names_in
from nestling.report.fonts import drawing
from nestling.report.methods import methods
from nestling.report.model_pages.history import validations
from nestling.report.outcomes import pages_of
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
from nestling.report.parts.shapes import shapes
from nestling.report.parts.size import size
from nestling.report.reproduce import commands, provenance, report_command
from nestling.report.section import Section, sections
from nestling.report.style import STYLE
from nestling.report.tripod import tripod
from nestling.results import JobResult


class FromTable(NamedTuple):
    """What needs the leader's table again. A string is the reason that a part is lacking."""

    importance: Importance | str
    effects: list[Effect]
    curve: LearningCurve | str | None


def write_report(
    results: list[JobResult],
    path: str | Path,
    metric: str | None = None,
    figures: Path | None = None,
    data: Path | None = None,
    filters: Mapping[str, str | None] | None = None,
    shared: dict[str, str] | None = None,
    with_learning_curve: bool = False,
    validated: Mapping[str, list[ValidationRecord]] | None = None,
) -> list[str]:
    """Write the page on results that hold their trials, latest first. Returns what it lacks.

    `figures` is a folder for each figure as SVG and PNG. `data` is where a table has moved to.
    `filters` are the options of `nestling report` that chose the results, for the page to repeat.
    `shared` are the settings that each sweep on the page needs for those filters to find its jobs.
    `validated` has the validations of registered models, by their job's run.
    """
    if not results:
        raise NestlingError("There is no job to report on.")
    found, chapters, lacking = sections(results, metric), [], []
    for number, section in enumerate(found, 1):
        again = _from_table(section, data, with_learning_curve)
        wanted = {"permutation importance": again.importance, "learning curve": again.curve}
        for what, reason in wanted.items():
            if isinstance(reason, str):
                lacking.append(f"No {what} for {section.title}: {reason}.")
        prefix, leader = f"{_stem(number, section)}-", section.leader.result
        with drawing(STYLE, _names(section, again)):
            parts = {
                title: [finish(block, leader, figures, prefix) for block in blocks]
                for title, blocks in _parts(section, again, validated or {}).items()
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


def _names(section: Section, again: FromTable) -> list[str]:
    texts = [text for name, result in section.jobs for text in (name, *names_in(result))]
    return texts + [level for each in again.effects for level in each.levels]


def _parts(
    section: Section, again: FromTable, validated: Mapping[str, list[ValidationRecord]]
) -> dict[str, Iterable[Block]]:
    """Each plot is drawn when its turn comes, so only one is in memory."""
    return {
        "Leaderboard": chain(leaderboard(section), feature_sets(section), blend(section)),
        "Data": _data(section),
        "Performance": chain(
            pages_of(section.leader.result).performance(section), metrics(section)
        ),
        "Sites, periods and subgroups": breakdowns(section),
        "Outside validations": validations(
            [
                each.model_copy(update={"model": f"{each.model}, of {name}"})
                for name, result in section.jobs
                for each in validated.get(result.run_id or "", [])
            ],
            section.leader.result,
        ),
        "Sample size": size(section, again.curve),
        "Tuning": chain(
            convergence(section),
            landscape(section),
            stability.inner_against_outer(section),
            stability.hyperparameters(section),
        ),
        "Features": chain(
            score_by_size(section),
            influential.selection(section),
            influential.importance(section, again.importance),
            shapes(section, again.effects),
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


def _from_table(section: Section, data: Path | None, with_curve: bool) -> FromTable:
    result, metric = section.leader.result, section.metric
    try:
        dataset = find_table(result, data)
        models = outer_models(result, dataset)
    except NestlingError as reason:
        return FromTable(str(reason), [], str(reason) if with_curve else None)
    importance = permutation_importance(result, dataset, metric, models)
    shaped = effects(models, dataset, importance.leading)
    try:
        curve = learning_curve(result, dataset, metric) if with_curve else None
    except NestlingError as reason:
        return FromTable(importance, shaped, str(reason))
    return FromTable(importance, shaped, curve)


def _stem(number: int, section: Section) -> str:
    name = re.sub(r"\W+", "_", section.leader.result.data.name).strip("_")[:40]
    return "-".join(filter(None, [str(number), name, section.optimistic and "optimistic"]))
