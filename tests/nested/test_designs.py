"""The contract of every design; then the user's own splits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import nestling
from nestling.data.load import from_frame
from nestling.errors import NestlingError
from nestling.nested.designs import DESIGNS, design_of
from nestling.nested.plan import make_plan, stored_plan
from nestling.report.methods import methods
from nestling.report.section import sections

PATIENTS = np.arange(120) // 2
NEEDS = {
    "given": {"cv": StratifiedGroupKFold(3, shuffle=True)},
    "by_site": {"dataset.site": "part"},
    "by_date": {"dataset.date": "part"},
}


@pytest.fixture(scope="module")
def run():
    def evaluate(table, groups=None, **settings):
        small = {"model": SVC(), "cv.inner": 2, "cv.inner_repeats": 1, "n_jobs": 1}
        return nestling.evaluate(
            table, "outcome", groups, **small | {"tracking.enabled": False} | settings
        )

    return evaluate


@pytest.fixture(scope="module", params=DESIGNS)
def job(request, make_table, run):
    table = make_table(120).assign(part=PATIENTS % 6)
    result = run(table, PATIENTS, protocol=request.param, **NEEDS.get(request.param, {}))
    return result, from_frame(table, "outcome", PATIENTS, result.method.dataset)


def test_no_patient_crosses_and_both_sides_hold_every_class(job):
    result, dataset = job
    for study in make_plan(result.method, dataset).studies[:-1]:
        for split in (*study.tests, *study.tuning):
            assert not set(PATIENTS[split.train]) & set(PATIENTS[split.test])
            assert set(dataset.y[split.train]) == set(dataset.y[split.test]) == {0, 1}


def test_it_is_optimistic_exactly_if_tuning_sees_test_rows(job):
    result, dataset = job
    leaks = any(
        set(study.tests[0].test) & {*split.train, *split.test}
        for study in make_plan(result.method, dataset).studies
        for split in study.tuning
    )
    assert leaks == design_of(result.method).tunes_on_test == bool(result.optimistic)


def test_its_splits_can_be_made_again(job):
    result, dataset = job
    assert stored_plan(result, dataset).digest == result.splits_digest


def test_it_is_put_in_words(job):
    result, _ = job
    design = design_of(result.method)
    assert design.in_words() in methods(sections([result])[0])
    assert design.in_brief() in repr(nestling.compare(result))
    assert 1 < result.variance_factor <= 2


@pytest.mark.parametrize(
    "splitter",
    [StratifiedKFold(4), TimeSeriesSplit(3), ShuffleSplit(4, test_size=0.3, random_state=1)],
    ids=lambda splitter: type(splitter).__name__,
)
def test_a_splitter_gives_scikit_learns_score(make_table, run, splitter):
    table = make_table(120).drop(columns=["ward", "x1"])
    X, y = table.drop(columns="outcome"), table["outcome"] == "ill"
    expected = cross_val_score(
        make_pipeline(StandardScaler(), SVC()), X, y, cv=splitter, scoring="roc_auc"
    )
    assert run(table, cv=splitter).estimate.value == pytest.approx(expected.mean())
    assert run(table, cv=list(splitter.split(X, y))).estimate.value == pytest.approx(
        expected.mean()
    )


def test_a_column_of_folds_stays_with_its_rows_and_is_no_feature(make_table, run):
    table = make_table(120).assign(part=np.resize([3, 1, 2, -1], 120))
    table.loc[:6, "outcome"] = None
    result = run(table, dataset={"folds": "part"})
    assert "part" not in result.data.features
    assert (table["part"][result.predictions.row] == result.predictions.fold + 1).all()
    part = table.pop("part")
    pairs = [(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in (1, 2, 3)]
    for given in (PredefinedSplit(part), pairs):
        assert run(table, cv=given).splits_digest == result.splits_digest


@pytest.mark.parametrize("spelt", [int, "P{:03}".format])
def test_a_group_splitter_draws_scikit_learns_folds(make_table, run, spelt):
    table, splitter = make_table(120), GroupKFold(3)
    ids = [spelt(each) for each in np.random.default_rng(0).permutation(60)[PATIENTS] + 5]
    tested = run(table, ids, cv=splitter).predictions
    for fold, (_, test) in enumerate(splitter.split(table, groups=ids)):
        assert list(tested.row[tested.fold == fold]) == list(test)


def test_a_copy_of_a_tested_row_does_not_train(make_table, run):
    once = make_table(100, signal=0)
    table = pd.concat([once, once[:40]], ignore_index=True)
    result = run(table, model="knn", n_trials=5, cv=KFold(3, shuffle=True))
    copied = result.predictions.take(result.predictions.row >= 100)
    assert roc_auc_score(copied.label, copied.probabilities[:, 1]) < 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": KFold(3, shuffle=True)}, "patients on both sides"),
        ({"dataset": {"folds": "part"}}, "60 patients on both sides"),
        ({"cv": StratifiedGroupKFold(3), "protocol": "holdout"}, "draws its own splits"),
        ({"cv": StratifiedGroupKFold(3), "cv.repeats": 2}, "cv.repeats would have no effect"),
        ({"cv": StratifiedGroupKFold(3), "permutations": 9}, "Set permutations=0"),
        ({"protocol": "given"}, "one of dataset.folds and cv.splitter"),
        ({"cv": LeaveOneOut(), "dataset": {"group": "none"}}, "no test row of class"),
    ],
)
def test_splits_that_would_mislead_are_refused(make_table, run, settings, message):
    with pytest.raises(NestlingError, match=message):
        run(make_table(120).assign(part=np.arange(120) % 2), PATIENTS, **settings)
