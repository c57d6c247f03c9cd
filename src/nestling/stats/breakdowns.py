"""Held-out predictions, measured apart for each site, period or level of a subgroup."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from nestling.data.dataset import Levels
from nestling.predictions import Predictions
from nestling.results import Breakdown, Level
from nestling.stats.intervals import estimates
from nestling.stats.metrics import Metric
from nestling.stats.metrics.reliability import SLOPE
from nestling.stats.pooling import SCALES, pool

FEWEST_PATIENTS, FEWEST_OF_A_CLASS = 10, 5
"""The least that a subgroup must have. Figures on fewer are noise, and could point to a person."""
Measurable = Callable[[list[bool], bool], list[Metric]]
"""A level's metrics, from which classes have enough patients and whether it is a subgroup."""


def break_down(
    kind: Literal["site", "period", "subgroup"],
    column: str,
    entries: Levels,
    tested: Predictions,
    factor: float,
    measurable: Measurable,
    is_random: bool = True,
) -> Breakdown:
    """`entries` has the level of each prediction, and `factor` is on the variance.

    Unless the test sets were drawn at random, their models' risks do not rank against each other.
    """
    levels = [
        _level(
            label,
            tested.take(entries.codes == code),
            factor,
            measurable,
            kind == "subgroup",
            is_random,
        )
        for code, label in enumerate(entries.labels)
        if (entries.codes == code).any()
    ]
    pooled = {}
    for name in SCALES if kind == "site" else ():
        if len(sites := [each.estimates[name] for each in levels if name in each.estimates]) > 1:
            pooled[name] = pool(name, sites)
    return Breakdown(kind=kind, column=column, levels=levels, pooled=pooled)


def _level(
    name: str,
    tested: Predictions,
    factor: float,
    measurable: Measurable,
    is_guarded: bool,
    is_random: bool,
) -> Level:
    if is_guarded and len(np.unique(tested.group)) < FEWEST_PATIENTS:
        return Level(name=name, n_tested=None, class_counts=None, estimates={})
    classes = [tested.strata == label for label in range(tested.n_strata)]
    least = FEWEST_OF_A_CLASS if is_guarded else 1
    has_enough = [len(np.unique(tested.group[each])) >= least for each in classes]
    # A fold holds too few of a level to rank them, so the folds' probabilities are pooled.
    as_one = replace(tested, repeat=0 * tested.repeat, fold=0 * tested.fold)
    counts = [len(np.unique(tested.row[each])) for each in classes]
    metrics = measurable(has_enough, is_guarded)
    paired = [] if is_random else [each.by_pairs for each in metrics if each.by_pairs]
    found = estimates(tested, factor, (), paired) if paired else {}
    found |= estimates(as_one, factor, (), [m for m in metrics if not (paired and m.by_pairs)])
    if is_flat(tested):
        found.pop(SLOPE.name, None)
    return Level(
        name=name,
        n_tested=len(np.unique(tested.row)),
        class_counts=None if is_guarded and not all(has_enough) else counts,
        estimates=found,
    )


def is_flat(tested: Predictions) -> bool:
    """Whether everyone has nearly the same risk, so that a slope would run into the hundreds."""
    spreads = special.logit(tested.probabilities.clip(1e-12, 1 - 1e-12)).std(axis=0)
    return bool(len(spreads) and spreads.max() < 0.01)
