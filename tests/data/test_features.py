import numpy as np
import pandas as pd
import pytest

from nestling.errors import NestlingError


@pytest.mark.parametrize("cell", ["<0.5", "12 mg", "None", "10²"])
def test_text_among_numbers_is_refused_and_each_way_out_works(read, cohort, cell):
    cohort["age"] = cohort.age.astype(str).mask(cohort.index.isin([4, 6]), cell)
    with pytest.raises(NestlingError, match=r"'age'.* rows 6, 8.*categorical.*dataset\.missing"):
        read(cohort)
    assert np.flatnonzero(np.isnan(read(cohort, missing=(cell,)).X[:, 0])).tolist() == [4, 6]
    assert cell in read(cohort, categorical=("age",)).levels["age"]


def test_measurements_are_refused_even_when_most_are_not_plain(build, cohort):
    for values in (cohort.age.astype(str) + " mg", np.where(cohort.age > 40, "<0.5", cohort.age)):
        with pytest.raises(NestlingError, match="'dose' holds numbers"):
            build(cohort.assign(dose=values))


@pytest.mark.parametrize(
    "levels",
    [("<40", "40-64", "65+"), ("I", "II", "IIIa"), ("+", "-"), ("1st", "2nd"), ("1", "no")],
)
def test_ordinary_categories_pass(build, cohort, levels):
    assert set(build(cohort.assign(kind=np.resize(levels, 80))).levels["kind"]) == set(levels)


@pytest.mark.parametrize(
    "form", [None, "%Y-%m-%d", "%d/%m/%y", "%d %b %Y", "%Y%m%d", "%d.%m.%Y %H:%M"]
)
def test_dates_are_refused(build, cohort, form):
    days = pd.date_range("2020-01-01", periods=80, freq="37h")[np.arange(80) * 7 % 80]
    cohort["visit_date"] = days.strftime(form) if form else days
    with pytest.raises(NestlingError, match=r"'visit_date' holds dates.*drop=\[visit_date\]"):
        build(cohort)
    assert len(build(cohort, drop=("Visit date",)).features) == 4


def test_infinity_is_refused(build, cohort):
    cohort.loc[2, "creatinine"] = np.inf
    with pytest.raises(NestlingError, match=r"'creatinine' has an infinite.* row 3"):
        build(cohort)


def test_missing_markers_for_all_columns_and_for_one(build, cohort):
    cohort.loc[0, ["age", "creatinine"]] = -999
    cohort.loc[1, ["age", "creatinine"]] = 0
    cohort.loc[2, "age"] = 0
    dataset = build(cohort, missing=(-999.0, "creatinine:0"))
    np.testing.assert_array_equal(dataset.X[:2, :2], [[np.nan, np.nan], [0, np.nan]])
    with pytest.raises(NestlingError, match="Did you mean 'creatinine'"):
        build(cohort, missing=("creatinin:0",))


def test_useless_columns_are_left_out_and_named(build, cohort):
    notes = [f"seen by {chr(97 + i % 26)} {'x' * (i // 26)}" for i in range(80)]
    dataset = build(cohort.assign(blank=np.nan, same=1, notes=notes), drop=("age",))
    assert dataset.features == ("creatinine", "ward", "smoker")
    expected = "Not features: age (as asked); blank (empty); same (constant); notes (free text)."
    assert expected in dataset.summary


def test_listed_features_and_units(build, cohort):
    units = ("creatinine/88.4", "age*1.8+32")
    dataset = build(cohort, features=("age", "creatinine"), units=units)
    assert dataset.units == {"creatinine": (1 / 88.4, 0), "age": (1.8, 32)}
    np.testing.assert_allclose(dataset.X.T, [cohort.age * 1.8 + 32, cohort.creatinine / 88.4])


@pytest.mark.parametrize("rule", ["ward*2", "outcome*2", "age/0", "age**2", "age*exit()", "agee*2"])
def test_bad_units_are_refused(build, cohort, rule):
    with pytest.raises(NestlingError, match=r"dataset\.units|Unknown column"):
        build(cohort, units=(rule,))


def test_too_many_categories(build):
    frame = pd.DataFrame({"code": np.arange(3003) % 1001, "outcome": np.arange(3003) % 2})
    with pytest.raises(NestlingError, match="1,001 categories"):
        build(frame, categorical=("code",))


def test_spelling_never_changes_the_numbers(build, cohort):
    renamed = cohort.replace({"Zürich": "a", "None": "z", "died": "A", "alive": "B", "yes": "0k"})
    first, second = build(cohort), build(renamed)
    np.testing.assert_array_equal(first.X, second.X)
    np.testing.assert_array_equal(first.y, second.y)


def test_genotypes_are_not_merged_into_a_constant(build, cohort):
    with pytest.raises(NestlingError, match="AA, Aa, aa, which differ only in case"):
        build(cohort.assign(snp=np.resize(["AA", "Aa", "aa"], 80)))
