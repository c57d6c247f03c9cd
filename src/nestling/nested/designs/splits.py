"""Stratified splits that keep each block (a patient, or copies of a row) on one side."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

ATTEMPTS = 50
Draw = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
"""From the stratum and the size of each block to its part."""


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    repeat: int = 0
    fold: int = 0


class TooFewError(Exception):
    """Some class lies in too few blocks to be in every fold."""


def blocks_by_class(y: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """The rows of each class (columns) in each block (rows). A row with -1 has no class."""
    n_classes = max(y.max(), 0) + 1
    cells = (blocks * n_classes + y)[y >= 0]
    return np.bincount(cells, minlength=(blocks.max() + 1) * n_classes).reshape(-1, n_classes)


def class_sizes(y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.bincount(y[rows] + 1, minlength=y.max() + 2)[1:]


def holds_all(y: np.ndarray, rows: np.ndarray) -> bool:
    return bool(class_sizes(y, rows).all())


def purged(split: Split, blocks: np.ndarray) -> Split:
    """Without the training rows that share a block with a tested one, and so give it away."""
    return split._replace(train=split.train[~np.isin(blocks[split.train], blocks[split.test])])


def k_folds(
    y: np.ndarray, blocks: np.ndarray, rows: np.ndarray, k: int, repeats: int, seed: list[int]
) -> list[Split]:
    splits = []
    for repeat in range(repeats):
        fold = _assign(y[rows], blocks[rows], k, partial(_draw_folds, k), [*seed, repeat])
        splits += [Split(rows[fold != f], rows[fold == f], repeat, f) for f in range(k)]
    return splits


def holdouts(
    y: np.ndarray, blocks: np.ndarray, test_size: float, repeats: int, seed: list[int]
) -> list[Split]:
    draw = partial(_draw_holdout, test_size)
    sides = [_assign(y, blocks, 2, draw, [*seed, repeat]) for repeat in range(repeats)]
    return [Split(np.flatnonzero(s == 0), np.flatnonzero(s), r) for r, s in enumerate(sides)]


def _assign(
    y: np.ndarray, blocks: np.ndarray, n_parts: int, draw: Draw, seed: list[int]
) -> np.ndarray:
    """Each row's part, from the first draw that puts every class in every part."""
    rng = np.random.default_rng(seed)
    blocks = np.unique(blocks, return_inverse=True)[1]
    counts = blocks_by_class(y, blocks)
    counts = counts[:, np.argsort((counts > 0).sum(axis=0), kind="stable")]
    rarest_class, n_classes = (counts > 0).argmax(axis=1), (counts > 0).sum(axis=1)
    # Blocks are alike if they have the same rarest class, and as many classes.
    stratum = rarest_class * (counts.shape[1] + 1) + n_classes
    size = counts[np.arange(len(counts)), rarest_class]
    for _ in range(ATTEMPTS):
        part = draw(stratum, size, rng)[blocks]
        held = blocks_by_class(y, part)
        if len(held) == n_parts and held.all():
            return part
    raise TooFewError


def _draw_folds(
    k: int, stratum: np.ndarray, size: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The folds take a stratum's blocks in turn. Every block is tested once, whatever its fold."""
    # Large blocks go first, which evens the folds. The noise makes repeats differ.
    order = np.lexsort((-size * rng.lognormal(0, 0.3, len(size)), stratum))
    return np.argsort(order) % k


def _draw_holdout(
    test_size: float, stratum: np.ndarray, size: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """1 for a tested block. This is systematic sampling from a random start.

    Every block has the chance `test_size`, whatever its size, and every stratum gives its share.
    """
    order = np.lexsort((rng.random(len(size)), stratum))
    n_tested_so_far = np.floor(rng.random() + test_size * np.arange(len(size) + 1))
    return np.diff(n_tested_so_far).astype(int)[np.argsort(order)]
