import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from nestling.pipeline.learner import Learner
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
seeds = st.integers(0, 999)
weights = st.sampled_from(["uniform", "distance"])
metrics = st.sampled_from([{}, {"p": 1}, {"metric": "manhattan"}, {"metric": "euclidean", "p": 1}])


def shares(X, y, X_test, **params):
    return (
        Learner(KNeighborsClassifier())
        .score(params, Fold(X, y, X, X_test), Cache(2**24), True)
        .test
    )


@seeded
@given(seeds, st.sampled_from([(500, 90), (300, 150, 75)]), st.integers(1, 400), weights, metrics)
def test_agrees_with_the_reference(table, seed, counts, k, weights, metric):
    params = {"n_neighbors": k, "weights": weights, **metric}
    for ours, theirs in table(seed, counts).assert_agreement(KNeighborsClassifier, params):
        assert np.isclose(ours.test, theirs.test, atol=1e-5).mean() > 0.97


@seeded
@given(seeds, st.integers(3, 900), st.floats(0, 1), st.integers(1, 9), weights)
def test_ties_go_by_an_order_that_is_not_the_files(seed, n_rows, depth, levels, weights):
    random, k = np.random.default_rng(seed), max(1, round(n_rows * depth**3))
    X, X_test = (random.integers(levels, size=(n, 3)).astype(float) for n in (n_rows, 20))
    y = np.sort(np.arange(n_rows) % 3)
    neutral = Fold(X, y, X, X_test).neutral_order
    distances = cdist(X_test, X[neutral])
    votes = 1.0 * (distances.argsort(kind="stable").argsort() < k)
    if weights == "distance":
        votes /= np.maximum(distances, 1e-30)
    expected = votes @ np.eye(3)[y[neutral]] / votes.sum(1, keepdims=True)
    ours = shares(X, y, X_test, n_neighbors=k, weights=weights)
    np.testing.assert_allclose(ours, expected, atol=1e-12)
    order = random.permutation(n_rows)
    assert np.array_equal(ours, shares(X[order], y[order], X_test, n_neighbors=k, weights=weights))


@pytest.mark.parametrize("fast", [True, False])
def test_identical_rows_sorted_by_outcome_give_the_prevalence(fast):
    X, y = np.zeros((2000, 2)), np.repeat([0, 1], [1500, 500])
    fold, params = Fold(X, y, X, X[:3]), {"n_neighbors": 400}
    scores = Learner(KNeighborsClassifier()).score(params, fold, Cache(2**24), fast)
    assert scores.test == pytest.approx(0.25, abs=0.06)


def test_memory_is_far_below_a_distance_matrix():
    X = np.random.default_rng(0).normal(size=(24_000, 3))
    y = (X[:20_000, 0] > 0).astype(int)
    shares(X[:50], y[:50], X[:5])
    tracemalloc.start()
    scores = shares(X[:20_000], y, X[20_000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.mean((scores[:, 0] > 0.5) == (X[20_000:, 0] > 0)) > 0.97
    assert peak < 10e6
