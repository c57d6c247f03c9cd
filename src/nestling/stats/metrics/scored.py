"""Predictions beside the truth, and the work that several metrics of them share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nestling.predictions import Predictions


@dataclass(eq=False)
class Scored:
    """One entry for each time that a row was tested."""

    y: np.ndarray
    probabilities: np.ndarray
    predicted: np.ndarray
    fold: np.ndarray
    """The number of each entry's test set, from 0, across repeats."""
    repeats: int = 1
    sample_weight: np.ndarray | None = None
    details: Any = None
    """See `Predictions.details`."""
    _shared: dict[Callable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, outer: Predictions) -> Self:
        return cls(
            outer.label,
            outer.probabilities,
            outer.predicted,
            outer.split,
            outer.n_repeats,
            outer.counted,
            outer.details,
        )

    def shared[T](self, compute: Callable[[Self], T]) -> T:
        """`compute(self)`, done once however many metrics ask."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[1]

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    @property
    def matrix(self) -> np.ndarray:
        """True class by predicted class, in an average repeat."""
        return self.shared(_matrix)

    def varies_within_sets(self, values: np.ndarray) -> bool:
        """Whether some test set holds two different `values`, which a slope needs."""
        one_each = np.empty(self.fold.max() + 1)
        one_each[self.fold] = values
        return not (one_each[self.fold] == values).all()


def events(n_classes: int) -> range:
    """The classes that are each set against the rest, and averaged. Of two, only the event."""
    return range(n_classes) if n_classes > 2 else range(1, 2)


def _matrix(scored: Scored) -> np.ndarray:
    if not (size := scored.n_classes):
        return np.zeros((0, 0))
    cells = np.bincount(scored.y * size + scored.predicted, scored.sample_weight, size**2)
    return cells.reshape(size, size) / scored.repeats
