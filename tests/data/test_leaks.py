"""Patient ids, row counters and follow-up times, under names that say nothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.data.load import from_frame, load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


def checked(frame, **settings):
    return from_frame(frame, None, None, DatasetSpec(target="outcome", **settings))


def visits(seed, shared, n_patients=80):
    """Shuffled visits. A patient's rows share their outcome, their features, or a few flags."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(n_patients), rng.integers(1, 6, n_patients)))
    own, fresh = (rng.normal(size=(n, 7)) for n in (n_patients, len(patient)))
    values = fresh + {"features": 1.2}.get(shared, 0) * own[patient]
    frame = pd.DataFrame(values[:, 1:]).add_prefix("lab")
    frame["outcome"] = (own[patient, 0] if shared == "outcome" else fresh[:, 0]) > 0.3
    if shared == "flags":
        frame["sex"] = own[patient, 1] > 0
        frame["height"] = (170 + 9 * own[patient, 2]).round()
    return frame.assign(q7=rng.choice(10**6, n_patients, replace=False)[patient]), patient


@given(st.integers(0, 10**6), st.sampled_from(["outcome", "features", "flags"]), st.booleans())
def test_a_patient_id_is_found_whatever_it_is_called(seed, shared, as_text):
    frame, patient = visits(seed, shared)
    if as_text:
        frame["q7"] = "ab-" + frame["q7"].astype(str)
    with pytest.raises(NestlingError, match=r"'q7' looks like a patient id.*dataset\.group=q7$"):
        checked(frame)
    grouped, by_row = checked(frame, group="q7"), checked(frame, group="none")
    np.testing.assert_array_equal(grouped.groups, pd.factorize(patient)[0])
    assert by_row.splits_patients and by_row.features == grouped.features
    assert len(grouped.features) == frame.shape[1] - 2


@pytest.mark.parametrize("shuffled", [False, True])
def test_patients_numbered_class_by_class_are_no_row_counter(shuffled):
    frame = pd.DataFrame({"tree": np.arange(200) // 5 + 1, "outcome": np.arange(200) < 75})
    frame["size"] = np.random.default_rng(0).normal(size=200)
    with pytest.raises(NestlingError, match=r"dataset\.group=tree$"):
        checked(frame.sample(frac=1, random_state=0) if shuffled else frame)


def test_a_place_is_no_id_when_the_patients_are_named():
    frame, _ = visits(0, "flags")
    assert "q7" in checked(frame.assign(patient_id=np.arange(len(frame)))).features
    with pytest.raises(NestlingError, match="'q7'"):
        checked(frame.assign(id=np.arange(len(frame))))


def test_an_unnamed_id_that_crosses_the_groups_is_refused():
    frame, patient = visits(0, "outcome", n_patients=150)
    frame["stay"] = 2 * patient + np.arange(len(frame)) % 2
    with pytest.raises(NestlingError, match=r"several groups.*dataset\.group=q7"):
        checked(frame, group="stay")
    assert "q7" in checked(frame, group="stay", keep=("q7",)).features


@given(st.integers(0, 10**6), st.integers(60, 900))
def test_a_measurement_is_no_id_however_much_it_settles(seed, size):
    rng = np.random.default_rng(seed)
    age, count = rng.integers(18, 95, size), rng.poisson(rng.gamma(1, 12, size))
    frame = pd.DataFrame({"a": age, "born": 2020 - age, "band": age // 10, "b": count})
    frame = frame.assign(c=np.log1p(count), d=rng.integers(0, 300, size), e=rng.normal(size=size))
    frame["outcome"] = age + rng.normal(0, 12, size) > 65
    copies = pd.concat([frame, frame[: size // 5]], ignore_index=True)
    assert len(checked(copies).features) == 7


@pytest.mark.parametrize("name", ["Unnamed: 0", "X", "lfd"])
@pytest.mark.parametrize("change", ["none", "shuffled", "filtered", "reversed"])
def test_a_counter_that_restarts_in_each_class_is_no_feature(name, change):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3))).add_prefix("lab")
    frame = frame.assign(**{name: [*range(40), *range(160)]}, outcome=np.arange(200) < 40)
    frame = {
        "none": frame,
        "shuffled": frame.sample(frac=1, random_state=0),
        "filtered": frame[rng.random(200) < 0.8],
        "reversed": frame[::-1],
    }[change]
    dataset = checked(frame)
    assert dataset.features == ("lab0", "lab1", "lab2") and dataset.groups is None


def test_the_hours_of_each_patient_are_a_feature():
    frame = pd.DataFrame({"patient": np.arange(480) // 24, "hour": np.arange(480) % 24})
    frame["outcome"] = np.random.default_rng(0).random(480) < 0.3
    assert checked(frame, group="patient").features == ("hour",)


@pytest.fixture
def survival():
    """Patients enter over five years, and are followed to death or to the end of the study."""
    rng = np.random.default_rng(0)
    death, end = rng.exponential(2500, 400), rng.uniform(400, 2200, 400)
    frame = pd.DataFrame({"marker": rng.normal(size=400), "outcome": death < end})
    return frame, np.minimum(death, end).round()


@pytest.mark.parametrize(
    "name",
    [
        *("time", "rtime", "dtime", "futime", "os_months", "TIMEDTH", "lenfol", "PFS (days)"),
        *("days_to_death", "Follow-up, years", "SurvivalTime", "months", "t2", "tiempo", "RFS"),
        *("time_to_congestive_heart_failure", "survival_months_since_diagnosis", "days_to_onset"),
    ],
)
def test_a_follow_up_time_is_refused_unless_kept(survival, name):
    frame = survival[0].assign(**{name: survival[1]})
    with pytest.raises(NestlingError, match=r"follow-up time.*dataset\.keep.*dataset\.drop="):
        checked(frame)
    assert name in checked(frame, keep=(name,)).features


def test_a_time_that_ends_with_the_study_needs_no_name(survival):
    frame, times = survival
    with pytest.raises(NestlingError, match="'v9' looks like a follow-up time"):
        checked(frame.assign(v9=np.where(frame.outcome, times, 2400)))


def test_times_that_are_known_beforehand_pass(survival):
    frame, times = survival
    known = {
        "protime": 11 + times / 500,
        "gestation_weeks": 26 + times / 150,
        "diabetes_duration": (2200 - times) / 100,
        "days_since_last_admission": times,
        "hospital_days_last_year": times / 50,
        "T3": times / 500,
    }
    assert len(checked(frame.assign(**known)).features) == 7


def test_a_follow_up_time_that_predicts_nothing_is_only_named(survival):
    frame, times = survival
    (check,) = checked(frame.assign(OS_months=np.random.default_rng(1).permutation(times))).checks
    assert check.name == "follow-up-time" and "'OS_months'" in check.message


def test_no_real_table_is_refused_or_loses_a_feature(suite):
    n_checked = 0
    for file in suite:
        table = pd.read_csv(file)
        if "y" in table and table["y"].nunique() == 2:
            group = "patient" if "patient" in table else None
            dataset = load(DatasetSpec(path=str(file), target="y", group=group))
            assert set(dataset.features) == set(table) - {"y", "patient"}, file.name
            n_checked += 1
    assert n_checked
