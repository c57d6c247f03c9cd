from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import (
    brier_score_loss,
    cohen_kappa_score,
    fbeta_score,
    make_scorer,
    roc_auc_score,
)

import nestling
from nestling.errors import NestlingError

SMALL = {"model": "logreg", "n_trials": 3}


def auc(y, y_score):
    return (y_score[y == 1][:, None] > y_score[y == 0]).mean()


def test_an_own_auc_has_the_value_interval_and_tests_of_ours(make_table, evaluate):
    table = make_table(300, signal=0.7)
    results = [evaluate(table, metric=auc, n_trials=3, model=model) for model in ("logreg", "svm")]
    own, ours = results[0].estimates["auc"], results[0].estimates["roc_auc"]
    assert own.value == pytest.approx(ours.value)
    assert own.high - own.low == pytest.approx(ours.high - ours.low, rel=0.2)
    by_own, by_ours = (nestling.compare(results, m).to_frame() for m in ("auc", "roc_auc"))
    assert by_own["difference_low"][1] == pytest.approx(by_ours["difference_low"][1], rel=0.25)


def test_copies_of_a_patient_do_not_narrow_the_interval(make_table, evaluate):
    table = make_table(100, signal=0.7)
    visits = table.loc[table.index.repeat(4)].reset_index(drop=True)
    visits["x3"] = np.random.default_rng(0).normal(size=400)
    once, often = (
        evaluate(table, metric=auc, **SMALL),
        evaluate(visits, np.arange(400) // 4, metric=auc, **SMALL),
    )
    widths = [each.estimate.high - each.estimate.low for each in (once, often)]
    assert widths[1] > 0.75 * widths[0]


def test_a_scorer_is_averaged_over_test_sets(make_table, evaluate):
    result = evaluate(make_table(), metric=make_scorer(fbeta_score, beta=2), **SMALL)
    folds = [result.predictions.take(result.predictions.fold == fold) for fold in range(3)]
    expected = np.mean([fbeta_score(each.label, each.predicted, beta=2) for each in folds])
    assert result.estimates["fbeta_score"].value == pytest.approx(expected)


def test_a_stored_job_is_ranked_reported_and_registered_without_the_code(folder, make_table, call):
    make_table().to_csv("cohort.csv", index=False)
    Path("costs.py").write_text(
        "def cost(y, y_pred, miss):\n    return (miss * (y > y_pred) + (y < y_pred)).mean()"
    )
    job = [
        "dataset.path=cohort.csv",
        "dataset.target=outcome",
        "n_trials=2",
        "cv.outer=2",
        "cv.repeats=1",
        "cv.inner=2",
        "cv.inner_repeats=1",
    ]
    own = ["metric=costs.cost", "metric.miss=5", "metric.lower_is_better=true"]
    call(*job, *own, "-m", "model=logreg,knn")
    Path("costs.py").unlink()
    assert "cost (95%)" in call("compare")
    assert "Corrected for having been picked" in call("register", "risk")
    call("report")
    assert "cost(miss=5) of the predicted classes" in Path("report.html").read_text()
    assert "cost (lower is better)" not in call(*job)
    assert "roc_auc (95%)" in call("compare")
    assert "Not all of these jobs measured cost" in call("compare", "--metric=cost", code=2)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (brier_score_loss, "Set metric.lower_is_better=true"),
        (cohen_kappa_score, "set metric.takes"),
        (lambda y, y_score: np.corrcoef(y, y_score.round())[0, 1], "gives nan"),
        (make_scorer(fbeta_score, beta=2, pos_label="ill"), "with the event as 1"),
    ],
)
def test_a_function_that_would_mislead_is_refused(make_table, evaluate, metric, message):
    with pytest.raises(NestlingError, match=message):
        evaluate(make_table(), metric=metric)


def test_more_classes_come_by_their_labels_in_sorted_order(make_table, evaluate):
    table = make_table(150, events=0.5, classes=(2, 1, 4))
    kappa = evaluate(table, metric=make_scorer(cohen_kappa_score, weights="quadratic"), **SMALL)
    frame = kappa.predictions.to_frame(kappa.data.classes)
    each = [
        cohen_kappa_score(f["label"], f["predicted"], weights="quadratic")
        for _, f in frame.groupby("fold")
    ]
    assert kappa.estimate.value == pytest.approx(np.mean(each))
    area = evaluate(table, metric={"_target_": roc_auc_score, "multi_class": "ovr"}, **SMALL)
    assert area.estimate.value == pytest.approx(area.estimates["roc_auc"].value)


def test_metrics_of_one_name_get_no_shared_column(call):
    own = ["metric=sklearn.metrics.fbeta_score", "metric.beta=1,3", "tracking.enabled=false"]
    small = ["cv.outer=2", "cv.repeats=1", "cv.inner=2", "cv.inner_repeats=1", "n_jobs=1"]
    printed = call("-m", *own, "model=logreg", "space=none", *small)
    (headings,) = (line for line in printed.splitlines() if line.startswith("job "))
    assert "fbeta" not in headings and printed.count("its own fbeta_score") == 2
