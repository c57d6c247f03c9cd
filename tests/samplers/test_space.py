import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from nestling.samplers.unit_space import UnitSpace, widen

integers = st.builds(
    lambda low, count, step: IntDistribution(low, low + count * step, step=step),
    st.integers(-(10**6), 10**6), st.integers(1, 1000), st.integers(1, 7),
)  # fmt: skip
floats = st.builds(
    lambda low, count, step: FloatDistribution(low / 10, (low + 5 * count) / 10, step=step),
    st.integers(-1000, 1000), st.integers(1, 1000), st.sampled_from([None, 0.1, 0.25, 0.5]),
)  # fmt: skip
logs = st.builds(
    lambda kind, low, factor: kind(low, low * factor, log=True),
    st.sampled_from([IntDistribution, FloatDistribution]), st.integers(1, 99), st.integers(2, 9999),
)  # fmt: skip
quick = settings(derandomize=True, deadline=None, max_examples=150)


@quick
@given(integers | floats | logs, st.floats(-1, 2))
def test_optuna_accepts_every_position_and_it_reads_back_the_same(distribution, coordinate):
    space = UnitSpace({"x": distribution})
    values = space.values_at(np.array([coordinate]))
    assert distribution._contains(values[0])
    assert space.values_of(space.params_of(values)) == values
    again = space.values_at(np.array(space.position_of(values)))
    assert math.isclose(again[0], values[0], rel_tol=1e-12, abs_tol=1e-12)


@quick
@given(st.tuples(integers, integers) | st.tuples(floats, floats))
def test_a_widened_range_holds_both_in_either_order(pair):
    both = widen(*pair)
    assert both == widen(*reversed(pair))
    assert all(both._contains(end) for each in pair for end in (each.low, each.high))


def test_every_integer_has_the_same_room():
    space = UnitSpace({"k": IntDistribution(1, 4)})
    values = [space.values_at(np.array([(index + 0.5) / 100]))[0] for index in range(100)]
    assert np.bincount(values).tolist() == [0, 25, 25, 25, 25]


def test_all_choices_are_equally_far_apart():
    space = UnitSpace({"kernel": CategoricalDistribution("abc")})
    assert space.one_hot(np.array([[0.0], [1.0], [2.0]])).tolist() == np.eye(3).tolist()
