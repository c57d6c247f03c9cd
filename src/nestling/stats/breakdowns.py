"""Held-out predictions, measured apart for each site, period or level of a subgroup."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from nestling.data.dataset import Levels
from nestling.results import Breakdown, Level, Predictions
from nestling.stats.intervals import estimates
from nestling.stats.metrics import METRICS, Metric
from nestling.stats.metrics.ranking import PAIRED_AUC
from nestling.stats.metrics.reliability import RATIO, SLOPE
from nestling.stats.pooling import SCALES, pool

FEWEST_PATIENTS, FEWEST_OF_A_CLASS = 10, 5
"""In a subgroup. Figures on fewer would be noise, and could point to a person."""
SHOWN = (METRICS["roc_auc"], METRICS["sensitivity"], METRICS["specificity"], SLOPE, RATIO)


def break_down(
    kind: Literal["site", "period", "subgroup"],
    column: str,
    entries: Levels,
    tested: Predictions,
    factor: float,
    is_random: bool = True,
) -> Breakdown:
    """`entries` has the level of each prediction, and `factor` is on the variance.

    Unless the test sets were drawn at random, their models' risks do not rank against each other.
    """
    levels = [
        _level(label, tested.take(entries.codes == code), factor, kind == "subgroup", is_random)
        for code, label in enumerate(entries.labels)
        if (entries.codes == code).any()
    ]
    pooled = {}
    for name in SCALES if kind == "site" else ():
        if len(sites := [each.estimates[name] for each in levels if name in each.estimates]) > 1:
            pooled[name] = pool(name, sites)
    return Breakdown(kind=kind, column=column, levels=levels, pooled=pooled)


def _level(
    name: str, tested: Predictions, factor: float, is_guarded: bool, is_random: bool
) -> Level:
    if is_guarded and len(np.unique(tested.group)) < FEWEST_PATIENTS:
        return Level(name=name, n_tested=None, class_counts=None, estimates={})
    classes = [tested.label == label for label in range(tested.probabilities.shape[1])]
    least = FEWEST_OF_A_CLASS if is_guarded else 1
    has_enough = [len(np.unique(tested.group[each])) >= least for each in classes]
    # A fold holds too few of a level to rank them, so the folds' probabilities are pooled.
    as_one = replace(tested, repeat=0 * tested.repeat, fold=0 * tested.fold)
    counts = [len(np.unique(tested.row[each])) for each in classes]
    found = estimates(as_one, factor, (), _measurable(has_enough, is_guarded))
    if not is_random and PAIRED_AUC.name in found:
        del found[PAIRED_AUC.name]
        found = estimates(tested, factor, (), [PAIRED_AUC]) | found
    if is_flat(tested):
        found.pop(SLOPE.name, None)
    return Level(
        name=name,
        n_tested=sum(counts),
        class_counts=None if is_guarded and not all(has_enough) else counts,
        estimates=found,
    )


def is_flat(tested: Predictions) -> bool:
    """Whether everyone has nearly the same risk, so that a slope would run into the hundreds."""
    return bool(special.logit(tested.probabilities.clip(1e-12, 1 - 1e-12)).std(axis=0).max() < 0.01)


def _measurable(has_enough: list[bool], is_guarded: bool) -> list[Metric]:
    if all(has_enough):
        return list(SHOWN)
    if len(has_enough) > 2:
        return []
    one_sided = zip((METRICS["specificity"], METRICS["sensitivity"]), has_enough, strict=True)
    return [metric for metric, can in one_sided if can] + ([] if is_guarded else [RATIO])
