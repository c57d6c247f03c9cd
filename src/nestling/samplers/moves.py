"""Random moves that several algorithms share."""

import math

import numpy as np

from nestling.samplers.unit_space import UnitSpace

SHARE_ALONG_LINES = 0.75
SHORTEST_JOLT, LONGEST_JOLT = 0.03, 0.35


def along_lines(space: UnitSpace, factors: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Give most moves one factor for all their numbers, where the textbooks draw one for each.

    Good values often lie on a slanted ridge, as an SVM's C and gamma do. A move that is scaled as
    a whole stays on the ridge. The last two axes of `factors` are moves and coordinates.
    """
    straight = random.random((factors.shape[-2], 1)) < SHARE_ALONG_LINES
    return np.where(straight & space.numeric, factors[..., :1], factors)


def mutate(
    space: UnitSpace, positions: np.ndarray, rate: float, random: np.random.Generator
) -> np.ndarray:
    """Change each coordinate with probability `rate`: jolt a number, or switch a category."""
    chance, draw = random.random((2, *positions.shape))
    spread = SHORTEST_JOLT * (LONGEST_JOLT / SHORTEST_JOLT) ** draw
    changed = positions + spread * random.standard_normal(positions.shape)
    if space.has_categories:
        other = positions + 1 + np.floor(draw * (space.n_choices - 1))
        changed = np.where(space.numeric, changed, other % np.maximum(space.n_choices, 1))
    return np.where(chance < rate, changed, positions)


def levy(beta: float, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """Steps with the tails of a Lévy-stable law, by the algorithm of Mantegna (1994)."""
    above = math.gamma(1 + beta) * math.sin(math.pi * beta / 2)
    below = math.gamma((1 + beta) / 2) * beta * 2 ** ((beta - 1) / 2)
    u, v = random.standard_normal((2, *shape))
    return u * (above / below / abs(v)) ** (1 / beta)
