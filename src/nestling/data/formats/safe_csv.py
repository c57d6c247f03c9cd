"""The CSV that Nestling writes."""

import pandas as pd

from nestling.data.cells.spelling import is_number


def as_csv(frame: pd.DataFrame) -> bytes:
    """The frame as CSV, with any cell that a spreadsheet would run as a formula marked as text."""
    safe = frame.apply(lambda cells: cells if cells.dtype.kind in "iufb" else cells.map(_as_text))
    # With this line end, a lone carriage return in a cell is quoted too.
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n").encode()


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or is_number(cell) or cell in ("+", "-"):
        return cell
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + cell if risky else cell
