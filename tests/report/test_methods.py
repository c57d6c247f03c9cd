"""The methods paragraph, held to what jobs with many kinds of settings really did."""

import numpy as np
import pandas as pd
import pytest

from nestling.nested.designs.design import Splittable
from nestling.nested.designs.folds import Nested
from nestling.nested.plan import plan_studies
from nestling.report.answer import answer
from nestling.report.methods import methods
from nestling.report.reproduce import commands
from nestling.report.section import sections
from nestling.results import DataSummary

UNTUNED = {"model": "logreg", "space": "none"}
PATIENTS = [f"P{row // 2:03}" for row in range(90)]


def paragraph(*results):
    return methods(*sections(list(results)))


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        (
            {},
            ["We analysed 90 rows.", "“ill” in 27 rows (the event)", "nested 3-fold",
             "features were “x0”, “x1”, “x2”, “x3” and “ward”", "weighted inversely",
             "In each outer fold, random search tuned C (0.0001 to 100 on a log scale) over 6",
             "logistic regression (max_iter=1000)", "variance over rows"],
            ["optimistic", "left out", "filter", "permutation", "Holm", "corrected", "converted",
             "exempted", "counted as gaps", "with two categories", "whole patients", "copied"],
        ),
        ({"model.C": 2.0}, ["C=2.0", "No hyperparameter was tuned"], ["random search", "It had"]),
        ({"n_trials": 1}, ["Nothing was tuned: each outer fold took the one point"], ["tuned C"]),
        ({"model.class_weight": None}, ["Classes were not weighted."], ["inversely"]),
        (
            {"space.model.class_weight.choices": [None]},
            ["not weighted in 3 outer folds. In the final model they were not weighted."],
            ["inversely", "balanced"],
        ),
        ({"space": "logreg_elasticnet"}, ["solver=saga", "l1_ratio (0 to 1)"], ["solver ("]),
        (
            {"model": "svm", "space": "svm_kernels", "n_trials": 12},
            ["kernel (rbf, poly or linear)", "degree (2 to 4, when kernel was poly)"],
            ["(kernel=rbf"],
        ),
        ({"model": "svm", "model.kernel": "linear"}, ["kernel=linear"], ["gamma"]),
        ({"model": "knn", "model.n_neighbors": 80}, ["n_neighbors was lowered, to "], []),
        ({"reduce": "pca", "reduce.n_components": "mle"}, ["Minka's"], ["of the variance"]),
        ({"reduce": "pca", "reduce.n_components": 0.995}, ["99.5% of the variance"], []),
        ({"reduce": "pca", "reduce.n_components": 1}, ["keeping 1 component."], []),
        ({"reduce": "pca", "reduce.n_components": None}, ["n_components=None"], ["keeping"]),
        (
            {"reduce": "pca", "space.reduce.n_components": {"low": 1, "high": 3}},
            ["reduce.n_components (1 to 3)", "as many components as the search chose"],
            ["of the variance", "0.95"],
        ),
        (
            {"resample": "smote"},
            ["resampled by SMOTE (k_neighbors=5)", "after resampling", "imbalanced-learn"],
            ["lowered"],
        ),
        (
            {"select": "kbest", "select.k": 3, "select.penalty": 0.1},
            ["the 3 features with the highest F", "It used 3 features: "],
            ["charged"],
        ),
        ({"select": "kbest", "select.k": 50}, ["the 5 features with the highest F"], ["lowered"]),
        ({"select": "kbest", "select.penalty": 0.1}, ["select.k (1 to 5)", "charged 0.1"], []),
        ({"select": "wrapper"}, ["and the feature subset over 6 trials"], ["select.mask"]),
        (
            {"threshold.rule": "sensitivity", "threshold.value": 0.9, "seed": 7, "patience": 9},
            ["a sensitivity of at least 0.9", "(seed 7)", "stopping after 9", "Its threshold was"],
            [],
        ),
        ({"threshold.rule": "model"}, ["own decision was kept"], ["Its threshold"]),
        (
            {"protocol": "holdout", "cv.test_size": 0.125},
            ["1 holdout split with 12.5% for testing", "In each split", "of the training rows"],
            ["nested", "optimistic", "means over test sets"],
        ),
        (
            {"protocol": "tune_on_holdout", "cv.repeats": 2},
            ["2 holdout splits", "on the test rows themselves", "cross-validation of all rows"],
            ["of the training rows", "paired"],
        ),
        (
            {"protocol": "tune_on_folds", "cv.repeats": 2},
            ["by 2 repeats of 3-fold", "In each repeat", "on the test rows themselves"],
            ["nested", "of the training rows"],
        ),
        (
            {"protocol": "tune_on_folds", "space": "none"},
            ["No hyperparameter was tuned", "for the test rows, which flatters the estimates"],
            ["out-of-fold"],
        ),
    ],
    ids=lambda each: str(each) if isinstance(each, dict) else "",
)  # fmt: skip
def test_the_paragraph_follows_the_settings(evaluate, make_table, changes, said, unsaid):
    text = paragraph(evaluate(make_table(), **{"model": "logreg", "sampler": "random"} | changes))
    assert [phrase for phrase in said if phrase not in text] == [], text
    assert [phrase for phrase in unsaid if phrase in text] == [], text


def test_tuned_class_weights_are_those_that_were_chosen(evaluate, make_table):
    space = {"model": {"class_weight": {"choices": [None, "balanced"]}}}
    result = evaluate(make_table(), model="logreg", sampler="grid", space=space)
    choices = ["balanced", None, "balanced", None]
    for study, choice in zip([*result.studies, result.final], choices, strict=True):
        study.params["model.class_weight"] = choice
    assert (
        "Classes were weighted inversely to their frequency in 2 outer folds and not weighted in 1 "
        "outer fold. In the final model they were not weighted."
    ) in paragraph(result)


@pytest.fixture(scope="module")
def untidy(evaluate, make_table):
    table = make_table(n=100).assign(age=np.random.default_rng(0).permutation(100) + 10.0, site=1)
    table = table.sort_values("age", ignore_index=True).sample(frac=1, random_state=0)
    table.loc[[5, 30, 31, 32], "x2"] = -999  # The filter takes the first of these rows.
    table.loc[40, "x2"] = np.nan
    table.loc[50, ["x0", "x3"]] = 1e6
    table.loc[[0, 60, 61], "outcome"] = [None, None, "unknown"]
    settings = {"filter": "age >= 18", "missing": [-999, "outcome:unknown"], "keep": ["x3"]}
    settings |= {"units": ["x0/88.4", "x1*1.8+32"], "drop": ["age"]}
    return table, evaluate(table, dataset=settings, **UNTUNED)


@pytest.mark.filterwarnings("ignore:Counted as a gap")
def test_every_lost_row_and_changed_cell_is_counted(untidy):
    table, result = untidy
    gaps = table.drop(index=[*range(8), 60, 61]).replace(-999, np.nan).isna()
    gaps.loc[50, "x0"] = True
    text = paragraph(result)
    for phrase in (
        "Of the table's 100 rows, we left out 10: 8 did not pass the filter “age >= 18” and 2 more "
        "had no outcome. We analysed 90 rows.",
        "we left out “age” (by choice); “site” (constant).",
        "We exempted “x3” from the checks",
        "“x0” divided by 88.4 and “x1” multiplied by 1.8 then shifted by +32.",
        "missing value were counted as gaps: 3 cells of “x2”.",
        "on all rows, were counted as gaps: 1 cell of “x0”.",
        f"had {gaps.sum().sum()} gaps, in {gaps.any(axis=1).sum()} rows.",
    ):
        assert phrase in text
    assert DataSummary.model_validate_json(result.data.model_dump_json()) == result.data


@pytest.mark.filterwarnings("ignore:Counted as a gap")
def test_a_job_with_no_account_gets_no_guesses(untidy):
    result = untidy[1]
    stored = DataSummary.model_validate(result.data.model_dump(exclude={"account", "n_blocks"}))
    text = paragraph(result.model_copy(update={"data": stored}))
    assert text.startswith("Rows were selected by the filter “age >= 18”. We analysed 90 rows.")
    assert not any(phrase in text for phrase in ("left out", "gaps:", "missing", "converted"))


def test_merged_labels_are_named(evaluate, make_table):
    table = make_table(events=0.6, classes=("none", "mild", "severe"))
    result = evaluate(table, dataset={"positive": "severe"}, **UNTUNED)
    assert "The class “not severe” joined the values “mild” and “none”." in paragraph(result)


@pytest.mark.parametrize("column", ["patient", "chart"])
def test_a_filter_that_names_patients_is_counted_but_not_quoted(evaluate, make_table, column):
    table = make_table().assign(**{column: [f"P{row:03}" for row in range(90)]})
    result = evaluate(table, dataset={"filter": f"{column} != P007|P008"}, **UNTUNED)
    assert "2 did not pass a filter on identifiers" in paragraph(result)
    assert "P007" not in " ".join([paragraph(result), *commands([result], [result])])


@pytest.mark.parametrize(
    ("ids", "group", "said", "unsaid"),
    [
        (PATIENTS, "patient", ["from 45 patients", "kept on one side", "among whole patients",
                               "over whole patients"], ["optimistic", "too narrow"]),
        (PATIENTS, "none", ["from 45 patients", "could fall on both sides", "variance over rows",
                            "may be too narrow", "among rows"], ["whole patients", "one side"]),
        (range(90), "none", ["taken to be a different patient", "variance over rows"],
         ["whole patients", "optimistic", "both sides"]),
        (range(90), "patient", ["from 90 patients"], ["one side", "weighs more"]),
    ],
)  # fmt: skip
def test_patients_are_described_as_they_were_split(evaluate, make_table, ids, group, said, unsaid):
    table = make_table().assign(patient=ids)
    result = evaluate(table, dataset={"group": group}, permutations=2, **UNTUNED)
    text = paragraph(result)
    assert [phrase for phrase in said if phrase not in text] == [], text
    assert [phrase for phrase in unsaid if phrase in text] == [], text
    assert "run 2 more times" in text and f"(p = {result.permutations.p_value:.3f})" in text


def test_copied_rows_are_the_unit_of_the_intervals(evaluate, make_table):
    table = make_table()
    text = paragraph(evaluate(pd.concat([table, table[:5]], ignore_index=True), **UNTUNED))
    assert "which left 90 blocks of rows" in text and "variance over those blocks" in text


def test_two_leaks_are_both_spelt_out(evaluate, make_table):
    changes = {"protocol": "tune_on_folds", "dataset.group": "none"}
    (section,) = sections([evaluate(make_table().assign(patient=PATIENTS), **changes)])
    assert "tunes on its test rows and puts one patient's rows on both" in answer(section)[2]
    assert "could fall on both sides of a split" in methods(section)
    assert "on the test rows themselves" in methods(section)


def test_several_jobs_are_counted_and_corrected(sweep, evaluate, make_table):
    text = paragraph(*sweep, evaluate(make_table(n=120), model="knn", space="none"))
    assert "4 configurations of a k-nearest" in text and "3 of them tuned by particle" in text
    assert "Holm's adjustment" in text and "corrected for its selection" in text


@pytest.mark.parametrize("n_rows", [999, 1000])
def test_the_inner_repeats_are_those_that_the_plan_uses(sweep, n_rows):
    result = sweep[0]
    cv = result.method.cv.model_copy(update={"inner_repeats": "auto", "inner": 4})
    rows = np.arange(n_rows)
    repeats = len(plan_studies(Nested(cv), Splittable(None, rows % 2, rows), [0])[0].tuning) // 4
    changes = {
        "method": result.method.model_copy(update={"cv": cv}),
        "data": result.data.model_copy(update={"n_rows": n_rows}),
        "tuning": None,  # As in a job of format 1.
    }
    expected = "in 4-fold" if repeats == 1 else f"in {repeats} repeats of 4-fold"
    assert expected in paragraph(result.model_copy(update=changes))
