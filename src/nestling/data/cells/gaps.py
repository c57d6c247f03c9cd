"""What stands for a missing value."""

import re
from contextlib import suppress

import numpy as np

from nestling.data.cells.spelling import key

MISSING = frozenset({"", "?", ".", "na", "n/a", "n.a", "#n/a", "nan", "<na>", "null"})
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#n/?[vd]|err:5\d\d")
_UNKNOWN = re.compile(
    r"\b(missing|unknown|refused|declined|(don.?t|do not) know|no (answer|response|data)|lost to"
    r"|not (asked|applicable|available|done|known|measured|recorded|stated))\b",
    re.IGNORECASE,
)


def is_gap(cell_key: str) -> bool:
    """Whether a cell is missing in any table, with no setting."""
    return cell_key in MISSING or _SPREADSHEET_ERROR.fullmatch(cell_key) is not None


def says_unknown(text: str) -> bool:
    """Whether words may stand for a gap. They may also be a category, so the user decides."""
    return _UNKNOWN.search(text) is not None


def marked_numbers(markers: frozenset[str]) -> list[float]:
    numbers = []
    for marker in (each for each in markers if "_" not in each):
        with suppress(ValueError):
            numbers.append(float(key(marker)))
    return numbers


def equal(numbers: np.ndarray, typed: float) -> np.ndarray:
    """Which numbers are the typed one, though a program once kept 7.05 as 7.05000019."""
    tolerance = 1e-15 if typed.is_integer() else float(np.finfo(np.float32).eps)
    return np.isclose(numbers, typed, rtol=tolerance, atol=0)
