"""The contract of every metric."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.predictions import Predictions
from nestling.stats.intervals import estimates
from nestling.stats.metrics import METRICS, Scored
from nestling.stats.metrics.own import extremes

pytestmark = pytest.mark.parametrize("metric", METRICS.values(), ids=list(METRICS))
SEEDS, CLASSES = st.integers(0, 10**6), st.integers(2, 4)


def tested(seed, n_classes, weight=None, n=60):
    rng, rows = np.random.default_rng(seed), np.arange(n)
    y, zeros = rows % n_classes, np.zeros(n, int)
    odds = rng.integers(1, 9, (n, n_classes)) + 2 * np.eye(n_classes)[y]
    chances = odds / odds.sum(axis=1, keepdims=True)
    return Predictions(rows, zeros, zeros, rows, y, odds.argmax(axis=1), chances, weight)


tested.__test__ = False


@given(SEEDS, CLASSES)
def test_right_beats_wrong_and_all_lies_within_the_bounds(metric, seed, n_classes):
    outer = tested(seed, n_classes)
    wrong, right = extremes(metric, Scored.of(outer))
    value, low, high = estimates(outer, 2.0, (), [metric])[metric.name]
    floor, ceiling = metric.bounds(n_classes)
    assert metric.sign * wrong < metric.sign * value < metric.sign * right
    assert floor <= low < value < high <= ceiling


@given(SEEDS, CLASSES)
def test_a_weight_is_as_so_many_copies(metric, seed, n_classes):
    times = np.random.default_rng(seed).integers(1, 4, 60)
    copies = tested(seed, n_classes).take(np.repeat(np.arange(60), times))
    weighted = tested(seed, n_classes, times / times.mean())
    assert metric.value(Scored.of(weighted)) == pytest.approx(metric.value(Scored.of(copies)))


@given(SEEDS, CLASSES, st.integers(0, 59))
def test_influence_is_the_slope_in_an_entrys_weight(metric, seed, n_classes, entry):
    weights = np.random.default_rng(seed).uniform(0.5, 2, 60)
    base = Scored.of(tested(seed, n_classes, weights))
    moved = Scored.of(tested(seed, n_classes, weights * (1 + 1e-6 * (np.arange(60) == entry))))
    slope = (metric.value(moved) - metric.value(base)) / 1e-6
    assert metric.influence(base)[entry] == pytest.approx(slope, abs=1e-5)


def test_it_uses_the_decisions_exactly_if_it_says_so(metric):
    scored = Scored.of(tested(0, 2))
    other = Scored(scored.y, scored.probabilities, scored.y, scored.fold)
    assert (metric.value(scored) != metric.value(other)) == metric.uses_threshold
