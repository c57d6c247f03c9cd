"""Numbers written with a decimal point or a decimal comma, with or without thousands marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nestling.errors import unknown

_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
_LOOKALIKES = str.maketrans("\u2212\uff0d\uff0e", "--.")
_PLAIN_FRACTION = re.compile(r"-?\d+[.,](\d\d?|\d{4,})")
_SAMPLE_CELLS = 50_000
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+|\d*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in _OTHER.items()
}


@dataclass(frozen=True)
class DecimalMark:
    usual: str | None = None
    """The mark that the table as a whole uses, if it shows one."""
    declared: bool = False


def decimal_mark(columns: Sequence[pa.Array], setting: str | None) -> DecimalMark:
    if setting and setting not in _MARKS:
        raise unknown("dataset.decimal", setting, _MARKS)
    depth = max(20, _SAMPLE_CELLS // max(len(columns), 1))
    heads = [cells[:depth] for cells in columns if pa.types.is_string(cells.type)]
    sample = pa.chunked_array(heads, pa.string()).combine_chunks()
    votes = {}
    for mark, other in _OTHER.items():
        # Only a number whose mark cannot be a thousands mark has a vote.
        shape = rf"(0|\d{{4,}}|\d+[{other}]\d{{3}})[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}})"
        votes[mark] = pc.match_substring_regex(sample, rf"^\s*-?({shape})\s*$").true_count
    # A model trained on decimal commas may be given a file with points. Its 1.234 is not 1234.
    if setting and (votes[","] or not votes["."]):
        return DecimalMark(_MARKS[setting], declared=True)
    return DecimalMark(max(votes, key=votes.__getitem__) if any(votes.values()) else None)


def parse_numbers(texts: Sequence[str], mark: DecimalMark) -> np.ndarray:
    """One column's numbers. NaN stands for other text, and for a `1,234` that could be either."""
    numbers = _by_one_mark(texts, mark)
    # A stray `9,5` among fractions such as `9.4` can mean only one thing. Among whole numbers, it
    # may be a list.
    if (numbers > np.floor(numbers)).any():
        for index in np.flatnonzero(np.isnan(numbers)).tolist():
            if _PLAIN_FRACTION.fullmatch(texts[index]):
                numbers[index] = float(texts[index].replace(",", "."))
    return numbers


def _by_one_mark(texts: Sequence[str], mark: DecimalMark) -> np.ndarray:
    point = np.array([_parse(text, ".") for text in texts], dtype=float)
    if mark.usual == ".":
        return point
    comma = np.array([_parse(text, ",") for text in texts], dtype=float)
    lead = np.isnan(comma).sum() - np.isnan(point).sum()
    if lead:
        return point if lead > 0 else comma
    if mark.declared:
        return comma
    has_comma = np.array(["," in text for text in texts], dtype=bool)
    if mark.usual == ",":
        return np.where(has_comma | (point == comma), comma, np.nan)
    return np.where(has_comma, np.nan, point)


def _parse(text: str, mark: str) -> float:
    text = text.translate(_LOOKALIKES)
    if not _WRITTEN_WITH[mark].fullmatch(text):
        return np.nan
    return float(re.sub(f"[{_OTHER[mark]} '\u2019]", "", text).replace(mark, "."))
