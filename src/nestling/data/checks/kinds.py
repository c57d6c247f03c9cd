"""Whether a column holds numbers, categories, or something that must not pass as either."""

import re

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import name_key, truth
from nestling.errors import NestlingError

# Forests compute in single precision, which ends a little above this.
_LARGEST = 1e38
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


def require_numbers(column: Column, other_way: str = "") -> np.ndarray:
    """The column's numbers, with NaN for gaps. Any other cell is refused."""
    if column.words.any():
        examples = _examples(column)
        where = wording.rows(column.lines[column.words])
        found = wording.listing(f"'{example}'" for example in examples)
        if all(re.fullmatch(r"-?\d+([.,]\d+)+", example) for example in examples):
            raise NestlingError(
                f"Column '{column.name}' has {found} in {where}, where the decimal mark is "
                "unclear. Use one mark throughout, or set dataset.decimal=comma or "
                f"dataset.decimal=point{other_way}."
            )
        raise NestlingError(
            f"Column '{column.name}' holds numbers, but has {found} in {where}. Correct the "
            f"cells, or count them as gaps with {wording.setting('missing', examples)}{other_way}."
        )
    huge = np.abs(column.numbers) > _LARGEST
    if huge.any():
        raise NestlingError(
            f"Column '{column.name}' has an infinite or vast number in "
            f"{wording.rows(column.lines[huge])}. Correct or empty the cells."
        )
    return column.numbers


def _examples(column: Column) -> list[str]:
    odd = column.text.filter(column.words).unique()[:3]
    return [wording.shorten(" ".join(text.split()), 40) for text in odd.to_pylist()]
