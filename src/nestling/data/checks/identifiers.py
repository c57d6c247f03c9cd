"""Which columns look like ids, by their names and by their values."""

import re

import numpy as np
import pandas as pd

from nestling.data.cells.column import Column
from nestling.data.checks.kinds import holds_dates, means_numbers

_SUFFIX = r"(id|identifier|no|nr|nbr|num|number|code|key|name|uid|#)"
_PATIENT = re.compile(
    r"(patient|patienten|paciente|pat|pt|subject|subj|participant|person|individual|case|record)"
    rf" ?{_SUFFIX}?|.* (patient|subject|participant|person) ?{_SUFFIX}"
    rf"|(patient|subject|participant) \w+ {_SUFFIX}"
    r"|(.* )?(patient|pat|pt|subject|subj|participant|person) ?(id|idx|identifier)\d*( .*)?"
    r"|id( (patient|paciente|subject))?|[per]id|mrn|seqn|usubjid|(medical record|nhs) (no|number)"
)
_SOME_ID = re.compile(
    r".* (id|identifier|uid|uuid|mrn)|id .*|identifier|uid|uuid|(file|full|last|sur)? ?name|file"
    rf"|(sample|specimen|study|hosp(ital)?|chart|accession|encounter|admission)"
    rf"( code)? ?{_SUFFIX}"
    r"|recording|sample|specimen"
)
_LAST_PART = re.compile(r"([-_./ ][A-Za-z]{0,9}\d{1,3}|(?<=\d)[-_./ ][A-Za-z]{1,9})(\.\w+)?$")
_ROW_NUMBER = re.compile(
    rf"unnamed 0( \d+)?|index|idx|obs|serial|(row|s|sl|serial)? ?{_SUFFIX}|row"
)


def named_as_patient(name: str) -> bool:
    return _PATIENT.fullmatch(name_words(name)) is not None


def surely_names_patients(name: str) -> bool:
    """An `id`, a `record` or a `case` may as well be a visit."""
    return named_as_patient(name) and not re.match(r"id$|record|case", name_words(name))


def named_as_id(name: str) -> bool:
    words = name_words(name)
    return any(pattern.fullmatch(words) for pattern in (_PATIENT, _SOME_ID, _ROW_NUMBER))


def looks_like_id(column: Column, y: np.ndarray | None = None) -> bool:
    """Whether the values name rows or patients rather than describe them."""
    textual = bool(column.words.any())
    if column.is_index:
        return True
    if column.gaps.all() or (not textual and not is_whole(column)):
        return False
    if not textual and not named_as_id(column.name):
        return y is not None and _counts_patients(column, y)
    size, distinct = int((~column.gaps).sum()), len(column.labels)
    if name_words(column.name) == "pt":  # Also a tumour stage, and the prothrombin time.
        numbers = column.numbers[~column.gaps]
        return distinct > 9 and (textual or numbers.min() <= 1 or (np.diff(numbers) >= 0).all())
    if named_as_patient(column.name):
        return distinct > 3  # Fewer is a flag, such as case or control.
    if named_as_id(column.name) and distinct == size:
        return size > 3
    follows_outcome = y is not None and distinct >= 6 and one_outcome_each(column.codes, y)
    many = are_many(distinct, size)
    if _SOME_ID.fullmatch(name_words(column.name)) or (textual and is_coded(column)):
        return many or follows_outcome
    is_text = textual and not (holds_dates(column) or means_numbers(column))
    return is_text and many and follows_outcome and 3 * distinct <= 2 * size


def is_unnamed_index(column: Column) -> bool:
    """The first column that pandas and R write, with nothing above it."""
    return bool(re.fullmatch(r"unnamed 0( \d+)?", name_words(column.name))) and is_whole(column)


def is_in_first_rows_only(column: Column) -> bool:
    """Merged cells, or a typist, give the id only in each patient's first row."""
    return bool(not column.gaps[0] and column.gaps.mean() > 0.2)


def repeats(column: Column) -> bool:
    if named_as_patient(column.name) and is_in_first_rows_only(column):
        return True
    return len(column.labels) < (~column.gaps).sum()


def hidden_patients(column: Column, y: np.ndarray) -> np.ndarray | None:
    """Patient numbers from ids such as `S01_1` and `S01_2`, or `P07_L` and `P07_R`."""
    if not column.words.any() or column.gaps.any():
        return None
    stems = [_LAST_PART.sub("", label) for label in column.labels]
    codes = pd.factorize(np.array(stems, dtype=object))[0][column.codes]
    distinct = codes.max() + 1
    is_patient = are_many(distinct, len(codes)) or one_outcome_each(codes, y)
    return codes if 6 <= distinct < len(codes) and is_patient else None


def one_outcome_each(codes: np.ndarray, y: np.ndarray) -> bool:
    """Whether rows that share a code share their outcome, far more often than chance allows."""
    codes, y = codes[codes >= 0], y[codes >= 0]
    outcome = np.zeros(codes.max() + 1, dtype=y.dtype)
    outcome[codes] = y
    if (outcome[codes] != y).any():
        return False
    shares = np.bincount(y) / len(y)
    return np.log(shares[y]).sum() - np.log(shares[outcome[np.unique(codes)]]).sum() < np.log(1e-4)


def name_words(name: str) -> str:
    """`patientID_2` as `patient id 2`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def are_many(distinct: int, size: int) -> bool:
    """Sites and drugs have ids too, but few of them, each with many rows."""
    return distinct >= 10 and distinct**2 >= 2 * size


def is_whole(column: Column) -> bool:
    numbers = column.numbers[~column.gaps]
    return bool(np.isfinite(numbers).all() and (numbers == np.rint(numbers)).all())


def _counts_patients(column: Column, y: np.ndarray) -> bool:
    """Whole numbers that were given out in turn, each to a run of rows or to one outcome."""
    numbers, steps = column.numbers, np.diff(column.numbers)
    is_rising = bool((steps >= 0).all()) and 9 <= (steps > 0).sum() < len(steps)
    # A table sorted by a score that decides the outcome has runs too, but few changes of outcome.
    if is_rising and np.count_nonzero(np.diff(y)) >= 4 and one_outcome_each(column.codes, y):
        return True
    if numbers.min() not in (0, 1) or not 20 <= numbers.max() < len(numbers):
        return False
    sizes = np.bincount(numbers.astype(int))[int(numbers.min()) :]
    if (
        not sizes.all()
        or not are_many(len(sizes), len(numbers))
        or sizes.max() > 4 * np.median(sizes)
    ):
        return False
    return bool(is_rising and sizes.min() == sizes.max()) or one_outcome_each(column.codes, y)


def is_coded(column: Column) -> bool:
    """Text such as `P017`, or hashes of one length."""
    sample = column.labels[:500]
    if not all(re.search(r"\d", label) for label in sample) or holds_dates(column):
        return False
    is_hexadecimal = all(re.fullmatch(r"[0-9a-f-]{8,}", each, re.IGNORECASE) for each in sample)
    if is_hexadecimal and len(set(map(len, sample))) == 1:
        return True
    shapes = {re.sub(r"\d+([-_][a-z]+$)?", "0", label.casefold()) for label in sample}
    shape = shapes.pop()
    return not shapes and shape[0].isalpha() and not means_numbers(column)
