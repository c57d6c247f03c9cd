"""What stands for a missing value."""

import re
from contextlib import suppress

import numpy as np

from nestling.data.cells.spelling import key

MISSING = frozenset({"", "?", ".", "na", "n/a", "n.a", "#n/a", "nan", "<na>", "null"})
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#n/?[vd]|err:5\d\d")


def is_gap(cell_key: str) -> bool:
    """Whether a cell is missing in any table, with no setting."""
    return cell_key in MISSING or _SPREADSHEET_ERROR.fullmatch(cell_key) is not None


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
