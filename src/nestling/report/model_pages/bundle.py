"""The files that `nestling export` writes."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from nestling.data.dataset import Dataset
from nestling.data.formats.safe_csv import as_csv
from nestling.errors import NestlingError
from nestling.explaining.equation import Equation, NoEquationError, equation_of
from nestling.explaining.points_score import points_score
from nestling.nested.refitting import find_table
from nestling.registered import Registered, ValidationRecord
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.figures import write_article
from nestling.report.model_pages import card, history, points_tables
from nestling.report.model_pages.calculator import write_calculator
from nestling.report.model_pages.equation_tables import equation_blocks, equation_frame
from nestling.report.model_pages.nomogram import nomogram
from nestling.report.model_pages.predictors import predictor_table
from nestling.report.parts.breakdown_plots import breakdowns_of
from nestling.results import JobResult

FILES = (
    *("model_card.html", "predictors.csv", "performance.csv"),
    *("equation.csv", "calculator.html", "points.csv", "points_risk.csv"),
    *(
        f"{n}.{end}"
        for n in ("nomogram", "sites", "periods", "subgroups")
        for end in ("svg", "png")
    ),
)
MOST_BY_HAND = 25
"""Predictors in a nomogram or a points score, and categories in one of them."""


def write_bundle(
    folder: Path,
    registered: Registered,
    others: list[JobResult],
    validations: list[ValidationRecord],
    units: Mapping[str, str],
    data: Path | None,
) -> list[str]:
    """`others` are the store's jobs on the same dataset. Returns why any file is lacking."""
    job, name = registered.job, f"{registered.name} version {registered.version}"
    predictors = predictor_table(job, units)
    _write_table(folder / "predictors.csv", predictors)
    _write_table(folder / "performance.csv", card.performance_table(registered))
    tested = "the model before recalibration" if registered.history else name
    parts: dict[str, Iterable[Block]] = {
        "Outcome and cohort": card.cohort(job),
        "Predictors": [predictors],
        "Performance": card.performance(registered),
        "Sites, periods and subgroups": (
            breakdowns_of(tested, job) if job.breakdowns else ["None were examined."]
        ),
        "Outside validations": list(history.validations(validations, job)) or ["None is recorded."],
    }
    try:
        equation = equation_of(job.model)
    except NoEquationError as reason:
        lacking = [
            f"There is no equation or calculator for this model, {words.model(job.method)}: "
            f"{reason}.",
            card.additive_alternative(job, others),
        ]
        parts["Equation"] = lacking
    else:
        frame = equation_frame(equation, job, units)
        (folder / "equation.csv").write_bytes(as_csv(frame))
        write_calculator(folder / "calculator.html", registered, equation, units)
        parts["Equation"] = equation_blocks(frame, equation, job)
        why_not = _why_not_by_hand(equation, job)
        lacking = [f"There is no nomogram or points score: {why_not}."] if why_not else []
        parts["By hand"] = lacking or _by_hand(folder, equation, job, units, _table(job, data))
    parts["Patients' data"] = [card.holdings(job.method)]
    parts["Origin"] = [
        f"Job {job.run_id}: {job.final_choice}. The table's hash is {job.data.digest}."
    ]
    cautions, lead = registered.cautions, card.summary(registered)
    write_article(folder / "model_card.html", name, cautions, lead, parts, job, folder)
    return lacking


def _why_not_by_hand(equation: Equation, job: JobResult) -> str | None:
    reasons = {
        "they need an outcome that is one event": len(job.data.classes) != 2,
        f"they take up to {MOST_BY_HAND} predictors": len(job.model.inputs) > MOST_BY_HAND,
        f"they take up to {MOST_BY_HAND} categories of a predictor": any(
            len(each.levels) > MOST_BY_HAND for each in job.model.inputs
        ),
        "the model kept no ranges": job.format == 1,
        "every patient gets the same risk": not any(t.coefficients[0] for t in equation.terms),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _by_hand(
    folder: Path, equation: Equation, job: JobResult, units: Mapping[str, str], table: Dataset | str
) -> Iterator[Block]:
    yield nomogram(equation, units)
    score, cutoff = points_score(equation), -float(equation.decision[1][0])
    _write_table(folder / "points.csv", points_tables.long_table(score))
    _write_table(folder / "points_risk.csv", points_tables.risk_table(score, cutoff, in_full=True))
    yield points_tables.rounding_cost(score, equation, cutoff, job.method.task, table)
    yield points_tables.short_table(score)
    yield points_tables.risk_table(score, cutoff, in_full=False)


def _table(job: JobResult, data: Path | None) -> Dataset | str:
    try:
        return find_table(job, data)
    except NestlingError as reason:
        return str(reason)


def _write_table(path: Path, table: PageTable) -> None:
    path.write_bytes(as_csv(pd.DataFrame(table.rows, columns=table.headings)))
