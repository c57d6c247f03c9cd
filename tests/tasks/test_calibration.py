import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

from nestling.settings import Threshold
from nestling.tasks.calibration import choose_threshold, learn_rule, standardisation

YOUDEN = Threshold(rule="youden", value=None)
seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from([1.0, 3.0, 30.0]))
def test_two_classes_get_platt_scaling(seed, separation):
    y = (np.arange(120) < 30).astype(np.int64)
    x = np.random.default_rng(seed).normal(size=(120, 1)) + separation * y[:, None]
    model = LogisticRegression().fit(x, y)
    expected = CalibratedClassifierCV(FrozenEstimator(model)).fit(x, y).predict_proba(x)
    probabilities = learn_rule((x - x.mean()) / x.std(), y, 1, YOUDEN, 0)[1]
    assert probabilities == pytest.approx(expected, abs=2e-3)


@given(seeds, st.integers(3, 5))
def test_more_classes_get_the_best_softmax_with_positive_slopes(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.concatenate([np.arange(60) % n_classes, np.zeros(30, int)])
    own = np.eye(n_classes)[y]
    z = rng.normal(size=own.shape) + own * rng.uniform(-1, 3, n_classes)
    counts = np.bincount(y)[y, None]
    targets = (own * counts + 1) / (counts + n_classes)
    best = minimize(
        lambda v: -(targets * log_softmax(z * v[:n_classes] + v[n_classes:], axis=1)).sum(),
        np.ones(2 * n_classes),
        bounds=[(1e-3, None)] * n_classes + [(None, None)] * n_classes,
    ).x
    rule, probabilities = learn_rule(z, y, 1, YOUDEN, 0)
    expected = softmax(z * best[:n_classes] + best[n_classes:], axis=1)
    assert probabilities == pytest.approx(expected, abs=3e-3)
    assert (
        rule.decide(probabilities, z) == (probabilities / own.mean(axis=0)).argmax(axis=1)
    ).all()


def test_a_backwards_model_is_not_reversed():
    y = np.arange(100) % 2
    rule, probabilities = learn_rule(-y[:, None] + 0.5, y, 1, YOUDEN, 0)
    assert rule.slope[0] > 0
    assert probabilities[:, 1] == pytest.approx(0.5, abs=0.01)


def test_scores_are_standardised_however_flat_and_none_means_no_spread():
    scores = 0.7 + 1e-9 * np.random.default_rng(0).normal(size=(50, 1))
    centre, inverse = standardisation(scores, 1)
    assert ((scores - centre) * inverse).std() == pytest.approx(1)
    assert standardisation(np.full((50, 1), 0.1), 1)[1] == 0


@given(seeds, st.sampled_from([2, 10, 1000]), st.sampled_from([0.5, 0.8, 0.9, 1.0]))
def test_a_rule_for_a_rate_equals_a_search_over_every_cut(seed, levels, value):
    rng = np.random.default_rng(seed)
    y = (np.arange(50) < 10).astype(int)
    event = (rng.integers(0, levels, 50) + y * levels // 3 + 1) / (2 * levels)

    def rates(cut):
        return (event[y == 1] >= cut).mean(), (event[y == 0] < cut).mean()

    def chosen(rule, value=None):
        return rates(choose_threshold(event, y, Threshold(rule=rule, value=value)))

    every = [rates(cut) for cut in [*event, 2]]
    assert chosen("sensitivity", value)[0] >= value
    assert chosen("sensitivity", value)[1] == max(sp for se, sp in every if se >= value)
    assert chosen("specificity", value)[1] >= value
    assert chosen("specificity", value)[0] == max(se for se, sp in every if sp >= value)
    assert chosen("fixed", value) == rates(value)


@given(seeds, st.sampled_from([0.05, 0.3]), st.sampled_from([1, 4, 9]))
def test_on_true_risks_no_cut_beats_youdens_or_the_costs(seed, rate, cost):
    risk = np.random.default_rng(seed).beta(2, 2 / rate - 2, 200)
    y = (np.arange(200) < 200 * rate).astype(int)

    def expected_errors(cut):
        return risk[risk < cut].sum(), (1 - risk)[risk >= cut].sum()

    def youden(cut):
        missed, false = expected_errors(cut)
        return 1 - missed / risk.sum() - false / (1 - risk).sum()

    def spent(cut):
        return np.dot([cost, 1], expected_errors(cut))

    cuts = [*risk, 2]
    chosen = choose_threshold(risk, y, Threshold(rule="youden", value=None))
    assert youden(chosen) == pytest.approx(max(map(youden, cuts)))
    chosen = choose_threshold(risk, y, Threshold(rule="cost", value=cost))
    assert spent(chosen) == pytest.approx(min(map(spent, cuts)))
