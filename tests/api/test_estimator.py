import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import nestling
from nestling.errors import NestlingError

QUICK = {"n_trials": 4, "settings": {"cv": {"inner": 2, "inner_repeats": 1}}}


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    found = check_estimator(nestling.TunedClassifier(**QUICK), on_fail=None)
    failed = {each["check_name"]: each["exception"] for each in found if each["status"] == "failed"}
    assert len(found) > 50 and not failed


def test_it_takes_categories_gaps_and_any_labels(make_table):
    table = make_table(200, signal=0)
    y = np.where(table.pop("ward").eq("north") ^ (np.arange(200) % 10 == 0), "b", "a")
    X = make_table(200, signal=0).drop(columns="outcome")
    X.loc[:3, "ward"] = None
    model = nestling.TunedClassifier(LogisticRegression(), **QUICK)
    assert cross_val_score(model, X, y, cv=2).mean() > 0.8
    assert model.fit(X, y).predict(X[:1].assign(ward="a new ward"))[0] in ("a", "b")


def test_groups_keep_a_patient_out_of_the_inner_score():
    rng, groups = np.random.default_rng(0), np.arange(240) // 4
    X, y = rng.normal(size=(60, 8))[groups] + rng.normal(0, 0.05, (240, 8)), groups % 2
    model = nestling.TunedClassifier(
        "knn", space={"model": {"n_neighbors": {"choices": [1]}}}, n_trials=1
    )
    assert model.fit(X, y).best_score_ > 0.95
    assert model.fit(X, y, groups=groups).best_score_ < 0.7


def test_a_rule_moves_the_decisions_and_not_the_probabilities(make_table):
    X = make_table(300, events=0.1, signal=0.7)
    y = X.pop("outcome") == "ill"
    plain, ruled = (
        nestling.TunedClassifier("logreg", threshold=rule, **QUICK).fit(X, y)
        for rule in (None, {"rule": "youden"})
    )
    assert (plain.predict_proba(X) == ruled.predict_proba(X)).all()
    assert (ruled.predict(X) == (ruled.predict_proba(X)[:, 1] >= ruled.threshold_)).all()
    assert ruled.predict(X).sum() > 2 * plain.predict(X).sum()


def test_a_setting_of_whole_jobs_is_refused():
    with pytest.raises(NestlingError, match=r"cv\.outer does not apply"):
        nestling.TunedClassifier(settings={"cv": {"outer": 3}}).fit([[0], [1]], [0, 1])
    with pytest.raises(NestlingError, match="Give threshold as an argument"):
        nestling.TunedClassifier(settings={"threshold": {"rule": "model"}}).fit([[0], [1]], [0, 1])


def test_trials_are_judged_by_the_decisions_that_it_makes(make_table):
    X = make_table(300, events=0.15, signal=0.7)
    y = X.pop("outcome") == "ill"
    model = nestling.TunedClassifier("logreg", metric="sensitivity", **QUICK).fit(X, y)
    assert model.best_score_ == pytest.approx(model.predict(X)[y].mean(), abs=0.15)
