"""How well one feature tells the classes apart on its own."""

import numpy as np


def feature_auc(values: np.ndarray, y: np.ndarray, categorical: bool) -> float:
    """The AUC in the better direction, on the rows that have a value. NaN if it has no meaning.

    Categories are ranked by their event rate. With more than two classes this is the mean over
    each class against the rest.
    """
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    classes = np.flatnonzero(np.bincount(y))
    if len(classes) < 2:
        return np.nan
    codes = np.unique(values, return_inverse=True)[1] if categorical else None
    areas = []
    for label in classes[1:] if len(classes) == 2 else classes:
        event = y == label
        scores = values
        if codes is not None:
            scores = (np.bincount(codes, event) / np.bincount(codes))[codes]
        events, others = np.sort(scores[event]), np.sort(scores[~event])
        below = others.searchsorted(events, "left").sum()
        not_above = others.searchsorted(events, "right").sum()
        area = (below + not_above) / (2 * len(events) * len(others))
        areas.append(max(area, 1 - area))
    return float(np.mean(areas))
