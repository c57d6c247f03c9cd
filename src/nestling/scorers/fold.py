"""What every scorer takes and returns."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True, eq=False)
class Fold:
    """One preprocessed inner fold. Matrices are C-ordered float64.

    A fold is compared by identity, so it is its own key in a cache.
    """

    X_fit: np.ndarray
    """The rows that the model is fitted on, after any resampling. They hold every class."""
    y_fit: np.ndarray
    """Labels from 0, or numbers, or records with the fields `event` and `time`."""
    X_real: np.ndarray
    """The training rows before resampling. With no resampling, `X_real is X_fit`."""
    X_test: np.ndarray
    weights: np.ndarray | None = None
    """The sample weights of the fitted rows."""
    _serial: int = field(default_factory=count().__next__, init=False, repr=False)

    def __hash__(self) -> int:
        # A cache remembers hashes, and the default one passes to the next fold at this address.
        return self._serial

    @cached_property
    def neutral_order(self) -> np.ndarray:
        """The fitted rows in a shuffled order that owes nothing to their order in the file.

        Of equally near rows, kNN takes the first. In a file sorted by outcome, one class would
        win every tie.
        """
        rng = np.random.default_rng(0)
        fingerprint = (self.X_fit * rng.random(self.X_fit.shape[1])).sum(axis=1)
        ranks = np.unique(self.y_fit, return_inverse=True)[1]
        return rng.permutation(np.lexsort((ranks, fingerprint)))

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.X_fit).any() or np.isnan(self.X_test).any())

    @property
    def nbytes(self) -> int:
        real = 0 if self.X_real is self.X_fit else self.X_real.nbytes
        return self.X_fit.nbytes + self.y_fit.nbytes + real + self.X_test.nbytes


class Scores(NamedTuple):
    """A model's scores, a column for each class. Two classes have one column: the event's."""

    test: np.ndarray
    """On the test rows: `decision_function`, or else `predict_proba`, or else `predict`."""
    train: np.ndarray | None
    """On the real training rows, if the scores are relative. Probabilities and values are not."""


class FitError(Exception):
    """A fit ended at its iteration cap or gave scores that are not finite. The trial fails."""


class NotCovered(Exception):
    """A fast scorer leaves this fit to the reference."""
