"""A model's answers for made-up patients. Unlike its coefficients, they take in every step."""

import numpy as np

from nestling.data.cells.spelling import is_number
from nestling.predictor.inputs import Input
from nestling.predictor.model import Predictor

MAX_CELLS = 5_000_000
"""In one call to the pipeline."""


def positions(model: Predictor) -> np.ndarray:
    """The column of the coded table that each input fills."""
    places = {name: index for index, name in enumerate(model.features)}
    return np.array([places[each.name] for each in model.inputs])


def coded(model: Predictor, values: np.ndarray) -> np.ndarray:
    """From a column for each input to the table that the pipeline takes."""
    X = np.full((len(values), len(model.features)), np.nan)
    X[:, positions(model)] = values
    return X


def typical_patient(model: Predictor) -> np.ndarray:
    return np.array([each.usual.typical for each in model.inputs])


def logits_with(model: Predictor, values: list[np.ndarray]) -> list[np.ndarray]:
    """For each input, the typical patient's logits when that alone takes each of its values."""
    sizes, typical = list(map(len, values)), typical_patient(model)
    inputs, flat = np.repeat(np.arange(len(values)), sizes), np.concatenate(values)
    step, parts = max(1, MAX_CELLS // len(model.features)), []
    for start in range(0, len(flat), step):
        batch = slice(start, start + step)
        patients = np.tile(typical, (len(flat[batch]), 1))
        patients[np.arange(len(patients)), inputs[batch]] = flat[batch]
        parts.append(model.logits(coded(model, patients)))
    return np.split(np.concatenate(parts), np.cumsum(sizes)[:-1])


def random_patients(model: Predictor, n: int, gap_share: float) -> np.ndarray:
    """Random rows that the guard would let through, with a column for each input."""
    rng = np.random.default_rng(0)
    values = np.column_stack([_random_values(each, n, rng) for each in model.inputs])
    return np.where(rng.random(values.shape) < gap_share, np.nan, values)


def category_codes(feature: Input) -> np.ndarray:
    """Its levels, sorted, and then, where the model takes one, a category that it never saw."""
    levels = feature.levels
    keys = [float(each) for each in levels] if all(map(is_number, levels)) else levels
    return np.append(np.argsort(keys, kind="stable"), [-1] if len(levels) > 2 else []).astype(float)


def _random_values(feature: Input, n: int, rng: np.random.Generator) -> np.ndarray:
    usual = feature.usual
    if feature.levels:
        return rng.choice(category_codes(feature), n)
    if usual.is_two_valued:
        return rng.choice([usual.low, usual.high], n)
    # A step of the user's may single out one value, such as 0.
    special = [usual.low, usual.high, np.clip(0, usual.low, usual.high), *usual.centiles]
    kinds = [
        rng.uniform(usual.low, usual.high, n),
        rng.uniform(usual.floor, usual.ceiling, n),
        rng.choice([*special, *usual.shares], n),
    ]
    return np.choose(rng.choice(3, n, p=[0.7, 0.1, 0.2]), kinds)
