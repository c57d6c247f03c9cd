from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from nestling.errors import NestlingError
from nestling.stats.comparison import cohorts, compare, holm, selection_gain
from nestling.stats.intervals import estimates
from nestling.stats.metrics import METRICS


@pytest.fixture(scope="module")
def job(make_table, evaluate):
    return evaluate(make_table(n=150), model="logreg", n_trials=2)


def rescored(job, label, scores):
    """The job, as if its model had given these log odds."""
    chance = special.expit(scores)
    predictions = replace(
        job.predictions,
        predicted=(scores > 0).astype(np.int64),
        probabilities=np.column_stack([1 - chance, chance]),
    )
    return job.model_copy(
        update={
            "method": job.method.model_copy(update={"label": label}),
            "predictions": predictions,
            "estimates": estimates(predictions, job.variance_factor),
        }
    )


def rivals(job, signals, seed=0):
    rng, y = np.random.default_rng(seed), job.predictions.label
    return [
        rescored(job, f"job{index}", signal * (y - 0.5) + rng.normal(size=len(y)))
        for index, signal in enumerate(signals)
    ]


def test_holm_matches_a_worked_example():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.025, 0.9]
    )


def test_one_job_keeps_its_estimate_and_meets_both_yardsticks(job):
    found = compare([job])
    assert found.corrected == pytest.approx(job.estimate)
    assert found.leader.result is job and found.leader.tied and found.leader.difference is None
    commonest, logistic = (
        found.yardsticks["commonest_class"],
        found.yardsticks["logistic_regression"],
    )
    assert commonest.difference.value == pytest.approx(0.5 - job.estimate.value)
    assert not commonest.tied and logistic.tied


@pytest.mark.parametrize("metric", ["roc_auc", "brier", "log_loss", "mcc", "fdr"])
def test_a_clear_winner_leads_and_loses_almost_nothing(job, metric):
    jobs = rivals(job, [0.0, 4.0, -0.5])
    found = compare(jobs, metric)
    assert found.leader.result is jobs[1]
    assert found.corrected.value == pytest.approx(found.leader.estimate.value, abs=0.005)
    for entry in found.entries[1:]:
        assert not entry.tied
        assert METRICS[metric].sign * entry.difference.low < 0
        assert METRICS[metric].sign * entry.difference.high < 0


def test_a_copy_of_the_leader_is_a_tie_that_costs_nothing(job):
    (first,) = rivals(job, [1.0])
    copy = first.model_copy(update={"method": job.method})
    found = compare([first, copy])
    assert found.entries[1].p_value == 1
    assert found.entries[1].difference.low < 0 < found.entries[1].difference.high
    assert found.corrected == pytest.approx(first.estimate)


def test_the_order_of_the_jobs_changes_nothing(job):
    jobs = rivals(job, [1.0] * 5)
    forward, backward = compare(jobs), compare(jobs[::-1])
    assert forward.corrected == backward.corrected
    assert [(e.name, e.p_value) for e in forward.entries] == [
        (e.name, e.p_value) for e in backward.entries
    ]


def test_the_difference_in_a_mean_loss_is_a_paired_t_with_doubled_variance(job):
    found = compare(rivals(job, [2.0, 1.0]), "brier")
    y = job.predictions.label
    best, other = ((e.result.predictions.probabilities[:, 1] - y) ** 2 for e in found.entries)
    half = stats.t.ppf(0.975, y.sum() - 1) * np.sqrt(2) * stats.sem(other - best)
    mean = np.mean(other - best)
    assert found.entries[1].difference == pytest.approx((mean, mean - half, mean + half), abs=1e-3)


def test_on_noise_the_winner_is_corrected_and_beats_nobody(job):
    sweeps = [compare(rivals(job, [0.0] * 12, seed)) for seed in range(20)]
    assert np.mean([each.leader.estimate.value for each in sweeps]) > 0.56
    assert np.mean([each.corrected.value for each in sweeps]) == pytest.approx(0.5, abs=0.02)
    assert sum(not all(e.tied for e in each.entries) for each in sweeps) <= 1


def test_the_gain_of_two_jobs_matches_its_closed_form():
    gap, spread = 0.03, 0.02 * np.sqrt(2)
    expected = gap * stats.norm.cdf(-gap / spread) + spread * stats.norm.pdf(gap / spread)
    gain = selection_gain(np.array([0.8, 0.8 - gap]), 0.02**2 * np.eye(2), 1.0)
    assert gain == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        ("abc", {}),
        ("ab", {"protocol": "holdout"}),
        ("ab", {"protocol": "holdout", "cv.repeats": 3}),
    ],
)
def test_every_metric_compares_in_every_design(make_table, evaluate, classes, settings):
    table = make_table(events=0.5, classes=tuple(classes))
    jobs = [evaluate(table, model=model, n_trials=2, **settings) for model in ("logreg", "knn")]
    for metric in METRICS:
        found, (floor, ceiling) = compare(jobs, metric), METRICS[metric].bounds(len(classes))
        value, low, high = found.corrected
        assert floor <= low <= value <= high <= ceiling and low < high
        assert METRICS[metric].sign * (found.leader.estimate.value - value) >= 0
        for entry in [found.entries[1], *found.yardsticks.values()]:
            assert 0 <= entry.p_value <= 1
            assert entry.difference.low < entry.difference.value < entry.difference.high


def test_jobs_that_cannot_be_paired_are_set_apart_or_refused(job):
    resplit = job.model_copy(update={"splits_digest": "other"})
    edited = job.model_copy(update={"data": job.data.model_copy(update={"digest": "other"})})
    leaky = job.model_copy(update={"optimistic": "splits patients"})
    found = cohorts([job, resplit, leaky, edited, job])
    assert [(len(c.honest), len(c.optimistic)) for c in found] == [(2, 1), (1, 0), (1, 0)]
    for other, message in ((resplit, "paired"), (edited, "paired"), (leaky, "optimistic")):
        with pytest.raises(NestlingError, match=message):
            compare([job, other])
    with pytest.raises(NestlingError, match="Did you mean 'roc_auc'"):
        compare([job], "rocauc")
    with pytest.raises(NestlingError, match="no job"):
        compare([])


def test_a_yardstick_is_adjusted_for_the_jobs_and_not_for_their_pairs(job):
    best, *others = rivals(job, [2.5, 0, 0, 0, 0, 0])
    alone, among = (
        compare(jobs).yardsticks["commonest_class"] for jobs in ([best], [best, *others])
    )
    assert among.p_value == pytest.approx(6 * alone.p_value, rel=1e-6, abs=0)
