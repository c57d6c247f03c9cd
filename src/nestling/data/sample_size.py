"""The patients needed to develop a model: Riley et al. (2019), Statistics in Medicine 38:1276.

That paper covers times to an event too, and its first part (38:1262) continuous outcomes.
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
    criteria: tuple[str, ...] = CRITERIA

    @property
    def patients(self) -> int:
        return max(self.by_criterion)


def n_parameters(features: Sequence[str], levels: Mapping[str, Sequence[str]]) -> int:
    """The coefficients of a linear model: one for a number, and one for each further category."""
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
        [
            n * total / (a + b)
            for n in _against_overfitting(_bernoulli(a / (a + b)), parameters, strength)
        ]
        for a, b in combinations(counts, 2)
    ]
    precise = max((1.96 / MARGIN) ** 2 * n / total * (1 - n / total) for n in counts)
    sizes = tuple(map(math.ceil, (*map(max, zip(*pairs, strict=True)), precise)))
    return Need(parameters, sizes, math.ceil(max(sizes) * min(counts) / total))


def needed_for_times(event_share: float, parameters: int, strength: float) -> Need:
    """`event_share` is that of the patients who have the event at any time."""
    likelihood = event_share * (math.log(event_share) - 1)
    sizes = tuple(map(math.ceil, _against_overfitting(likelihood, parameters, strength)))
    return Need(parameters, sizes, math.ceil(max(sizes) * event_share), CRITERIA[:2])


def needed_for_values(parameters: int, strength: float) -> Need:
    """`strength` is the expected adjusted R²."""
    from scipy import optimize

    def shrinkage(n: float) -> float:
        apparent = (strength * (n - parameters - 1) + parameters) / (n - 1)
        return 1 + (parameters - 2) / (n * math.log(1 - apparent))

    # Copas's estimate falls at first, as the fit stops being perfect, and only then rises.
    fewest = 3 * parameters + 2
    shrunk = fewest
    if shrinkage(fewest) < SHRINKAGE:
        shrunk = optimize.brentq(lambda n: shrinkage(n) - SHRINKAGE, fewest, 1e9)
    sizes = (shrunk, 1 + parameters * (1 - strength) / OPTIMISM, 234 + parameters)
    criteria = (*CRITERIA[:2], "The spread of the errors is known to within 10%")
    return Need(parameters, tuple(math.ceil(round(n, 6)) for n in sizes), 0, criteria)


def _bernoulli(share: float) -> float:
    return share * math.log(share) + (1 - share) * math.log(1 - share)


def _against_overfitting(likelihood: float, parameters: int, strength: float) -> list[float]:
    """`likelihood` is the mean log likelihood of a model with no features."""
    most = 1 - math.exp(2 * likelihood)
    cox_snell = strength * most
    return [
        parameters / ((shrinkage - 1) * math.log(1 - cox_snell / shrinkage))
        for shrinkage in (SHRINKAGE, cox_snell / (cox_snell + OPTIMISM * most))
    ]
