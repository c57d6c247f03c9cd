"""A column of patients' ids to a number for each patient."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.errors import NestlingError


def id_codes(column: Column) -> np.ndarray:
    """`007` and `7` are taken for one patient: wrongly parted, they would leak."""
    bare = [label.lstrip("0") if label.isdecimal() else label for label in column.labels]
    return np.append(pd.factorize(np.array(bare, dtype=object))[0], -1)[column.codes]


def patient_numbers(column: Column, pattern: str | None) -> np.ndarray:
    """From 0, in order of first appearance. `pattern` finds the patient's part of each id."""
    if not pattern:
        return id_codes(column)
    text = pc.utf8_trim_whitespace(column.text)
    try:
        # Arrow's engine takes linear time on any pattern; Python's only counts the brackets.
        part = r"\2" if re.compile(pattern).groups else r"\1"
        found = pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)
        parts = pc.replace_substring_regex(text, f"(?s)^.*?({pattern}).*$", part)
    except (re.error, pa.ArrowInvalid) as error:
        raise NestlingError(f"dataset.group_pattern is no regular expression: {error}.") from error
    if (failed := ~found | pc.equal(parts, "").to_numpy(zero_copy_only=False)).any():
        raise NestlingError(
            f"dataset.group_pattern '{pattern}' finds nothing in '{column.name}' in "
            f"{wording.rows(column.lines[failed])}."
        )
    indices, _, keys = Column(column.name, parts, column.lines).spellings
    return pd.factorize(np.array(keys, dtype=object))[0][indices]
