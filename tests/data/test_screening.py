import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nestling.data.checks.separation import feature_auc
from nestling.errors import NestlingError


@pytest.mark.parametrize(
    "recode",
    [
        lambda died: died * 1,
        lambda died: np.where(died, -3.5, 8),
        lambda died: np.where(died, "B", "A"),
        lambda died: np.where(died, "dead", np.resize(["home", "ward"], 80)),
        lambda died: (died * 1.0).mask(died.index < 10),
        lambda died: pd.Series(np.resize(["heart", "cancer"], 80)).where(died),
    ],
)
def test_a_copy_of_the_target_is_refused(build, cohort, flaws, recode):
    cohort["status"] = recode(cohort.outcome == "died")
    with pytest.raises(NestlingError, match=r"'status'.*another coding.*drop=\[status\]"):
        build(cohort)
    assert flaws(build(cohort, drop=("status",))) == []


def test_the_source_of_a_threshold_in_another_form_is_refused(build, cohort):
    for other in (cohort.age * 12, (cohort.age > 35) * 1):
        with pytest.raises(NestlingError, match="another coding"):
            build(cohort.assign(other=other), target="age", positive=">=65")


def test_a_nearly_perfect_feature_is_named(build, cohort, flaws):
    noise = np.random.default_rng(2).normal(size=80)
    cohort["score"] = 3.5 * (cohort.outcome == "died") + noise
    (check,) = flaws(build(cohort, drop=("ward",)))
    assert check.name == "near-perfect-feature"
    assert f"{roc_auc_score(cohort.outcome == 'died', cohort.score):.3f}" in check.message


def test_few_events_are_counted_in_patients(build, cohort):
    patient = np.arange(80) // 10
    # With eight patients, each age goes with one outcome and is still no copy of it.
    frame = cohort.assign(patient=patient, age=50 + patient * 3 % 8, outcome=patient < 2)
    (check,) = build(frame, group="patient").checks
    assert check.name == "few-events"
    assert "has 2 patients. For 5 parameters" in check.message


def test_the_opening_lines_give_the_auc_of_each_feature(build, cohort):
    area = roc_auc_score(cohort.outcome == "died", cohort.age)
    (line,) = (line for line in build(cohort).summary if line.startswith("AUC"))
    assert f"age {max(area, 1 - area):.2f}" in line and line.count(" 0.") == 4


def test_a_copy_of_the_target_can_be_kept(build, cohort):
    dataset = build(cohort.assign(status=cohort.outcome), keep=("status",))
    assert "status" in dataset.features and dataset.checks[0].name == "near-perfect-feature"


def test_noise_is_never_refused(build):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.integers(0, rng.integers(2, 200, 20), (60, 20))).add_prefix("x")
        frame = frame.mask(rng.random(frame.shape) < 0.1 * (seed % 3))
        dataset = build(frame.assign(outcome=np.arange(60) < 6))
        assert len(dataset.features) == 20
        assert [check.name for check in dataset.checks] == ["few-events"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 4))
def test_feature_auc_matches_scikit_learn(seed, n_classes):
    rng = np.random.default_rng(seed)
    y, values = np.arange(40) % n_classes, rng.integers(0, 6, 40).astype(float)
    values[:3] = np.nan
    plain, by_rate = [], []
    for label in range(n_classes):
        event = pd.Series(y[3:] == label)
        plain.append(0.5 + abs(roc_auc_score(event, values[3:]) - 0.5))
        by_rate.append(roc_auc_score(event, event.groupby(values[3:]).transform("mean")))
    assert feature_auc(values, y, False) == pytest.approx(np.mean(plain))
    assert feature_auc(values, y, True) == pytest.approx(np.mean(by_rate))


def test_the_measurement_that_a_label_was_cut_from_is_refused(build, cohort):
    rng = np.random.default_rng(0)
    cohort = pd.DataFrame({name: rng.choice(values, 200) for name, values in cohort.items()})
    pH = rng.normal(7.23, 0.1, 200).round(2)
    with pytest.raises(NestlingError, match="'pH': this is the target"):
        build(cohort.assign(pH=pH, outcome=pH < 7.2))
    apart = rng.normal(size=200) + 8 * (cohort.outcome == "died")
    assert build(cohort.assign(marker=apart)).checks[0].name == "near-perfect-feature"
