"""The sets of rows that must stay on one side of every split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nestling.data.copies import copy_numbers
from nestling.data.dataset import Dataset


def blocks(dataset: Dataset, n_folds: int) -> np.ndarray:
    """A block number for each row, from 0 in order of first appearance.

    A block joins a patient's rows, and copied rows. Copies are not joined where chance explains
    them, or where the block would outgrow a fold. A patient is never divided.
    """
    records = record_blocks(dataset, n_folds)
    if dataset.record_copies is None:
        return records
    return _with_copies(records, copy_numbers(dataset.X), n_folds)


def record_blocks(dataset: Dataset, n_folds: int) -> np.ndarray:
    """Blocks that do not depend on which columns are features. Outer splits are drawn on these."""
    copies = copy_numbers(dataset.X) if dataset.record_copies is None else dataset.record_copies
    return _with_copies(dataset.patients, copies, n_folds)


def _with_copies(patient: np.ndarray, copies: np.ndarray, n_folds: int) -> np.ndarray:
    size, linked, pattern = len(patient), copies >= 0, np.maximum(copies, 0)
    reach = np.bincount(np.unique((pattern * size + patient)[linked]) // size, None, size)[pattern]
    block = _join(patient, pattern, linked)
    # A row that many patients share is a default, such as a blank form, so its links go first.
    for most_patients in (size / n_folds, 2, 1):
        oversize = np.bincount(block)[block] > size / n_folds
        linked &= ~(oversize & (reach > most_patients))
        block = _join(patient, pattern, linked)
    return block


def _join(patient: np.ndarray, pattern: np.ndarray, linked: np.ndarray) -> np.ndarray:
    size = len(patient)
    edges = (patient[linked], size + pattern[linked])
    graph = coo_array((np.ones(linked.sum()), edges), shape=(2 * size, 2 * size))
    return pd.factorize(connected_components(graph, directed=False)[1][patient])[0]
