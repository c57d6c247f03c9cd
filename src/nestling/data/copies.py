"""Rows with the same features, and whether chance explains them."""

import numpy as np
import pandas as pd


def patterns(X: np.ndarray) -> np.ndarray:
    """A number for each distinct row, in order of first appearance. Gaps equal each other."""
    seen: dict[bytes, int] = {}
    comparable = np.where(np.isnan(X), np.inf, X + 0.0)
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in comparable])


def copied(X: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """Which rows have a twin that chance does not explain."""
    # Rows with no value at all are alike without being copies.
    has_twin = (np.bincount(pattern)[pattern] > 1) & ~np.isnan(X).all(axis=1)
    if not has_twin.any():
        return has_twin
    twins = _expected_twins(X)
    expected = -np.expm1(-twins).sum()
    # In a table that repeats no more than chance would, only a very unlikely twin is a copy.
    excess = has_twin.sum() > 1.5 * expected + 4 * np.sqrt(expected)
    return has_twin & (twins < (1 if excess else 0.1 / len(X)))


def copy_numbers(X: np.ndarray) -> np.ndarray:
    """A number that a row shares with its copies, or -1 if it has none."""
    pattern = patterns(X)
    return np.where(copied(X, pattern), pattern, -1)


def _expected_twins(X: np.ndarray) -> np.ndarray:
    """How many other rows would equal each row, if the columns were shuffled separately."""
    others = len(X) - 1
    twins = np.full(len(X), float(others))
    for values in X.T:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        twins *= (np.bincount(codes)[codes] - 1) / others
        if twins.max() < 1e-3 / len(X):
            break
    return twins
