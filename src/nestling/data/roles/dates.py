"""A column of years or dates, as people write them, to the order of its rows in time."""

import re
import warnings

import numpy as np
import pandas as pd

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.checks.findings import Refusal
from nestling.data.dataset import Levels
from nestling.errors import unknown

ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
_THREE_NUMBERS = re.compile(r"(\d{1,4})[-/. ]+(\d\d?)[-/. ]+(\d{1,4})\.?")
_NAMED_MONTH = re.compile(r"(\d\d?[-/ .]*[a-z]{3,9}[-/ .]*)(\d\d)", re.IGNORECASE)
_TIME = re.compile(
    r"(?:^|[T\s,]+|(?<=[a-z]\d{4}):)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?"
    r"(?:\s*(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)(?![\w/.]))?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?", re.IGNORECASE)
_PIVOT = 69
"""Two-digit years from here up are in the 1900s, as in POSIX."""


def read_dates(column: Column, order: str | None) -> Levels:
    """The labels are the distinct days or months, earliest first."""
    if order not in (None, *ORDERS):
        raise unknown("dataset.date_order", order, ORDERS)
    if not column.words.any():
        _refuse_misleading_numbers(column, order)
        distinct, codes = np.unique(column.numbers, return_inverse=True)
        return Levels(codes, tuple(f"{each:.12g}" for each in distinct))
    _refuse(column, ~column.words, "a bare number among dates")
    indices, texts, _ = column.spellings
    days = [_WEEKDAY.sub("", _TIME.sub(" ", text)).strip(" ,") for text in texts]
    moments, codes = np.unique(_moments(column, days, order)[indices], return_inverse=True)
    are_months = (moments == moments.astype("datetime64[M]")).all()
    return Levels(codes, tuple(np.datetime_as_string(moments, "M" if are_months else "D").tolist()))


def _moments(column: Column, texts: list[str], order: str | None) -> np.ndarray:
    """Each text's date, under the one order of day, month and year that suits the column."""
    is_open = any(re.match(r"\d\d?\D", each) and _THREE_NUMBERS.fullmatch(each) for each in texts)
    orders = [order] if order else list(ORDERS) if is_open else ["ymd"]
    readings = {each: _parsed([_spelt_out(text, each) for text in texts]) for each in orders}
    whole = {name: each for name, each in readings.items() if not np.isnat(each).any()}
    if not whole:
        name = min(readings, key=lambda name: np.isnat(readings[name]).sum())
        how = f" in the order {ORDERS[name]} that the others have" if is_open else ""
        _refuse(column, np.isnat(readings[name])[column.spellings[0]], f"no full date{how}")
    first, *others = whole.values()
    if any((each != first).any() for each in others):
        settings = " or ".join(f"dataset.date_order={name}" for name in whole)
        raise Refusal(
            "ambiguous-date",
            f"The dates in '{column.name}' can be read as "
            f"{' or as '.join(ORDERS[name] for name in whole)}. Say which, with {settings}.",
        )
    return first


def _spelt_out(text: str, order: str) -> str:
    """With a year of four digits and nothing left to guess. Empty if it cannot be so."""
    if found := _THREE_NUMBERS.fullmatch(text):
        numbers = found.groups()
        parts = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
        year = _full_year(parts["y"])
        is_possible = year and int(parts["m"]) <= 12 and len(parts["d"]) <= 2
        return f"{year}-{parts['m']:0>2}-{parts['d']:0>2}" if is_possible else ""
    if found := _NAMED_MONTH.fullmatch(text):
        year = _full_year(found[2])
        return year and f"{found[1]}{year}"
    # With more around them, pandas would guess the order of three numbers cell by cell.
    return text if re.search(r"\d{4}", text) and not _THREE_NUMBERS.search(text) else ""


def _full_year(digits: str) -> str:
    if len(digits) != 2:
        return digits if len(digits) == 4 else ""
    year = int(digits) + (1900 if int(digits) >= _PIVOT else 2000)
    # No patient has come in a year that is still to come, so those digits must be a day.
    return str(year) if year <= pd.Timestamp.now().year else ""


def _parsed(texts: list[str]) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
    return moments.tz_localize(None).to_numpy("datetime64[s]").astype("datetime64[D]")


def _refuse_misleading_numbers(column: Column, order: str | None) -> None:
    """Years, 20240131 and counts of days all sort as numbers. These forms do not."""
    numbers = np.unique(column.numbers)
    low, high, is_whole = numbers[0], numbers[-1], (numbers % 1 == 0).all()
    tails = numbers % 10_000 if is_whole else np.round(numbers % 1 * 10_000)
    ends_in_year = ((tails >= 1900) & (tails <= 2100)).all() and (low >= 10_000 or high < 13)
    months = set(np.round(numbers % 1 * 100, 6).tolist())
    if ends_in_year or order in ("dmy", "mdy"):
        problem = "seems to end in the year, with no marks between day and month"
    elif is_whole and low >= 10_100 and high <= 991_231 and high - low > 30_000:
        problem = "seems to hold dates of six digits, in no known order"
    elif months & {11, 12} and max(months) > 12 and months <= {11, 12, *range(10, 100, 10)}:
        problem = "seems to hold a year and a month, as in 2019.8 and 2019.11"
    elif is_whole and high <= 99 and low < 30 and np.diff(numbers).max(initial=0) >= 40:
        problem = "seems to hold two-digit years on both sides of 2000"
    elif low >= 1900 and high >= 190_000 and len({len(f"{each:.0f}") for each in numbers}) > 1:
        problem = "mixes years, or a spreadsheet's day numbers, with dates such as 20240131"
    else:
        return
    raise Refusal(
        "ambiguous-date", f"dataset.date '{column.name}' {problem}. Write them as 2024-01-31."
    )


def _refuse(column: Column, where: np.ndarray, what: str) -> None:
    if where.any():
        raise Refusal(
            "unreadable-date",
            f"dataset.date '{column.name}' has {what} in {wording.rows(column.lines[where])}: "
            f"{wording.quoted(column.distinct_texts(where), 2)}. Write it as 2024-01-31.",
        )
