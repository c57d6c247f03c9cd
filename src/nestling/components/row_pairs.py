"""Splits that were given as lists of rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


class RowPairs:
    """A splitter of fixed training and test positions in the table as it was given."""

    def __init__(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        self._pairs = [(np.asarray(train), np.asarray(test)) for train, test in pairs]

    def split(self, *_: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return iter(self._pairs)

    def get_n_splits(self, *_: Any) -> int:
        return len(self._pairs)
