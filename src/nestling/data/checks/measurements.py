"""A numeric column's values, once codes have been refused and wild cells named."""

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.gaps import says_unknown
from nestling.data.cells.spelling import is_number, key
from nestling.data.checks.codes import gap_codes, wild_values, zeros_stand_apart
from nestling.data.checks.findings import Findings
from nestling.data.checks.unreadable import MAX_MARKERS

FEW_WILD, WILD_SHARE = 3, 0.005
"""More implausible cells than both are no slips, but other units or another kind of value."""


def measurements(columns: list[Column], findings: Findings) -> dict[str, np.ndarray]:
    """Each column's numbers. A wild cell is a gap, since one can flatten the whole column."""
    values, wild, mixed, zeros = {}, [], [], []
    for column in columns:
        values[column.name] = column.numbers
        known = np.sort(column.numbers[~column.gaps])
        if _refuse_codes(column, known, findings):
            continue
        far = wild_values(known)
        if len(far) > max(FEW_WILD, WILD_SHARE * len(known)):
            first = column.lines[np.isin(column.numbers, far)][0]
            mixed.append(f"'{column.name}' ({len(far):,} cells, the first in row {first})")
        elif far:
            is_wild = np.isin(column.numbers, far)
            values[column.name] = np.where(is_wild, np.nan, column.numbers)
            wild.append((column, is_wild))
            findings.wild[column.name] = int(is_wild.sum())
        if zeros_stand_apart(known):
            zeros.append(column.name)
    if wild:
        _name_wild_cells(wild, findings)
    if mixed:
        findings.warn(
            "mixed-units",
            f"Many values are implausible beside the rest of their column, and are used as they "
            f"are: {wording.listing(mixed, 4)}. If they are in other units, convert them.",
        )
    if zeros:
        findings.warn(
            "zeros-apart",
            f"{wording.quoted(zeros)}: 0 lies far below every other value. If it means not "
            f"measured, say so, as in {wording.setting('missing', [f'{zeros[0]}:0'])}.",
        )
    return values


def check_measured_target(column: Column, findings: Findings) -> None:
    """A code or a slip in a target that is cut at a threshold would decide its patient's class."""
    known = np.sort(column.numbers)
    if (
        not _refuse_codes(column, known, findings)
        and 0 < len(far := wild_values(known)) <= MAX_MARKERS
    ):
        _refuse(column, far, findings)


def check_classes(column: Column, suspects: list[str], findings: Findings) -> None:
    """Refuse to count an unknown outcome as a class, or among the patients with no event."""
    if len(column.labels) < 3:
        return
    unknown = list(filter(says_unknown, suspects))
    if not column.words.any():
        known = np.sort(column.numbers)
        apart = {*gap_codes(known, []), *wild_values(known)}
        unknown += [each for each in suspects if is_number(each) and float(key(each)) in apart]
    if unknown:
        where = np.isin(column.codes, [column.labels.index(each) for each in unknown])
        findings.refuse(
            "gap-code",
            f"The target '{column.name}' has {wording.quoted(unknown)} in "
            f"{wording.rows(column.lines[where])}, which looks like an unknown outcome. Leave "
            "those rows out or, if it is a real one, name the column in dataset.keep instead.",
            missing=[f"{column.name}:{each}" for each in unknown],
        )


def _refuse_codes(column: Column, known: np.ndarray, findings: Findings) -> bool:
    labels = {float(code): text for code, text in column.value_labels.items() if is_number(code)}
    said = [code for code, text in labels.items() if says_unknown(text) and code in known]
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
