"""One column of a table, which can be seen as numbers or as categories."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nestling.data.cells.decimals import DecimalMark, parse_numbers
from nestling.data.cells.gaps import MISSING, equal, is_gap, marked_numbers
from nestling.data.cells.spelling import (
    clean,
    find,
    is_number,
    key,
    share_a_number,
    truth,
    zeros_matter,
)
from nestling.errors import NestlingError


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pa.Array
    """Text as the file has it, or numbers where the source has types."""
    lines: np.ndarray
    """Each cell's row as a spreadsheet numbers it, for messages."""
    mark: DecimalMark = DecimalMark()  # noqa: RUF009 (it is frozen)
    markers: frozenset[str] = frozenset()
    """The values that the user has declared to mean missing."""
    nominal: bool = False
    """The source or the user declares that these are categories."""
    is_marked_nominal: bool = False
    """SPSS says so. That is weaker than a declaration, since it is also SPSS's default."""
    is_index: bool = False
    """It is a DataFrame's index or R's row names, which name rows and never describe them."""
    value_type: type | None = None
    """`int`, `float`, `bool` or `str`, if the source has types."""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    """The names that SPSS or Stata gives to codes, by each code's key."""
    shows_labels: bool = False
    """Whether those names stand in for their codes."""

    def take(self, rows: np.ndarray) -> Column:
        return replace(self, cells=self.cells.take(rows), lines=self.lines[rows])

    def as_codes(self) -> Column:
        return replace(self, shows_labels=False) if self.shows_labels else self

    def labelled(self) -> Column:
        """Labels on most codes make categories. On a few, they only describe points of a scale."""
        if not self.value_labels or self.shows_labels:
            return self
        indices, _, keys = self.spellings
        codes = {keys[index] for index in np.unique(indices[~self.gaps])}
        if not self.nominal and 3 * len(codes & set(self.value_labels)) <= 2 * len(codes):
            return self
        named = replace(self, shows_labels=True)
        return replace(named, nominal=self.nominal or bool(named.words.any()))

    def with_labels_of(self, training: Mapping[str, str]) -> Column:
        """Bare codes under the labels that they had in training, unless a label is a code too."""
        if not training or set(training) & set(map(key, training.values())):
            return self
        return replace(self, value_labels=training, shows_labels=True)

    def distinct_texts(self, where: np.ndarray) -> list[str]:
        return list(dict.fromkeys(map(clean, self.text.filter(where).unique().to_pylist())))

    def find(self, value: object) -> int | None:
        """The index in `labels` of a value from the settings. A code finds its value label."""
        if not isinstance(value, str) and share_a_number(self.labels):
            raise NestlingError(
                f"'{self.name}' has codes that differ only in their zeros, and {value} was read "
                f"""as a number. Put it in quotes, as in 'dataset.positive="{value}"'."""
            )
        index = find(value, self.labels)
        if index is None and key(value) in self.value_labels:
            return find(self.value_labels[key(value)], self.labels)
        return index

    @cached_property
    def text(self) -> pa.Array:
        if not self.shows_labels:
            return self.cells.cast(pa.string()).fill_null("")
        codes = self.as_codes()
        indices, texts, keys = codes.spellings
        names = pa.array(map(self.value_labels.get, keys, texts, strict=True), pa.string())
        return pc.if_else(codes.gaps, "", names.take(indices))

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
    def vast(self) -> np.ndarray:
        """Where a number is too large for the single precision that forests compute in."""
        return np.abs(self.numbers) > 1e38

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
        uses = np.bincount(indices[~self.gaps], minlength=len(texts))
        present = np.flatnonzero(uses)
        as_spelt = zeros_matter(texts[index] for index in present)
        meanings = np.full(len(texts), None)
        for index in present:
            meanings[index] = texts[index] if as_spelt and is_number(texts[index]) else keys[index]
        if not as_spelt and all(truth(each) is not None for each in meanings[present]):
            meanings[present] = [str(truth(each)) for each in meanings[present]]
        codes, distinct = pd.factorize(meanings)
        labels = [""] * len(distinct)
        for index in present[np.argsort(-uses[present], kind="stable")[::-1]]:
            # Programs write a whole number as `1.0` unasked, and a decimal mark by their locale.
            has_mark = is_number(texts[index]) and not texts[index].lstrip("+-").isdecimal()
            labels[codes[index]] = keys[index] if has_mark and not as_spelt else texts[index]
        return codes[indices].astype(np.int64), tuple(labels)

    @cached_property
    def _numbers_and_gaps(self) -> tuple[np.ndarray, np.ndarray]:
        markers = self._markers()
        numbers = self._plain_numbers(markers)
        if numbers is None:
            indices, texts, keys = self.spellings
            distinct = parse_numbers(texts, self.mark)
            words = {key(marker) for marker in markers if not is_number(marker)}
            # A marker that is no number in this column, as `9,5` may be, matches only its text.
            unread = markers & {texts[index] for index in np.flatnonzero(np.isnan(distinct))}
            is_marker = (
                each in words or text in unread for text, each in zip(texts, keys, strict=True)
            )
            gaps = (np.fromiter(is_marker, bool) | np.fromiter(map(is_gap, keys), bool))[indices]
            numbers, markers = distinct[indices], markers - unread
        else:
            gaps = np.isnan(numbers)
        if markers and self.nominal and zeros_matter(self.spellings[1]):
            gaps |= np.isin(self.spellings[1], list(markers))[self.spellings[0]]
        elif not self.shows_labels:
            for number in marked_numbers(markers):
                gaps |= equal(numbers, number)
        return np.where(gaps, np.nan, numbers + 0.0), gaps

    def _markers(self) -> frozenset[str]:
        """A code is missing if its label is."""
        declared = set(map(key, self.markers)) if self.value_labels else set()
        labels = {code: key(label) for code, label in self.value_labels.items()}
        return self.markers | {
            code for code, label in labels.items() if label in declared or is_gap(label)
        }

    def _plain_numbers(self, markers: frozenset[str]) -> np.ndarray | None:
        """The numbers of a column that needs no look at its cells one by one, as most do not."""
        cells = self.text if self.shows_labels else self.cells
        if pa.types.is_string(cells.type):
            cells = pc.ascii_trim_whitespace(cells)
            cells = pc.if_else(pc.is_in(cells, _usual_spellings(markers)), None, cells)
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
    words = MISSING | {marker for marker in markers if not is_number(marker)}
    return pa.array([*words, *(word.upper() for word in words)], pa.string())
