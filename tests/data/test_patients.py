import numpy as np
import pytest

from nestling.errors import NestlingError

PATIENT = np.arange(80) // 4


@pytest.fixture
def visits(cohort):
    """Twenty patients with four rows each, and one outcome each."""
    return cohort.assign(outcome=(PATIENT % 3 == 0) * 1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", PATIENT),
        ("SubjectID", 900 - 7 * PATIENT),
        ("MRN", [f"{each:05d}" for each in PATIENT]),
        ("kod", [f"P{each:03d}" for each in PATIENT]),
        ("who", [chr(97 + each) * 3 for each in PATIENT]),
        ("c1", PATIENT + 100),
        *(
            (name, 900 - 7 * PATIENT)
            for name in ("patient_id_anon", "PatientID2", "RID", "hosp_no")
        ),
        ("pt", PATIENT),
        ("patient_nbr", 900 - 7 * PATIENT),
        ("RANDID", PATIENT * 7919 % 1013),
    ],
)
def test_a_repeating_id_needs_a_decision(build, visits, name, values):
    visits[name] = values
    for drop in ((), (name,)):
        with pytest.raises(NestlingError, match=rf"dataset\.group={name}.*dataset\.group=none"):
            build(visits, drop=drop)
    grouped, by_row = build(visits, group=name), build(visits, group="none")
    np.testing.assert_array_equal(grouped.groups, PATIENT)
    assert not grouped.splits_patients
    assert by_row.groups is None and by_row.splits_patients
    assert grouped.features == by_row.features == ("age", "creatinine", "ward", "smoker")
    assert "20 patients" in grouped.summary[0]
    assert "P00" not in str((grouped.summary, grouped.checks, by_row.summary, by_row.checks))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("site_id", np.arange(80) % 5),
        ("case", np.arange(80) % 2),
        ("lipid", 40 + np.arange(80) % 40),
        ("patient_age", 20 + np.arange(80) // 2),
        ("visit", [f"V{each % 8}" for each in range(80)]),
        ("NO", 10 + np.arange(80) % 30),
        ("PT", 11 + np.arange(80) % 25),
        ("pT", [f"T{each % 5}" for each in range(80)]),
        ("patient_number_of_visits", np.arange(80) ** 2 % 25),
    ],
)
def test_ordinary_columns_are_no_ids(build, cohort, name, values):
    values = np.random.default_rng(0).permutation(values)
    assert name in build(cohort.assign(**{name: values})).features


def test_row_ids_are_never_features(build, cohort):
    ids = {"id": np.arange(80) * 13, "n": np.arange(80)[::-1], "k": [f"X{i}" for i in range(80)]}
    dataset = build(cohort.assign(**ids), group="none")
    assert dataset.digest == build(cohort).digest
    assert not dataset.splits_patients


def test_a_lookalike_can_be_kept(build, cohort):
    cohort["drug_id"], cohort["rank"] = np.arange(80) % 20, np.arange(80)
    dataset = build(cohort, categorical=("drug_id",), keep=("rank",), features=("drug_id", "rank"))
    assert dataset.features == ("drug_id", "rank")


def test_an_id_passed_off_as_a_category_is_flagged(build, cohort):
    dataset = build(cohort.assign(patient=PATIENT), categorical=("patient",))
    assert "id-as-feature" in [check.name for check in dataset.checks]


def test_the_patient_inside_a_longer_id(build, visits):
    visits["name"] = [f"phon_S{patient:02d}_{row % 4}" for row, patient in enumerate(PATIENT)]
    for pattern in (r"S\d+", r"_S(\d+)_", None):
        dataset = build(visits, group="name", group_pattern=pattern)
        np.testing.assert_array_equal(dataset.groups, PATIENT)
    np.testing.assert_array_equal(build(visits).groups, PATIENT)
    assert build(visits, group="none", group_pattern=r"S\d+").splits_patients
    for pattern, message in (("Q", "finds nothing"), ("(", "no regular expression")):
        with pytest.raises(NestlingError, match=message):
            build(visits, group="name", group_pattern=pattern)


def test_a_group_that_does_not_hold_the_patients(build, visits):
    visits = visits.assign(patient=PATIENT, visit_id=np.arange(80))
    with pytest.raises(NestlingError, match=r"dataset\.group=patient"):
        build(visits, group="visit_id")
    with pytest.raises(
        NestlingError, match=r"several groups.*dataset\.drop.*dataset\.group=patient"
    ):
        build(visits, group="ward")
    assert build(visits, group="ward", drop=("patient",)).groups.max() == 2


def test_an_id_given_only_in_each_first_row(build, visits):
    visits["patient"] = np.where(np.arange(80) % 4, np.nan, PATIENT)
    with pytest.raises(NestlingError, match="looks like a patient id"):
        build(visits)
    with pytest.raises(NestlingError, match="empty in rows 2, 3, 4"):
        build(visits, group="patient")


def test_long_ids_stay_apart(read, visits):
    assert read(visits.assign(id=10**18 + PATIENT), group="id").groups.max() == 19


@pytest.mark.parametrize("endings", [("_1", "_2"), ("_L", "_R")])
def test_stems_are_patients_though_their_outcomes_vary(build, cohort, endings):
    cohort["eye"] = [f"P{row // 2:02d}{endings[row % 2]}" for row in range(80)]
    np.testing.assert_array_equal(build(cohort).groups, np.arange(80) // 2)


def test_an_index_is_never_a_feature(build, read, cohort):
    indexed = cohort.assign(enrolled=np.arange(80) * 17.5).set_index("enrolled")
    assert build(indexed).digest == build(cohort).digest
    assert read(indexed.to_parquet(), "cohort.parquet").features == build(cohort).features
