import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.errors import NestlingError

pytestmark = pytest.mark.filterwarnings("ignore:.*have no prediction")


def changed(table, name, value):
    table = table.astype({name: object})
    table.loc[2, name] = value
    return table


@pytest.mark.parametrize(
    ("name", "value", "note"),
    [
        ("age", 999, "age 999 is far outside the usual 30 to 89"),
        ("age", -9, "age -9 is far outside the usual 30 to 89"),
        ("creatinine", 88, "creatinine 88 is far outside the usual 0."),
        ("weight", 0.08, "weight 0.08 is far outside"),
        ("crp", -99, "crp -99 is far outside"),
        ("smoker", 2, "smoker 2 is not one of the usual 0 or 1"),
        ("sex", "F", "sex 'F' is not one of the usual "),
    ],
)
def test_an_implausible_row_gets_only_a_note(trained, patients, name, value, note):
    table = patients(8)
    answer = trained.predict(changed(table, name, value))
    assert answer.iloc[2, :-1].isna().all() and answer.note[2].startswith(note)
    pd.testing.assert_frame_equal(answer.drop(2), trained.predict(table).drop(2), check_dtype=False)
    anyway = trained.predict(changed(table, name, value), extrapolate=True)
    assert anyway.notna().all(axis=None) and anyway.note[2] == answer.note[2]


@pytest.mark.parametrize(
    ("name", "value", "note"),
    [
        ("age", 97, "age 97 is outside the usual 30 to 89"),
        ("age", 18, "age 18 is outside the usual 30 to 89"),
        ("creatinine", 4.2, "creatinine 4.2 is outside"),
        ("crp", 2000, "crp 2000 is outside"),
        ("creatinine", None, "creatinine is missing"),
        ("sex", "n/a", "sex is missing"),
        ("ward", "day unit", "ward 'day unit' is not one of the usual"),
    ],
)
def test_an_unusual_row_is_predicted_with_a_note(trained, patients, name, value, note):
    answer = trained.predict(changed(patients(8), name, value).loc[[2]])
    assert answer.notna().all(axis=None) and answer.note[2].startswith(note)


def test_a_row_with_no_features_is_withheld_and_python_is_warned(trained, patients):
    with pytest.warns(UserWarning, match="1 of 4 rows have no prediction"):
        answer = trained.predict(patients(3).reindex([0, 1, 7, 2]))
    assert answer.note[7] == "no feature has a value"
    assert list(answer.predicted.isna()) == [False, False, True, False]


CHANGES = {
    "creatinine": lambda table: table.creatinine * 88.4,
    "weight": lambda table: table.weight * 2.205,
    "crp": lambda table: table.crp / 10,
    "age": lambda table: np.nan,
    "smoker": lambda table: table.smoker + 1,
    "pain": lambda table: table.pain - 1,
    "sex": lambda table: table.sex.str[0],
    "ward": lambda table: pd.factorize(table.ward)[0],
}


@pytest.mark.parametrize("names", [*([name] for name in CHANGES), list(CHANGES)])
def test_columns_in_other_units_recoded_or_empty_are_all_named(trained, patients, names):
    table = patients(60).assign(**{name: CHANGES[name] for name in names})
    with pytest.raises(NestlingError) as refusal:
        trained.predict(table)
    assert [name for name in table if f"'{name}'" in str(refusal.value)] == [
        name for name in table if name in names
    ]
    assert trained.predict(table, extrapolate=True).notna().all(axis=None)


def test_another_population_is_predicted(trained, patients):
    table = patients(2000)
    sicker = table[(table.age > 75) & (table.smoker == 1) & (table.crp > 10)].assign(ward="renal")
    sicker["creatinine"] *= 1.5
    assert len(sicker) > 50 and trained.predict(sicker).predicted.notna().all()


@given(st.integers(2, 10**6), st.integers(1, 60))
def test_patients_like_the_training_ones_are_predicted_in_any_company(
    trained, patients, seed, size
):
    table = patients(size, seed)
    answer = trained.predict(table)
    assert answer.predicted.notna().all()
    pd.testing.assert_frame_equal(trained.predict(table[-1:]), answer[-1:])


def test_notes_are_in_the_files_own_units(patients, fit):
    table = patients(300).assign(creatinine=lambda table: (table.creatinine * 88.4).round())
    result = fit(table, dataset={"units": ["creatinine/88.4"]})
    low, high = table.creatinine.min(), table.creatinine.max()
    note = result.predict(changed(table[:3], "creatinine", 1.1)).note[2]
    assert note == f"creatinine 1.1 is far outside the usual {low:g} to {high:g}"


def test_outer_folds_score_a_row_that_the_guard_would_withhold(patients, fit):
    result = fit(changed(patients(90), "age", 999), dataset={"keep": ["age"]})
    assert sorted(result.predictions.row) == list(range(90))
    assert np.isfinite(result.predictions.probabilities).all()


@pytest.mark.filterwarnings("ignore:Counted as a gap")
def test_real_held_out_rows_are_predicted(suite, fit):
    for file in suite:
        table = pd.read_csv(file, keep_default_na=False, na_values=[""])
        who = pd.factorize(table.pop("patient"))[0] if "patient" in table else np.arange(len(table))
        table = table.drop(columns=["y", "time", "event"], errors="ignore")
        rng = np.random.default_rng(0)
        fold = (rng.permutation(who.max() + 1) % 5)[who]
        # The guard never looks at the outcome.
        table = table.copy().assign(outcome=rng.random(len(table)) < 0.5)
        models = (
            fit(table[fold != k], groups=who[fold != k], protocol="holdout") for k in range(5)
        )
        answers = [model.predict(table[fold == k]) for k, model in enumerate(models)]
        assert pd.concat(answers).predicted.notna().mean() >= 0.99, file.name


def test_a_negative_age_gets_no_prediction(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(4, 96, 200), "outcome": rng.random(200) < 0.4})
    answer = fit(table).predict(pd.DataFrame({"age": [-4, 1, 30, 50, 70]}))
    assert answer["predicted"].isna().tolist() == [True, False, False, False, False]
