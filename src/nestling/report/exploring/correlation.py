"""Spearman's correlation between features that have gaps."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

MIN_SHARED_ROWS = 10
MAX_RANKED_PAIRS = 2_000
MAX_RANKED_CELLS = 10_000_000
"""Pairs times rows. Both limits cover every table whose features are few enough to be named."""


class Correlation(NamedTuple):
    matrix: np.ndarray
    is_rough: np.ndarray
    """The pairs that kept the ranks of their whole columns, because there were too many."""


def spearman(X: np.ndarray) -> Correlation:
    """Over the rows that each pair shares.

    Ranking every pair afresh is too slow for a wide table, so there each column is ranked once.
    That is exact only for a pair with the same gaps, and the strongest others are ranked again.
    """
    fewest = min(MIN_SHARED_ROWS, len(X))
    budget = min(MAX_RANKED_PAIRS, MAX_RANKED_CELLS // len(X))
    if math.comb(X.shape[1], 2) <= budget:
        matrix = pd.DataFrame(X).corr("spearman", min_periods=fewest).to_numpy()
        return Correlation(matrix, np.zeros(matrix.shape, dtype=bool))
    matrix = pd.DataFrame(X).rank().corr(min_periods=fewest).to_numpy(copy=True)
    known = ~np.isnan(X)
    shared = known.T.astype(float) @ known
    own = np.diag(shared)
    is_rough = (shared < np.maximum.outer(own, own)) & ~np.isnan(matrix)
    pairs = np.argwhere(np.triu(is_rough))
    strongest = pairs[np.argsort(-np.abs(matrix[*pairs.T]), kind="stable")]
    for a, b in strongest[:budget]:
        matrix[a, b] = matrix[b, a] = pd.DataFrame(X[:, [a, b]]).corr("spearman").iat[0, 1]
        is_rough[a, b] = is_rough[b, a] = False
    return Correlation(matrix, is_rough)


def similar_first(matrix: np.ndarray) -> np.ndarray:
    """An order that puts correlated features next to each other."""
    distances = squareform(1 - np.abs(np.nan_to_num(matrix)), checks=False)
    return leaves_list(linkage(distances, "average"))
