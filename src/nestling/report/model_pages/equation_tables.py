"""An equation as a file and as a table, with the way to apply it."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from nestling.data.cells.gaps import marked_numbers
from nestling.explaining.equation import Equation, Term, filling, reference_level
from nestling.predictor.inputs import Input
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.outcomes import pages_of
from nestling.results import JobResult

MOST_SHOWN = 200


def equation_frame(equation: Equation, job: JobResult, units: Mapping[str, str]) -> pd.DataFrame:
    """With more than two classes, it has every term once for each class."""
    pages, rows = pages_of(job), []
    classes, ratio = pages.towards(job), pages.ratio(job)
    for index, label in enumerate(classes):
        own = {"class": label} if len(classes) > 1 else {}
        rows.append({"term": "intercept", "coefficient": equation.intercept[index]} | own)
        for terms in equation.by_feature.values():
            is_straight = not any(term.kind.startswith("above") for term in terms)
            for term in terms:
                weight = term.coefficients[index]
                row = {"term": term.name, "coefficient": weight, **own}
                if ratio:  # A curve has another at every value.
                    has_ratio = is_straight and term.kind != "gap" and term.at >= 0
                    row[ratio] = np.exp(min(weight, 700)) if has_ratio else np.nan
                rows.append(
                    row
                    | {"unit": units.get(term.feature.name), "reference": _reference(term)}
                    | {"if_missing": _if_missing(term, equation)}
                )
    constants = pd.DataFrame([pages.constants(job, equation.intercept[0])])
    return pd.DataFrame(rows).join(constants).dropna(axis=1, how="all")


def _reference(term: Term) -> str | None:
    return term.feature.levels[reference_level(term.feature)] if term.kind == "level" else None


def _if_missing(term: Term, equation: Equation) -> str | None:
    if term.kind == "gap":
        return None
    if not equation.takes_gaps:
        return "must be known"
    value = filling(term.feature)
    return term.feature.levels[int(value)] if term.feature.levels else f"{value:.12g}"


def equation_blocks(frame: pd.DataFrame, equation: Equation, job: JobResult) -> Iterator[Block]:
    yield " ".join(_instructions(equation, job))
    shown = frame[:MOST_SHOWN].map(lambda cell: "" if pd.isna(cell) else words.number(cell, 6))
    caption = (
        "The equation, with scaling and any calibration folded in. equation.csv has every digit"
    )
    caption += f", and all {len(frame):,} rows." if len(frame) > MOST_SHOWN else "."
    if (ratio := pages_of(job).ratio(job)) and ratio in frame:
        shown[ratio] = frame[ratio].map("{:.4g}".format).replace("nan", "")
        caption += (
            f" Each {ratio.replace('_', ' ')} is for one unit more, or against the reference. Any "
            "penalty and calibration are in them, so these are no plain estimates, have no valid "
            "interval, and do not measure causes."
        )
    shown = shown.drop(columns="formula", errors="ignore")
    headings = [words.capital(name.replace("_", " ")) for name in shown.columns]
    yield PageTable(caption, headings, shown.to_numpy().tolist())


def _instructions(equation: Equation, job: JobResult) -> Iterator[str]:
    yield "Multiply each term by its coefficient, and add them to the intercept."
    yield "A term that is a statement counts as 1 if it is true, and otherwise as 0."
    if job.method.unit == "patient":
        yield "If a patient has several rows, take the mean of their sums."
    yield pages_of(job).formula(equation.model)
    if not equation.takes_gaps:
        yield "Every value must be known, since the model has no fixed value for a gap."
        return
    yield "For a missing value, use the one under “If missing”, and add any term “is missing”."
    if codes := [f"{f.name} {code:g}" for f in equation.model.inputs for code in gap_codes(f)]:
        yield f"These count as missing too: {words.some(codes)}."


def gap_codes(feature: Input) -> list[float]:
    return [] if feature.levels else sorted(marked_numbers(feature.markers))
