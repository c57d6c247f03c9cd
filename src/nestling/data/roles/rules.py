"""The little language of filters, thresholds and unit conversions. It is matched, never run."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nestling.data.cells.column import Column
from nestling.data.cells.gaps import MISSING, equal
from nestling.data.cells.spelling import is_number, key, zeros_matter
from nestling.data.cells.table import Table
from nestling.data.checks.unreadable import require_numbers
from nestling.errors import NestlingError, unknown

_ORDERS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_OPPOSITES = {"<=": ">", ">=": "<", "<": ">=", ">": "<="}
_OPERATOR = re.compile(r"<=|>=|==|!=|<|>|=")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?"
_CONVERSION = re.compile(rf"(.+)([*/]) *(-?{_NUMBER}) *(?:([+-]) *({_NUMBER}))?")


@dataclass(frozen=True)
class Condition:
    column: Column
    operator: str
    value: str

    def holds(self) -> np.ndarray:
        """Row by row. A gap satisfies nothing but `== NA`."""
        if self.operator in _ORDERS:
            if not is_number(self.value):
                raise NestlingError(
                    f"'{self.operator}' compares with a number, not with '{self.value}'. "
                    "Join conditions with 'and', as in 'age >= 18 and age < 65'."
                )
            numbers, limit = require_numbers(self.measured), float(key(self.value))
            return _ORDERS[self.operator](np.where(equal(numbers, limit), limit, numbers), limit)
        matches = np.any([self._equals(choice) for choice in self.value.split("|")], axis=0)
        return ~matches & ~self.column.gaps if self.operator == "!=" else matches

    @property
    def measured(self) -> Column:
        """The column as numbers: labelled grades are ordered by their codes."""
        return self.column.as_codes() if self.column.words.any() else self.column

    def sides(self) -> tuple[str, str]:
        """A threshold in words: where it fails, and where it holds."""
        name, value = self.column.name, key(self.value)
        return f"{name} {_OPPOSITES[self.operator]} {value}", f"{name} {self.operator} {value}"

    def _equals(self, value: str) -> np.ndarray:
        column = self.column
        if key(value) in MISSING:
            return column.gaps
        holds_codes = column.nominal and zeros_matter(column.labels)
        if is_number(key(value)) and not column.words.any() and not holds_codes:
            return equal(column.numbers, float(key(value)))
        code = column.find(value)
        if code is None:
            raise unknown(f"value of '{column.name}'", value.strip(), column.labels)
        return column.codes == code


def threshold(text: str, table: Table, target: Column) -> Condition | None:
    """`<=7.05` or `pH <= 7.05` as a comparison on the target, if the text is of that form."""
    match = re.fullmatch(r"(.*?) *(<=|>=|<|>) *([^<>=]+)", _plain_operators(text).strip())
    if match is None or not is_number(match[3]):
        return None
    if match[1] and table[match[1]] is not target:
        raise NestlingError(
            f"dataset.positive compares '{match[1]}', but dataset.target is '{target.name}'."
        )
    return Condition(target, match[2], match[3])


def filter_rows(text: str, table: Table) -> np.ndarray:
    kept = np.ones(len(table), dtype=bool)
    pending = ""
    for part in re.split(r"(?<=\s)(?:and|AND|&&?)(?=\s)", text):
        # A column's name may itself hold an `and`.
        pending = f"{pending}and{part}" if pending else part
        if _OPERATOR.search(_plain_operators(part)):
            kept &= _comparison(_plain_operators(pending), table).holds()
            pending = ""
    if pending:
        raise NestlingError(
            f"dataset.filter cannot read '{pending.strip()}'. Write a column, a comparison "
            "and a value, as in 'age >= 18 and site == Brno|Porto'."
        )
    return kept


def _comparison(text: str, table: Table) -> Condition:
    signs = list(_OPERATOR.finditer(text))
    # The longest known name wins, since a column may be called `age>=65`.
    sign = next((each for each in reversed(signs) if text[: each.start()] in table), signs[0])
    return Condition(table[text[: sign.start()].strip()], sign[0], text[sign.end() :].strip())


def _plain_operators(text: str) -> str:
    return text.replace("≤", "<=").replace("≥", ">=")


def conversion(text: str) -> tuple[str, float, float]:
    """A `dataset.units` entry as a column name, a factor and an offset."""
    match = _CONVERSION.fullmatch(text.strip())
    if match is None or float(match[3]) == 0:
        raise NestlingError(
            f"dataset.units cannot read '{text}'. Write a column times or over a number other "
            "than 0, then any offset, as in creatinine/88.4 or temperature*1.8+32."
        )
    name, sign, scale, plus, offset = match.groups()
    factor = float(scale) if sign == "*" else 1 / float(scale)
    return name.strip(), factor, float(plus + offset) if plus else 0.0
