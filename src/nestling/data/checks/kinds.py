"""Whether a column holds numbers, categories, or something that must not pass as either."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data.cells.column import Column
from nestling.data.cells.spelling import name_key, truth

_MEASUREMENT = re.compile(r"[<>≤≥~=]* ?[+-]?[\d.,]*\d( ?(%|°?[^\W\d_]+(/\w+)?))?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|(19|20)\d\d-[01]\d"
    rf"|(\d\d?[-/ .]*)?{_MONTH}[-/ ]*(\d\d?,? )?(\d\d){{1,2}}|\d\d?:\d\d(:\d\d)?|\d+ days?,?)"
    r"([ T]\d\d?:.*| [ap]m)?(?<!day)(?<!days)",
    re.IGNORECASE,
)


def holds_dates(column: Column) -> bool:
    if column.words.any():
        sample = column.labels[:200]
        return 2 * sum(_DATE.fullmatch(label) is not None for label in sample) > len(sample)
    if not re.search(r"\b(date|datum|dob)\b", name_key(column.name)) or column.gaps.all():
        return False
    low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
    # A spreadsheet's count of days since 1900, or digits such as 20240131.
    return bool((low > 3_000 and 20_000 < high < 60_000) or 19e6 < low <= high < 21e6)


def means_numbers(column: Column) -> bool:
    """Whether the column is meant as numbers, even if some of its cells are not."""
    if not column.words.any():
        return True
    if all(truth(label) is not None for label in column.labels):
        return False
    measured = np.array([_MEASUREMENT.fullmatch(label) is not None for label in column.labels])
    mostly = measured[column.codes[~column.gaps]].mean() > 0.5
    some_plain = not np.isnan(column.numbers).all()
    open_mark = any(re.fullmatch(r"-?\d{1,3}[.,]\d{3}", label) for label in _examples(column))
    return bool(measured.sum() >= 10 or (mostly and (some_plain or open_mark)))


def may_be_codes(column: Column) -> bool:
    """Whether numbers have leading zeros that pad them to no one width, as `0389` beside `389`."""
    if not pa.types.is_string(column.cells.type):
        return False
    sample = column.text[:1000]
    led = sample.filter(pc.match_substring_regex(sample, r"^\s*0\d"))
    if 50 * len(led) < len(sample) or len(led) < 2:
        return False
    narrowest, widest_led = (
        pick(len(re.split("[.,]", text.strip())[0]) for text in texts.to_pylist())
        for pick, texts in ((min, sample.filter(~column.gaps[:1000])), (max, led))
    )
    return narrowest < widest_led


def _examples(column: Column) -> list[str]:
    return [text.strip() for text in column.text.filter(column.words).unique()[:3].to_pylist()]
