import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, roc_auc_score

from nestling.predictions import Predictions
from nestling.report import curves


@st.composite
def predictions(draw):
    """Three folds that each hold both classes. Few decimals make ties."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n = 3 * draw(st.integers(4, 40))
    label = np.concatenate([[0, 0, 0, 1, 1, 1], rng.random(n - 6) < 0.3]).astype(np.int64)
    chance = (0.7 * rng.random(n) + 0.3 * label).round(draw(st.sampled_from([0, 1, 8])))
    rows = np.arange(n)
    both = np.column_stack([1 - chance, chance])
    return Predictions(rows, 0 * rows, rows % 3, rows, label, label, both)


def fold_mean(score, outer):
    folds = [outer.take(outer.fold == fold) for fold in range(3)]
    return np.mean([score(each.label, each.probabilities[:, 1]) for each in folds])


@given(predictions())
def test_the_areas_under_the_curves_are_the_reported_ones(outer):
    x, y = curves.mean_roc(outer)
    assert np.trapezoid(y, x) == pytest.approx(fold_mean(roc_auc_score, outer), abs=0.003)
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    precision = curves.mean_precision_recall(outer)[1]
    assert precision.mean() == pytest.approx(fold_mean(average_precision_score, outer), abs=0.005)


@given(predictions(), st.sampled_from([4, 8]))
def test_calibration_matches_scikit_learn(outer, n_groups):
    chance = outer.probabilities[:, 1]
    observed, predicted = calibration_curve(
        outer.label, chance, n_bins=n_groups, strategy="quantile"
    )
    np.testing.assert_allclose(curves.calibration(outer, n_groups), [predicted, observed])


def test_calibration_keeps_equal_predictions_together_and_bears_rounding():
    chance, label = np.array([0.2, 0.2, 0.2, 0.2, 0.8, 1 + 1e-15]), np.array([0, 0, 0, 1, 1, 1])
    rows, both = np.arange(6), np.column_stack([1 - chance, chance])
    outer = Predictions(rows, 0 * rows, 0 * rows, rows, label, label, both)
    np.testing.assert_allclose(curves.calibration(outer, 2), [[0.2, 0.9], [0.25, 1]])


@given(predictions(), st.sampled_from([0.0, 0.1, 0.35, 0.9]))
def test_net_benefit_follows_its_definition(outer, threshold):
    worth = np.where(outer.label == 1, 1, -threshold / (1 - threshold))
    acted, at = outer.probabilities[:, 1] >= threshold, np.array([threshold])
    assert curves.net_benefit(outer, at)[0] == pytest.approx((worth * acted).mean())
    assert curves.net_benefit_of_all(outer, at)[0] == pytest.approx(worth.mean())
