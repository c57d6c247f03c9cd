"""Spearman's correlation between features that have gaps."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

MIN_SHARED_ROWS = 10
MAX_RANKED_CELLS = 10_000_000
"""Pairs times rows. It covers every table whose features are few enough to be named."""
CELLS_AT_ONCE = 50_000


class Correlation(NamedTuple):
    matrix: np.ndarray
    is_rough: np.ndarray
    """The pairs that kept the ranks of their whole columns, because there were too many."""


def spearman(X: np.ndarray) -> Correlation:
    """Over the rows that each pair shares.

    Ranking each column once is exact only for a pair with the same gaps. The other pairs are
    ranked again, the strongest first.
    """
    known = ~np.isnan(X)
    ranks = pd.DataFrame(X).rank().fillna(0).to_numpy()
    shared = known.T.astype(float) @ known
    matrix = _pearson(ranks, known, shared)
    matrix[shared < min(MIN_SHARED_ROWS, len(X))] = np.nan
    own = np.diag(shared)
    is_rough = (shared < np.maximum.outer(own, own)) & ~np.isnan(matrix)
    pairs = np.argwhere(np.triu(is_rough))
    pairs = pairs[np.argsort(-np.abs(matrix[*pairs.T]), kind="stable")][
        : MAX_RANKED_CELLS // len(X)
    ]
    # Mean ranks of distinct values differ by 1 or more, so their whole parts keep order and ties.
    codes, present = np.ascontiguousarray(ranks.T, int), np.ascontiguousarray(known.T)
    step = max(1, CELLS_AT_ONCE // len(X))
    for start in range(0, len(pairs), step):
        a, b = pairs[start : start + step].T
        both = present[a] & present[b]
        x, y = _centred_ranks(codes[a], both), _centred_ranks(codes[b], both)
        exact = np.vecdot(x, y) / np.sqrt(np.vecdot(x, x) * np.vecdot(y, y))
        matrix[a, b] = matrix[b, a] = exact
        is_rough[a, b] = is_rough[b, a] = False
    return Correlation(np.clip(matrix, -1, 1), is_rough)


def _pearson(ranks: np.ndarray, known: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """NaN where a column is constant in the rows that the pair shares."""
    sums = ranks.T @ known
    spread = shared * ((ranks**2).T @ known) - sums**2
    scale = np.sqrt(np.where((spread > 0) & (spread.T > 0), spread * spread.T, np.nan))
    return (shared * (ranks.T @ ranks) - sums * sums.T) / scale


def _centred_ranks(codes: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Of the used cells in each line, and 0 elsewhere. Counting spares a sort for each pair."""
    n_lines, n_codes = len(codes), codes.shape[1] + 1
    bins = codes + n_codes * np.arange(n_lines)[:, None]
    counts = np.bincount(bins[used], minlength=n_lines * n_codes).reshape(n_lines, n_codes)
    up_to = counts.cumsum(axis=1)
    return (up_to - (counts + up_to[:, -1:]) / 2).take(bins) * used


def similar_first(matrix: np.ndarray) -> np.ndarray:
    """An order that puts correlated features next to each other."""
    distances = squareform(1 - np.abs(np.nan_to_num(matrix)), checks=False)
    return leaves_list(linkage(distances, "average"))
