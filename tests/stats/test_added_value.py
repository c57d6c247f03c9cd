"""Subgroups, existing scores, and jobs with other features."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import nestling
from nestling.errors import NestlingError
from nestling.stats.cohorts import cohorts


def test_a_subgroups_figures_are_those_of_its_rows(make_table, evaluate):
    table = make_table(400).assign(age=np.random.default_rng(0).integers(80, size=400))
    table.loc[:3, "outcome"] = None  # So that a position in the table is none in the dataset.
    spec = {"subgroups": ["ward", "age:30:60"], "drop": ["age"]}
    result = evaluate(table, model="logreg", dataset=spec, **{"cv.repeats": 2})
    tested = result.predictions.to_frame(result.data.classes).join(table[["ward", "age"]], on="row")
    levels = result.breakdown_frame().set_index("level")
    assert list(levels.index[3:]) == ["under 30", "30 to under 60", "60 and over"]
    for level, query in {"east": "ward == 'east'", "30 to under 60": "30 <= age < 60"}.items():
        own, found = tested.query(query), levels.loc[level]
        y, called = own["label"] == "ill", own["predicted"] == "ill"
        assert (found["n"], found["n_ill"]) == (len(own) / 2, y.sum() / 2)
        assert found["roc_auc"] == pytest.approx(roc_auc_score(y, own["probability_ill"]))
        assert found["sensitivity"] == pytest.approx(recall_score(y, called))
        assert found["specificity"] == pytest.approx(recall_score(~y, ~called))
        assert found["observed_expected"] == pytest.approx(y.sum() / own["probability_ill"].sum())
    assert "age" not in result.data.features and "ward" in result.data.features


def test_small_cells_are_withheld(make_table, evaluate):
    table = make_table(200).sort_values("outcome", ignore_index=True)
    table["kind"] = (
        ["tiny"] * 4 + ["rest"] * 53 + ["few events"] * 30 + ["rest"] * 100 + [None] * 13
    )
    result = evaluate(table, model="logreg", dataset={"subgroups": "kind", "drop": "kind"})
    few, rest, tiny, missing = result.breakdowns[0].levels
    assert (tiny.n_tested, tiny.class_counts, tiny.estimates) == (None, None, {})
    assert (few.n_tested, few.class_counts, list(few.estimates)) == (30, None, ["specificity"])
    assert (missing.name, missing.n_tested, rest.class_counts) == ("(missing)", 13, [100, 53])


@pytest.mark.parametrize("direction", [1, -1])
def test_a_score_alone_has_its_own_auc_on_the_same_folds(make_table, evaluate, direction):
    table = make_table(200)
    table["news2"] = direction * (table["x0"] * 2).round()
    result = evaluate(table, model="logreg", dataset={"scores": ["news2"], "drop": ["news2"]})
    tested = result.predictions
    folds = (table.iloc[tested.row[tested.fold == fold]] for fold in range(3))
    area = np.mean([roc_auc_score(t["outcome"] == "ill", direction * t["news2"]) for t in folds])
    row = nestling.compare(result).to_frame().set_index("name").loc["news2 alone"]
    assert row["roc_auc"] == pytest.approx(area)
    lead = result.leads["news2"]
    assert lead.value == pytest.approx(result.estimate.value - area)
    assert (lead.low, lead.high) == pytest.approx((-row["difference_high"], -row["difference_low"]))


def test_jobs_are_paired_whatever_their_features_and_copies_still_cannot_cross(
    make_table, evaluate
):
    table = make_table(300)
    table = pd.concat([table, table[:20], table[20:26].assign(x3=7.5)], ignore_index=True)
    specs = [{}, {"features": ["ward"]}, {"drop": ["x3"]}]
    results = [evaluate(table, model="knn", dataset=spec, engine="sklearn") for spec in specs]
    assert len(cohorts(results)) == 1
    found = nestling.compare(results).to_frame().set_index("name")
    assert found.loc["knn tpe, 1 feature", "difference_high"] < 0
    assert results[2].data.n_blocks == 300 < results[0].data.n_blocks


def test_other_values_of_the_same_features_stay_apart(make_table, evaluate):
    table = make_table()
    results = [evaluate(each, n_trials=1) for each in (table, table.assign(x0=table["x0"] + 1))]
    assert len(cohorts(results)) == 2


def test_it_reaches_the_store_and_the_report(folder, make_table, call, stored_runs):
    make_table(200).rename(columns={"x0": "=score <1>"}).to_csv("cohort.csv", index=False)
    job = ["dataset.path=cohort.csv", "dataset.target=outcome", "model=logreg", "n_trials=6"]
    job += ["cv.outer=3", "cv.repeats=2", "n_jobs=1"]
    printed = call(*job, "dataset.scores=[=score <1>,ward]", "dataset.subgroups=[ward]")
    assert "ward alone has roc_auc" in printed and "ward: east" in printed
    call(*job, "dataset.features=[x2,x3]", "select=kbest")
    (cohort,) = json.loads(call("compare", "--json"))["cohorts"]
    assert [len(each["features"]) for each in cohort["jobs"]] == [5, 2]
    assert [each["name"] for each in cohort["yardsticks"]][2:] == ["=score <1> alone", "ward alone"]
    metrics = next(
        r.data.metrics for r in stored_runs()["job"] if "dataset.scores" in r.data.params
    )
    assert metrics["score_0/roc_auc"] == cohort["yardsticks"][2]["metrics"]["roc_auc"]["value"]
    assert {"subgroup_ward/east/sensitivity_low", "calibration_slope", "net_benefit"} <= set(
        metrics
    )
    call("report", "--figures", "figures")
    assert {"subgroups", "score_by_size", "risk_range"} <= {
        f.stem[9:] for f in Path("figures").iterdir()
    }
    assert "only you know which may be used" in call("register", "risk", code=2)


def test_a_costly_feature_gives_way_to_a_cheap_stand_in(make_table, evaluate):
    table = make_table(300, signal=2).drop(columns=["x1", "ward"])
    table["cheap test"] = table["x0"] + np.random.default_rng(0).normal(0, 0.5, 300)
    search = {"model": "logreg", "select": "wrapper", "select.penalty": 0.2, "n_trials": 40}
    for costly, kept in (("x0", "cheap test"), ("cheap test", "x0")):
        result = evaluate(table, **search | {"select.costs": {costly: 100, kept: 2}})
        assert kept in result.final.features and costly not in result.final.features
        assert result.selection.cost == 1 + len(result.final.features)
    trial = result.trials.dropna(subset="value").iloc[0]
    share = np.array(list(trial["select.mask"]), int) @ [2, 1, 1, 100] / 104
    assert trial["value"] == pytest.approx(trial["score"] - 0.2 * share)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dataset.scores": ["x1"]}, "empty in rows"),
        ({"dataset.scores": ["outcome"]}, "which is the target"),
        ({"dataset.subgroups": ["wrd"]}, "Did you mean 'ward'"),
        ({"dataset.subgroups": ["ward:3"]}, "holds numbers|Write plain numbers"),
        ({"metric": "calibration_slope"}, "cannot rank"),
        ({"select": "wrapper", "select.costs": {"x0": 2}}, r"need select\.penalty"),
        ({"select": "wrapper", "select.costs": ["xo:2"], "select.penalty": 1}, "Unknown feature"),
    ],
)
def test_it_is_refused(make_table, evaluate, settings, message):
    with pytest.raises(NestlingError, match=message):
        evaluate(make_table(), **settings)
