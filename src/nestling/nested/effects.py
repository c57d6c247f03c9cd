"""The shape of a feature's effect in each outer model: partial dependence (Friedman 2001)."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nestling.data.dataset import Dataset
from nestling.nested.refitting import OuterModel

N_LEADING, N_VALUES, N_ROWS = 6, 12, 25
MOST_LEVELS, FEWEST_ROWS = 8, 10
"""Limits on the categories that are shown, since a rare one could point to a person."""


class Effect(NamedTuple):
    feature: str
    values: np.ndarray
    levels: tuple[str, ...]
    """A name for each value, if they are categories."""
    log_odds: np.ndarray
    """Folds by values by classes, around each curve's own mean. These are the rule's logits, so
    other tasks than classification have one column, as two classes do."""


def effects(models: list[OuterModel], dataset: Dataset, columns: np.ndarray) -> list[Effect]:
    """Every model gets the same rows, so that the curves differ only as the models do."""
    sample = dataset.X[np.random.default_rng(0).permutation(len(dataset.y))[:N_ROWS]]
    grids = {column: _grid(dataset, column) for column in columns[:N_LEADING]}
    grids = {column: grid for column, grid in grids.items() if len(grid) > 1}
    if not grids:
        return []
    tables = np.tile(sample, (sum(map(len, grids.values())), 1, 1))
    settings = [(column, value) for column, grid in grids.items() for value in grid]
    for table, (column, value) in zip(tables, settings, strict=True):
        table[:, column] = value
    curves = []
    for model, _ in models:
        odds = model.logits(np.concatenate(tables))
        if odds.shape[1] > 1:  # Each class against the rest.
            odds = special.logit(special.softmax(odds, axis=1).clip(1e-6, 1 - 1e-6))
        curves.append(odds.reshape(len(tables), len(sample), -1).mean(axis=1))
    ends, found = np.cumsum([len(grid) for grid in grids.values()]), []
    for (column, grid), own in zip(
        grids.items(), np.split(np.array(curves), ends[:-1], 1), strict=True
    ):
        name = dataset.features[column]
        levels = tuple(dataset.levels[name][int(v)] for v in grid) if name in dataset.levels else ()
        factor, offset = dataset.units.get(name, (1.0, 0.0))
        centred = own - own.mean(axis=1, keepdims=True)
        found.append(Effect(name, (grid - offset) / factor, levels, centred))
    return found


def _grid(dataset: Dataset, column: int) -> np.ndarray:
    known = dataset.X[~np.isnan(dataset.X[:, column]), column]
    distinct, counts = np.unique(known, return_counts=True)
    if dataset.features[column] in dataset.levels:
        commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        return distinct[commonest[counts[commonest] >= FEWEST_ROWS]]
    if len(distinct) <= N_VALUES:
        return distinct
    low, high = np.quantile(known, [0.05, 0.95])
    return np.linspace(low, high, N_VALUES) if low < high else np.quantile(distinct, [0, 0.5])
