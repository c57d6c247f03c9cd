"""One column of a table, which can be seen as numbers or as categories."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data.cells.decimals import DecimalMark, parse_numbers
from nestling.data.cells.spelling import clean, is_number, key, truth

MISSING = frozenset({"", "?", ".", "na", "n/a", "n.a", "#n/a", "nan", "<na>", "null"})


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pa.Array
    """Text as the file has it, or numbers where the source has types."""
    lines: np.ndarray
    """Each cell's row as a spreadsheet numbers it, for messages."""
    markers: frozenset[str] = MISSING
    """The keys of the values that mean missing."""
    mark: DecimalMark = DecimalMark()  # noqa: RUF009 (it is frozen)
    nominal: bool = False
    """The source declares that these are categories."""
    is_index: bool = False
    """It is a DataFrame's index, which names rows and never describes them."""

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, cells=self.cells.take(rows), lines=self.lines[rows])

    @cached_property
    def text(self) -> pa.Array:
        return self.cells.cast(pa.string()).fill_null("")

    @property
    def numbers(self) -> np.ndarray:
        """NaN where a cell is missing or is no number."""
        return self._numbers_and_gaps[0]

    @property
    def gaps(self) -> np.ndarray:
        return self._numbers_and_gaps[1]

    @cached_property
    def words(self) -> np.ndarray:
        """Where a cell holds something other than a number."""
        return np.isnan(self.numbers) & ~self.gaps

    @property
    def codes(self) -> np.ndarray:
        """Each cell's index in `labels`, or -1 for a gap."""
        return self._categories[0]

    @property
    def labels(self) -> tuple[str, ...]:
        """The distinct values, in order of first appearance, each in its commonest spelling."""
        return self._categories[1]

    @cached_property
    def spellings(self) -> tuple[np.ndarray, list[str], list[str]]:
        """Each cell's index among the distinct texts; those texts, cleaned; and their keys."""
        encoded = self.text.dictionary_encode()
        texts = [clean(text) for text in encoded.dictionary.to_pylist()]
        return encoded.indices.to_numpy(), texts, [key(text) for text in texts]

    @cached_property
    def _categories(self) -> tuple[np.ndarray, tuple[str, ...]]:
        indices, texts, keys = self.spellings
        present = [None if each in self.markers else each for each in keys]
        if all(each is None or truth(each) is not None for each in present):
            present = [each and str(truth(each)) for each in present]
        codes, distinct = pd.factorize(np.array(present, dtype=object))
        labels = [""] * len(distinct)
        for index in np.argsort(-np.bincount(indices, minlength=len(texts)), kind="stable")[::-1]:
            if codes[index] >= 0:
                labels[codes[index]] = keys[index] if is_number(texts[index]) else texts[index]
        return codes[indices].astype(np.int64), tuple(labels)

    @cached_property
    def _numbers_and_gaps(self) -> tuple[np.ndarray, np.ndarray]:
        numbers = self._plain_numbers()
        if numbers is None:
            indices, texts, keys = self.spellings
            gaps = np.array([each in self.markers for each in keys], dtype=bool)[indices]
            numbers = parse_numbers(texts, self.mark)[indices]
        else:
            gaps = np.isnan(numbers)
        for marker in filter(is_number, self.markers):
            gaps |= numbers == float(marker)
        return np.where(gaps, np.nan, numbers + 0.0), gaps

    def _plain_numbers(self) -> np.ndarray | None:
        """The numbers of a column that needs no look at its cells one by one, as most do not."""
        cells = self.cells
        if pa.types.is_string(cells.type):
            cells = pc.ascii_trim_whitespace(cells)
            cells = pc.if_else(pc.is_in(cells, _usual_spellings(self.markers)), None, cells)
            if self.mark.usual == ",":
                if pc.match_substring(cells, ".").true_count:
                    return None
                cells = pc.replace_substring(cells, ",", ".")
        try:
            # Arrow converts every cell before it reports a failure, so try a few first.
            cells[:20].cast(pa.float64(), safe=False)
            return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None


@cache
def _usual_spellings(markers: frozenset[str]) -> pa.Array:
    return pa.array([*markers, *(marker.upper() for marker in markers)], pa.string())
