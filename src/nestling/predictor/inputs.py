"""A column of new rows, read as the training table's was."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from nestling.data import wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import finder, is_number, key, share_a_number, truth, zeros_matter
from nestling.errors import NestlingError
from nestling.predictor.usual import Usual


class Cells(NamedTuple):
    column: Column
    values: np.ndarray
    """Numbers in the model's units, or indexes of levels. Each new level has a negative one."""
    is_unreadable: np.ndarray
    is_respelt: np.ndarray
    """A code such as `250.10` was taken for the known `250.1`."""


@dataclass(frozen=True)
class Input:
    name: str
    usual: Usual
    levels: tuple[str, ...]
    """Empty for a numeric feature."""
    unit: tuple[float, float]
    """The factor and offset from the file's units to the model's."""
    markers: frozenset[str]
    value_labels: dict[str, str]

    def read(self, column: Column) -> Cells:
        column = replace(column, markers=column.markers | self.markers, nominal=bool(self.levels))
        return self._categories(column) if self.levels else self._numbers(column)

    def to_file_units(self, values: Any) -> Any:
        factor, offset = self.unit
        return (values - offset) / factor

    def in_file_units(self, value: float) -> str:
        return f"{round(self.to_file_units(value), 12) + 0.0:.6g}"

    def _numbers(self, column: Column) -> Cells:
        # Labels stand in for their codes only if they are numbers, as Stata's `encode` leaves them.
        column = column.labelled()
        if column.words.any():
            column = column.as_codes()
        column = replace(column, value_labels=column.value_labels or self.value_labels)
        numbers = column.numbers
        if column.words.any():
            meanings = {
                key(name): code for code, name in self.value_labels.items() if is_number(code)
            }
            is_flag = self.usual.is_two_valued and (self.usual.low, self.usual.high) == (0, 1)
            indices, _, keys = column.spellings
            meant = [meanings.get(each, truth(each) if is_flag else None) for each in keys]
            numbers = np.where(column.words, np.array(meant, dtype=float)[indices], numbers)
        is_unreadable = (np.isnan(numbers) & ~column.gaps) | column.vast
        factor, offset = self.unit
        return Cells(column, numbers * factor + offset, is_unreadable, np.zeros(len(numbers), bool))

    def _categories(self, column: Column) -> Cells:
        column, position = self._as_in_training(column), finder(self.levels)
        indices, texts, keys = column.spellings
        if column.value_type in (int, float) and not column.shows_labels:
            self._refuse_lost_zeros(set(keys))
        # Text by text, so that a row's value never depends on which other rows came with it.
        codes, respelt = np.zeros(len(texts)), np.zeros(len(texts), bool)
        for index, text in enumerate(texts):
            at = position(text)
            if at is None or (key(self.levels[at]) != keys[index] and not self._may_answer(text)):
                codes[index] = -1 - index
            else:
                codes[index] = at
                respelt[index] = len(text) > len(self.levels[at]) and zeros_matter([text])
        values = np.where(column.gaps, np.nan, codes[indices])
        return Cells(column, values, np.zeros(len(values), bool), respelt[indices] & ~column.gaps)

    def _as_in_training(self, column: Column) -> Column:
        """With labels or codes, whichever the model knows."""
        if column.value_labels:
            knows_codes = not self.value_labels and all(map(is_number, self.levels))
            return replace(column, shows_labels=not knows_codes)
        return column.with_labels_of(self.value_labels)

    def _may_answer(self, text: str) -> bool:
        """Whether `1`, `true` and `yes` can stand for each other here."""
        answers = [truth(level) for level in self.levels]
        if True not in answers or False not in answers:
            return False
        if is_number(text):  # Where 1 was the code of "no", 0 cannot be "no" as well.
            labels = self.value_labels
            agrees = all(truth(labels[code]) == truth(code) for code in {"0", "1"} & set(labels))
            return agrees and len(answers) == 2
        return len(answers) == 2 or not any(map(is_number, self.levels))

    def _refuse_lost_zeros(self, keys: set[str]) -> None:
        alike = [level for level in self.levels if key(level) in keys]
        if share_a_number(alike):
            raise NestlingError(
                f"Column '{self.name}' came as numbers, which cannot tell the categories "
                f"{wording.listing(alike)} apart. Pass it as text (dtype=str in pandas)."
            )
