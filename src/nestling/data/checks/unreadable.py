"""Cells that are no numbers in a column of numbers, and the setting that loses least."""

import re

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.decimals import DecimalMark, parse_numbers
from nestling.data.checks.findings import Refusal
from nestling.data.limits import MAX_LEVELS

MAX_MARKERS = 30
FEW_GRADES = 12
_GRADE = re.compile(r"[<>≤≥]=? ?[\d.]+|\d+ ?(\+|[A-Za-z]|(-|to|,) ?\d+|or \w+)")
_CODE = re.compile(r"[A-Za-z]{1,2}\d[\w.]*")


def require_numbers(column: Column, is_feature: bool = False) -> np.ndarray:
    """The column's numbers, with NaN for gaps. Only a feature can be dropped instead."""
    odd = column.words | column.vast
    if not odd.any():
        return column.numbers
    name, texts = column.name, column.distinct_texts(odd)
    found = f"{wording.quoted(texts, 3)} in {wording.rows(column.lines[odd])}"
    as_gaps = [f"{name}:{text}" for text in texts]
    if not column.words.any():
        problem = f"Column '{name}' has an infinite or vast number: {found}."
        raise Refusal("unreadable", f"{problem} Correct it, or call it a gap.", missing=as_gaps)
    if not column.mark.declared and all(map(_is_read_by, (column, column), ".,", strict=True)):
        raise Refusal(
            "unreadable",
            f"Column '{name}' has {found}, where the decimal mark is unclear. If the mark is a "
            "comma, set dataset.decimal=comma and if it is a point, dataset.decimal=point",
        )
    problem = f"Column '{name}' holds numbers, but has {found}."
    if is_feature and _are_categories(column, texts):
        advice = "Correct the cells, or read the column as categories."
        raise Refusal("unreadable", f"{problem} {advice}", categorical=[name])
    if len(texts) <= MAX_MARKERS and not np.isnan(column.numbers).all():
        advice = (
            "Correct such cells or count them as gaps (for categories, use dataset.categorical)."
        )
        raise Refusal("unreadable", f"{problem} {advice}", missing=as_gaps)
    if is_feature:
        advice = "Write plain numbers in it, or leave the column out."
        raise Refusal("unreadable", f"{problem} {advice}", drop=[name])
    raise Refusal("unreadable", f"{problem} Write plain numbers in it.")


def _is_read_by(column: Column, mark: str) -> bool:
    """Whether declaring this decimal mark would leave no cell unread."""
    texts = column.distinct_texts(~column.gaps)
    return not np.isnan(parse_numbers(texts, DecimalMark(mark, declared=True))).any()


def _are_categories(column: Column, texts: list[str]) -> bool:
    """Grades such as `3+` among a few others, or codes such as `V58`: as gaps they are lost."""
    if all(_CODE.fullmatch(text) for text in texts) and 2 * len(texts) <= column.words.sum():
        return len(column.labels) <= MAX_LEVELS
    are_grades = all(map(_GRADE.fullmatch, texts)) and column.words.mean() >= 0.02
    return are_grades and len(column.labels) <= FEW_GRADES
