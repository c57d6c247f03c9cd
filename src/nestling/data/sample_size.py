"""The patients needed to develop a model: Riley et al. (2019), Statistics in Medicine 38:1276.

With more than two classes every pair must meet the criteria, after Pate et al. (2023).
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

USUAL_STRENGTH = 0.15
"""The Nagelkerke R² to assume when nothing is known."""
SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
CRITERIA = (
    "Coefficients need shrinking by 10% at most",
    "R² is flattered by 0.05 at most",
    "The overall risk is known to within 0.05",
)


class Need(NamedTuple):
    n_parameters: int
    by_criterion: tuple[int, ...]
    of_rarest: int
    """The patients of the rarest class among those needed."""

    @property
    def patients(self) -> int:
        return max(self.by_criterion)


def n_parameters(features: Sequence[str], levels: Mapping[str, Sequence[str]]) -> int:
    """Of a model with one straight line for each number."""
    return sum(len(levels[name]) - 1 if name in levels else 1 for name in features)


def count_patients(y: np.ndarray, patients: np.ndarray, n_classes: int) -> list[int]:
    """By class. A patient whose outcome changes counts once, for their rarest class."""
    held = np.zeros((patients.max() + 1, n_classes), bool)
    held[patients, y] = True
    by_rarity = np.argsort(held.sum(axis=0), kind="stable")
    counts = np.bincount(by_rarity[held[:, by_rarity].argmax(axis=1)], minlength=n_classes)
    # If every patient has the rarest class at some visit, the others would be empty.
    return np.maximum(counts, 1).tolist()


def needed(counts: Sequence[int], parameters: int, strength: float = USUAL_STRENGTH) -> Need:
    """`counts` are the patients of each class, and `strength` is the expected Nagelkerke R²."""
    total = sum(counts)
    pairs = [
        [n * total / (a + b) for n in _against_overfitting(a / (a + b), parameters, strength)]
        for a, b in combinations(counts, 2)
    ]
    precise = max((1.96 / MARGIN) ** 2 * n / total * (1 - n / total) for n in counts)
    sizes = tuple(map(math.ceil, (*map(max, zip(*pairs, strict=True)), precise)))
    return Need(parameters, sizes, math.ceil(max(sizes) * min(counts) / total))


def _against_overfitting(share: float, parameters: int, strength: float) -> list[float]:
    most = 1 - math.exp(2 * (share * math.log(share) + (1 - share) * math.log(1 - share)))
    cox_snell = strength * most
    return [
        parameters / ((shrinkage - 1) * math.log(1 - cox_snell / shrinkage))
        for shrinkage in (SHRINKAGE, cox_snell / (cox_snell + OPTIMISM * most))
    ]
