"""A numeric column's values, once codes have been refused and wild cells named."""

import re

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import is_number
from nestling.data.checks.codes import gap_codes, wild_values, zeros_stand_apart
from nestling.data.checks.findings import Findings

_NOT_MEASURED = re.compile(
    r"\b(missing|unknown|refused|declined|(don.?t|do not) know|no (answer|response|data)"
    r"|not (asked|applicable|available|done|known|measured|recorded|stated))\b",
    re.IGNORECASE,
)


def measurements(columns: list[Column], findings: Findings) -> dict[str, np.ndarray]:
    """Each column's numbers. A wild cell is a gap, since one can flatten the whole column."""
    values, wild, zeros = {}, [], []
    for column in columns:
        values[column.name] = column.numbers
        known = np.sort(column.numbers[~column.gaps])
        if _refuse_codes(column, known, findings):
            continue
        if far := wild_values(known):
            is_wild = np.isin(column.numbers, far)
            values[column.name] = np.where(is_wild, np.nan, column.numbers)
            wild.append((column, is_wild))
        if zeros_stand_apart(known):
            zeros.append(column.name)
    if wild:
        _name_wild_cells(wild, findings)
    if zeros:
        findings.warn(
            "zeros-apart",
            f"{wording.quoted(zeros)}: 0 lies far below every other value. If it means not "
            f"measured, say so, as in {wording.setting('missing', [f'{zeros[0]}:0'])}.",
        )
    return values


def check_thresholded(column: Column, findings: Findings) -> None:
    """A code or a slip in a measured target would decide its patient's class."""
    known = np.sort(column.numbers)
    if not _refuse_codes(column, known, findings) and (far := wild_values(known)):
        _refuse(column, far, findings)


def _refuse_codes(column: Column, known: np.ndarray, findings: Findings) -> bool:
    labels = {float(code): text for code, text in column.value_labels.items() if is_number(code)}
    said = [code for code, text in labels.items() if _NOT_MEASURED.search(text) and code in known]
    if codes := sorted({*said, *gap_codes(known, list(labels))}):
        _refuse(column, codes, findings)
    return bool(codes)


def _refuse(column: Column, codes: list[float], findings: Findings) -> None:
    texts = [f"{code:.15g}" for code in dict.fromkeys(codes)]
    labels = column.value_labels
    shown = [f"{text} ('{labels[text]}')" if text in labels else text for text in texts]
    is_code = np.isin(column.numbers, codes)
    others = column.numbers[~is_code & ~column.gaps]
    beside = (
        f", where the rest run from {others.min():g} to {others.max():g}" if len(others) else ""
    )
    findings.refuse(
        "gap-code",
        f"Column '{column.name}' has {wording.listing(shown)} in "
        f"{wording.rows(column.lines[is_code])}{beside}. That looks like a code for a gap. If it "
        "is a real value, name the column in dataset.keep instead.",
        missing=[f"{column.name}:{text}" for text in texts],
    )


def _name_wild_cells(wild: list[tuple[Column, np.ndarray]], findings: Findings) -> None:
    places = [f"'{column.name}' in {wording.rows(column.lines[rows])}" for column, rows in wild]
    more = f"; and {len(places) - 10:,} more columns" if len(places) > 10 else ""
    findings.warn(
        "wild-cell",
        f"Counted as a gap, being implausible beside the rest of its column: "
        f"{'; '.join(places[:10])}{more}. Correct it or, if it is real, name the column in "
        "dataset.keep.",
    )
    for column, rows in wild[:10]:
        others = column.numbers[~rows & ~column.gaps]
        cells = wording.listing(f"{each:.12g}" for each in column.numbers[rows])
        findings.cells.append(
            f"'{column.name}' has {cells} in {wording.rows(column.lines[rows])}. The rest run from "
            f"{others.min():g} to {others.max():g}."
        )
