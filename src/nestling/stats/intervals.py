"""95% intervals for the performance of the model that would be registered.

Each is a score interval, like Wilson's for a proportion, on a variance taken over whole patients.
docs/intervals.md gives the reasons and the measured coverage.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nestling.results import Estimate, Predictions, StudySummary
from nestling.stats.influence import influences, patients_by_class
from nestling.stats.metrics import measure_predictions

Z = 1.959963984540054
NO_THRESHOLD = ("roc_auc", "average_precision", "log_loss", "brier")
UNFORESEEN = 0.5
"""The share of a threshold's variance that its inner folds may miss. Set by the simulation."""


def estimates(
    outer: Predictions, n_rows: int, studies: Sequence[StudySummary] = ()
) -> dict[str, Estimate]:
    """Every metric, from held-out predictions on a table of `n_rows`.

    With the job's `studies`, the final one last, the intervals allow for the final model's own
    threshold. Without them they describe the outer models on average.
    """
    return _estimates(outer, variance_factor(outer, n_rows), studies)


def fixed_estimates(scored: Predictions) -> dict[str, Estimate]:
    """Every metric of one model, on patients who had no part in building it."""
    return _estimates(scored, 1.0, ())


def variance_factor(outer: Predictions, n_rows: int) -> float:
    """Tested rows also train the models that score each other, which can double the variance."""
    return 1 + len(np.unique(outer.row)) / n_rows


def proportion(value: float, variance: float, patients: float) -> Estimate:
    """Wilson's interval, on the number of independent patients that would give this variance.

    One imagined patient is added to both sides of that ratio. So with no spread to go by, as at 0
    or 1, the number falls back on `patients`.
    """
    size = (value * (1 - value) + 1 / patients) / (variance + 1 / patients**2)
    pull = Z**2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0), value), max(min(centre + half, 1), value))


def bounds(metric: str, n_classes: int) -> tuple[float, float]:
    if metric == "brier" and n_classes > 2:
        return 0.0, 2.0
    return {"mcc": (-1.0, 1.0), "log_loss": (0.0, math.inf)}.get(metric, (0.0, 1.0))


def _ends(
    value: float, variance: float, patients: float, floor: float, ceiling: float
) -> tuple[float, float]:
    """A score interval on the metric's own range."""
    if ceiling == math.inf:
        # With no upper bound, the variance is taken to grow with the mean.
        pull = Z**2 * (variance + 1 / patients**2) / (value + 1 / patients)
        high = value + pull / 2 + math.sqrt(pull * value + pull**2 / 4)
        return value**2 / high, high
    span = ceiling - floor
    share = proportion(min(max((value - floor) / span, 0), 1), variance / span**2, patients)
    return floor + span * share.low, floor + span * share.high


def _patients_behind(outer: Predictions, matrix: np.ndarray) -> dict[str, float]:
    """For each metric, the size of the plain proportion that would be about as precise."""
    own = patients_by_class(outer)
    total = own.sum()
    rest = total - own
    # Half a patient keeps the interval finite for a class that is never predicted.
    called = np.clip(total * matrix.sum(axis=0) / matrix.sum(), 0.5, total - 0.5)
    pairs = own * rest / total
    by_class = {
        # An AUC of one half has the variance of a proportion on three times this size.
        ("roc_auc",): 3 * pairs,
        ("g_mean",): 4 * pairs,
        ("sensitivity", "fnr", "f1", "average_precision"): own,
        ("specificity", "fpr"): rest,
        ("precision", "fdr"): called,
        ("npv",): total - called,
    }
    averaged = slice(None) if len(own) > 2 else slice(1, 2)
    sizes = {names: _of_mean(each[averaged]) for names, each in by_class.items()}
    sizes["balanced_accuracy", "mcc"] = _of_mean(own)
    sizes["accuracy", "log_loss", "brier"] = float(total)
    return {name: size for names, size in sizes.items() for name in names}


def _of_mean(sizes: np.ndarray) -> float:
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def _estimates(
    outer: Predictions, factor: float, studies: Sequence[StudySummary]
) -> dict[str, Estimate]:
    values, matrix = measure_predictions(outer)
    moves, patients, split = influences(outer), _patients_behind(outer, matrix), outer.split
    visit = np.unique(outer.group * (split.max() + 1) + split, return_inverse=True)[1]
    found = {}
    for name, value in values.items():
        variance = factor * _sum_of_squares(moves[name], outer.group)
        floor, ceiling = bounds(name, len(matrix))
        low, high = _ends(value, variance, patients[name], floor, ceiling)
        if name == "average_precision":
            unflattered = _without_own_credit(value, outer, split)
            low = min(low, _ends(unflattered, variance, patients[name], floor, ceiling)[0])
        elif name not in NO_THRESHOLD:
            centre = value + _final_shift(name, studies)
            reach = Z * math.sqrt(UNFORESEEN * _wander(moves[name], split, visit))
            low = min(low, centre - math.hypot(value - low, reach))
            high = max(high, centre + math.hypot(high - value, reach))
        found[name] = Estimate(value, min(max(low, floor), value), max(min(high, ceiling), value))
    if studies and len(matrix) == 2:
        # G-mean is concave, so a threshold that strays either way lowers it.
        caught, cleared, g_mean = found["sensitivity"], found["specificity"], found["g_mean"]
        lopsided = math.sqrt(min(caught.low * cleared.high, caught.high * cleared.low))
        found["g_mean"] = g_mean._replace(low=min(g_mean.low, lopsided))
    return found


def _final_shift(metric: str, studies: Sequence[StudySummary]) -> float:
    """How far the final threshold lies from the outer ones. The inner folds' optimism cancels."""
    if not studies:
        return 0.0
    *outer, final = (study.inner[metric] for study in studies)
    return final - sum(outer) / len(outer)


def _wander(moves: np.ndarray, split: np.ndarray, visit: np.ndarray) -> float:
    """The variance between the outer models, beyond what their test patients explain."""
    n_splits = split.max() + 1
    between = n_splits**2 * _sum_of_squares(moves, split) / max(n_splits - 1, 1)
    return max(between - n_splits * _sum_of_squares(moves, visit), 0.0)


def _without_own_credit(average_precision: float, outer: Predictions, split: np.ndarray) -> float:
    """Each event counts towards its own precision, which flatters a small test set."""
    ranks = pd.DataFrame(-outer.probabilities).groupby(split).rank(method="max").to_numpy()
    events = range(ranks.shape[1]) if ranks.shape[1] > 2 else [1]
    own = float(np.mean([np.mean(1 / ranks[outer.label == event, event]) for event in events]))
    return max(average_precision - own, 0) / (1 - own) if own < 1 else average_precision


def _sum_of_squares(moves: np.ndarray, unit: np.ndarray) -> float:
    totals = np.bincount(unit, moves)
    return float(totals @ totals)
