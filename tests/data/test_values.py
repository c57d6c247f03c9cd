"""A number means what was typed, a category keeps its spelling, and a code is no measurement."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.config.compose import compose_method
from nestling.config.overrides import split_pairs
from nestling.data.load import from_frame, load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

CODES = ["0389", "389", "250.10", "250.1", "V58"]


@given(st.integers(10, 9999), st.sampled_from(["<=", "<", ">=", ">"]), st.integers(1, 3))
def test_a_threshold_and_a_filter_count_alike_in_any_storage(middle, sign, decimals):
    units = middle + np.arange(60) % 7 - 3
    typed, limit = (units / 10**decimals).round(decimals), f"{middle / 10**decimals:.{decimals}f}"
    expected = pd.DataFrame({"units": units}).eval(f"units {sign} {middle}")
    single, noise = typed.astype("float32"), np.random.default_rng(0).normal(size=60)
    for stored in (single, single.astype(float), single.astype(float).astype(str)):
        frame = pd.DataFrame({"pH": stored, "x": noise, "odd": np.arange(60) % 2})
        dataset = from_frame(frame, "pH", None, DatasetSpec(positive=sign + limit))
        assert list(dataset.y) == list(expected)
        dataset = from_frame(frame, "odd", None, DatasetSpec(filter=f"pH == {limit}"))
        assert list(dataset.rows) == list(np.flatnonzero(units == middle))


@pytest.mark.parametrize("file", ["a.dta", "a.parquet", "a.xpt"])
def test_single_precision_and_sas_files_equal_the_text(read, cohort, tmp_path, file):
    cohort = cohort.drop(columns="ward").rename(columns={"creatinine": "crea"})
    cohort["zero"] = np.arange(80) % 3 * 0.5
    narrow, path = cohort.astype({"crea": "float32"}), tmp_path / file
    {
        "a.dta": lambda: narrow.to_stata(path, write_index=False),
        "a.parquet": lambda: narrow.to_parquet(path),
        "a.xpt": lambda: pyreadstat.write_xport(cohort, path),
    }[file]()
    assert load(DatasetSpec(path=str(path), target="outcome")).digest == read(cohort).digest


def test_codes_keep_their_zeros(read, cohort):
    cohort["icd"] = np.resize(CODES, 80)
    assert read(cohort, categorical=("icd",)).levels["icd"] == tuple(CODES)
    assert read(cohort, categorical=("icd",), missing=("389",)).levels["icd"][:2] == (
        "0389",
        "250.10",
    )
    assert len(read(cohort, categorical=("icd",), filter="icd == 250.10").y) == 16
    with pytest.raises(NestlingError, match=r"leading zeros.*dataset\.categorical=\[icd\]"):
        read(cohort.assign(icd=np.resize(CODES[:4], 80)))
    assert (
        "age"
        in read(cohort.drop(columns="icd").assign(age=cohort.age.map("{:03}".format))).features
    )


def test_classes_keep_their_zeros(read, cohort):
    assert read(cohort.assign(outcome=np.resize(["007", "7", "7"], 80))).classes == ("7", "007")
    cohort["outcome"] = np.resize(["250.1", "250.1", "250.10"], 80)
    for typed, events in (("250.10", 26), ("[250.10]", 26), ('"250.1"', 54)):
        positive = compose_method(split_pairs([f"dataset.positive={typed}"])).dataset.positive
        assert read(cohort, positive=positive).y.sum() == events
    with pytest.raises(NestlingError, match="Put it in quotes"):
        read(cohort, positive=250.10)


def test_whole_numbers_are_one_category_however_a_program_wrote_them(read, cohort):
    grades = np.resize(["1", "1.0", "2.00", "3"], 80)
    assert read(cohort.assign(grade=grades), categorical=("grade",)).levels["grade"] == tuple("123")


@pytest.mark.parametrize(("marker", "value"), [("0.25.", 0.25), ("10²", 102), ("1,000", 1)])
def test_a_gap_marker_matches_only_itself(read, cohort, marker, value):
    cohort["level"] = [marker, *np.resize([value, value + 0.5, value + 1.25], 79)]
    assert np.isnan(read(cohort, missing=(marker,)).X[:, 4]).sum() == 1


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (lambda rng: rng.lognormal(0, 0.3, 200).round(2), [-999]),
        (lambda rng: rng.lognormal(0, 0.3, 200).round(2), [-1]),
        (lambda rng: rng.normal(size=200), [-99, 99]),
        (lambda rng: rng.normal(27, 4, 200).round(1), [99.9]),
        (lambda rng: rng.normal(220, 45, 200).round(), [8888, 9999]),
        (lambda rng: rng.lognormal(5.5, 0.7, 200).round(), [999]),
        (lambda rng: rng.integers(0, 2, 200), [9]),
        (lambda rng: rng.integers(1, 6, 200), [8, 9]),
        (lambda rng: rng.integers(0, 11, 200), [97, 98, 99]),
        (lambda rng: rng.integers(20, 80, 200), [-32768]),
    ],
)
def test_a_code_is_refused_with_the_setting_that_declares_it(build, values, codes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"lab": values(rng) * 1.0, "outcome": rng.random(200) < 0.3})
    frame.loc[:17, "lab"] = np.resize(codes, 18)
    declared = [f"lab:{code}" for code in codes]
    with pytest.raises(NestlingError) as refusal:
        build(frame)
    assert str(refusal.value).endswith(f"dataset.missing=[{','.join(declared)}]")
    assert np.isnan(build(frame, missing=tuple(declared)).X).sum() == 18
    np.testing.assert_array_equal(build(frame, keep=("lab",)).X[:, 0], frame["lab"])


@pytest.mark.parametrize(
    "values",
    [
        [-1, 0, 1],
        [-1, 1],
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
        [92, 95, 96, 97, 98, 99, 99],
        [0, 25, 50, 100, 1000],
        [-3, -2, -1, 0, 1, 2, 5],
    ],
)
def test_scales_and_doses_are_no_codes(build, cohort, values):
    cohort["scale"] = np.random.default_rng(0).choice(values, 80)
    dataset = build(cohort)
    assert list(dataset.X[:, 4]) == list(cohort.scale)


def test_a_code_in_a_measured_target_is_no_event(build, cohort):
    cohort["pH"] = np.random.default_rng(0).normal(7.2, 0.1, 80).round(2)
    cohort.loc[0, "pH"] = -999
    with pytest.raises(NestlingError, match=r"dataset\.missing=\[pH:-999\]"):
        build(cohort, target="pH", positive="<=7.1")


@pytest.mark.parametrize("slip", [9999, 650, -40, 0.5])
def test_a_lone_wild_cell_is_named_and_counts_as_a_gap(read, cohort, flaws, slip):
    slipped, blank = (
        cohort.assign(age=cohort.age.mask(cohort.index == 7, x)) for x in (slip, None)
    )
    dataset = read(slipped)
    assert dataset.digest == read(blank).digest
    (check,) = flaws(dataset)
    assert check.name == "wild-cell" and "'age' in row 9" in check.message
    assert f"has {slip} in row 9" in dataset.named_cells[0] and str(slip) not in check.message
    assert read(slipped, keep=("age",)).X[7, 0] == slip


@pytest.mark.parametrize("n_rows", [4, 25])
def test_many_values_in_other_units_are_named(build, cohort, n_rows):
    cohort["bili"] = np.random.default_rng(0).lognormal(0, 0.3, 80).round(3)
    cohort.loc[: n_rows - 1, "bili"] *= 88.4
    check = build(cohort).checks[0]
    assert check.name == "mixed-units" and f"'bili' ({n_rows} cells" in check.message


def test_a_wild_cell_does_not_hide_the_next(build, cohort):
    cohort.loc[:2, "age"] = [230, 1987, 2100]
    assert np.flatnonzero(np.isnan(build(cohort).X[:, 0])).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [((0, 1, -999), 1), ((0, 1, 9), None), (("no", "yes", "Unknown"), "yes")],
)
def test_an_unknown_outcome_is_no_control(build, cohort, labels, positive):
    cohort["outcome"] = np.resize([*labels[:2] * 2, labels[2]], 80)
    with pytest.raises(NestlingError, match=rf"dataset\.missing=\[outcome:{labels[2]}\]"):
        build(cohort, positive=positive)
    assert len(build(cohort, positive=positive, missing=(f"outcome:{labels[2]}",)).y) == 64
    assert len(build(cohort, positive=positive, keep=("outcome",)).y) == 80


def test_sparse_columns_are_read_as_dense_ones(build, cohort):
    dense, sparse = (pd.get_dummies(cohort, columns=["ward"], sparse=x, dtype=int) for x in (0, 1))
    assert build(sparse).digest == build(dense).digest


def test_zeros_far_below_the_rest_are_named(build, cohort, flaws):
    cohort.loc[:5, "creatinine"] = 0
    (check,) = flaws(build(cohort))
    assert check.name == "zeros-apart" and "dataset.missing=[creatinine:0]" in check.message


@pytest.fixture
def spss(tmp_path):
    def read(values, labels=None, measure="unknown", **settings):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame({"q": rng.choice(values, 300) * 1.0, "outcome": np.arange(300) % 2})
        about = {"variable_value_labels": {"q": labels or {}}, "variable_measure": {"q": measure}}
        pyreadstat.write_sav(frame, tmp_path / "a.sav", **about)
        return load(
            DatasetSpec(path=str(tmp_path / "a.sav"), target="outcome", **settings)
        ), frame.q

    return read


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (range(11), {0: "none", 10: "worst"}),
        (range(1, 10), {1: "low", 5: "middling", 9: "high"}),
        (range(30), {0: "never smoked"}),
        (range(40, 91), {90: "90 or older"}),
    ],
)
def test_a_scale_with_a_few_labels_keeps_its_numbers(spss, values, labels):
    dataset, stored = spss(values, labels)
    assert not dataset.levels and list(dataset.X[:, 0]) == list(stored)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([*range(11), 99], {0: "none", 10: "worst", 99: "weiß nicht"}),
        (range(1, 9), {1: "low", 7: "high", 8: "weiß nicht"}),
        (range(1, 9), {8: "Don't know"}),
        ([0, *range(100, 140)], {0: "nicht gemessen"}),
    ],
)
def test_a_labelled_code_beside_a_scale_is_refused(spss, values, labels):
    code, label = list(labels.items())[-1]
    with pytest.raises(NestlingError, match=rf"{label}.*dataset\.missing=\[q:{code}\]$"):
        spss(values, labels)
    for marker in (f"q:{code}", label):
        dataset, stored = spss(values, labels, missing=(marker,))
        np.testing.assert_array_equal(dataset.X[:, 0], stored.mask(stored == code))


def test_a_nominal_variable_is_a_category_unless_that_is_in_doubt(spss):
    assert set(spss([1, 2, 5], measure="nominal")[0].levels["q"]) == {"1", "2", "5"}
    assert not spss([0.5, 1.25, 7], measure="nominal")[0].levels
    with pytest.raises(NestlingError, match=r"nominal, but it has 60.*dataset\.numeric=\[q\]"):
        spss(range(20, 80), measure="nominal")
    assert not spss(range(20, 80), measure="nominal", numeric=("q",))[0].levels
    with pytest.raises(NestlingError, match=r"dataset\.numeric=\[q\] dataset\.missing=\[q:999\]"):
        spss([*range(20, 80), 999], measure="nominal")


def test_codes_with_one_label_merge_and_settings_take_either(tmp_path):
    site = np.arange(80, dtype="int32") % 4 + 1
    frame = pd.DataFrame({"site": site, "outcome": np.arange(80, dtype="int32") % 3 // 2 + 1})
    labels = {"site": {1: "north", 2: "south", 3: "other", 4: "other"}, "outcome": {1: "a", 2: "b"}}
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels)

    def read(**settings):
        return load(DatasetSpec(path=str(tmp_path / "a.dta"), target="outcome", **settings))

    assert read().levels == {"site": ("north", "south", "other")}
    assert read(positive=1).classes == read(positive="a").classes == ("b", "a")
    assert read(filter="site != 1").digest == read(filter="site >= 2").digest
    assert np.isnan(read(missing=("site:4",)).X).sum() == 20


def test_a_subgroup_is_cleaned_as_a_feature_is(build, cohort):
    settings = {"subgroups": ("age:50",), "drop": ("age",)}
    cohort.loc[7, "age"] = 6700
    codes, labels = build(cohort, **settings).subgroups["age"]
    assert labels[codes[7]] == "(missing)"
    cohort.loc[:7, "age"] = -999
    with pytest.raises(NestlingError, match=r"dataset\.missing=\[age:-999\]"):
        build(cohort, **settings)
