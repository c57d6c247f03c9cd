import numpy as np
import pytest

from nestling.scorers.additive import SplineClassifier


@pytest.mark.parametrize("quirk", [None, "constant", "ties", "oversampled", "undersampled"])
@pytest.mark.parametrize(
    "params", [{"C": 0.05}, {"C": 2.0, "curvature": 3.0, "n_knots": 6, "class_weight": "balanced"}]
)
def test_the_fast_scorer_follows_the_class(table, quirk, params):
    for ours, theirs in table(quirk=quirk).assert_agreement(SplineClassifier, params):
        np.testing.assert_allclose(ours.train, theirs.train, atol=0.05)


def test_it_is_additive_and_learns_a_curve():
    X = np.random.default_rng(0).normal(size=(400, 2))
    model = SplineClassifier(C=10).fit(X, np.abs(X[:, 0]) > 1)
    assert model.score(X, np.abs(X[:, 0]) > 1) > 0.93
    corners = model.decision_function(np.array([[0, 0], [1, 0], [0, 2], [1, 2]]))
    assert corners[3] - corners[2] == pytest.approx(corners[1] - corners[0])
