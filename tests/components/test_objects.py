"""Objects from Python: as good as YAML, and never stale."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from nestling.components.building import build
from nestling.components.objects import component_of
from nestling.errors import NestlingError

NOTEBOOK = """
from sklearn.linear_model import LogisticRegression
WEIGHT = 0
class Shifted(LogisticRegression):
    column: int = 2
    def decision_function(self, X: object):
        return super().decision_function(X) + WEIGHT * X[:, self.column]
"""


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(C=2.0, class_weight={0: 1, 1: 3}),
        RobustScaler(quantile_range=(10, 90)),
        make_pipeline(SelectKBest(f_classif, k=2), FunctionTransformer(np.log1p), SVC()),
        BaggingClassifier(DecisionTreeClassifier(max_depth=2), 3),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_stock_object_is_stored_as_its_yaml_would_be(estimator):
    component = component_of(estimator)
    assert component.packed is component.code is None
    assert repr(build(component)) == repr(estimator)


def test_an_object_gives_the_result_of_its_name(make_table, evaluate):
    table, model = make_table(), SVC(class_weight="balanced", max_iter=1000000)
    named, given = evaluate(table), evaluate(table, model=model, space="svm")
    assert given.estimates == named.estimates
    assert not hasattr(model, "classes_") and model.random_state is None


def test_a_nested_estimator_is_tuned_and_seeded_from_yaml_or_python(make_table, evaluate):
    space = {"model": {"estimator__max_depth": {"low": 1, "high": 4}}}
    tree = {"_target_": "sklearn.tree.DecisionTreeClassifier", "max_features": 1}
    written = {"_target_": "sklearn.ensemble.BaggingClassifier", "estimator": tree}
    given = BaggingClassifier(DecisionTreeClassifier(max_features=1))
    first, second = (
        evaluate(make_table(), model=m, space=space, n_trials=3) for m in (written, given)
    )
    assert first.estimates == second.estimates
    depth = first.final.params["model.estimator__max_depth"]
    assert first.model.pipeline[-1].estimators_[0].max_depth == depth


def test_a_notebooks_class_is_keyed_by_what_it_reads_and_left_alone(folder, make_table, evaluate):
    names = {"__name__": "__main__"}
    exec(NOTEBOOK, names)
    table, tracked = make_table(), {"tracking.enabled": True}
    first = evaluate(table, model=names["Shifted"](), **tracked)
    before = first.predict(table)
    exec(compile("\n\n" + NOTEBOOK, "another cell", "exec"), names)
    assert evaluate(table, model=names["Shifted"](), **tracked).run_id == first.run_id

    names["WEIGHT"] = 9
    second = evaluate(table, model=names["Shifted"](), **tracked)
    assert second.estimate.value < first.estimate.value - 0.1
    assert first.predict(table).equals(before)
    assert pickle.loads(pickle.dumps(first)).predict(table).equals(before)
    assert names["Shifted"].decision_function.__globals__ is names


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make_pipeline(make_column_transformer((StandardScaler(), [0])), SVC()), "as transform"),
        (make_pipeline(KNNImputer(), SVC()), "Set impute=none"),
        (FrozenEstimator(LogisticRegression().fit([[0], [1]], [0, 1])), "may have seen the test"),
        (StandardScaler(), "is not a classifier"),
        (SVC(class_weight={0: 1, 1: 5}), "Unknown class in class_weight '0'"),
    ],
)
def test_what_could_not_do_as_it_says_is_refused(make_table, evaluate, model, message):
    with pytest.raises(NestlingError, match=message):
        evaluate(make_table(), model=model)


def test_a_pipeline_can_take_the_raw_numbers(make_table, evaluate):
    table = make_table().drop(columns="ward")
    own = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), SVC())
    found = evaluate(table, model=own, impute=None, scale=None)
    assert found.estimate == pytest.approx(evaluate(table, model=SVC(), impute="median").estimate)


@pytest.mark.parametrize(("labels", "positive"), [(("well", "ill"), "ill"), ((1, 0), 0)])
def test_class_weights_go_by_label(make_table, evaluate, labels, positive):
    settings = {"model": {"class_weight": {positive: 7}}, "dataset": {"positive": positive}}
    result = evaluate(make_table(classes=labels), n_trials=1, **settings)
    assert result.model.pipeline[-1].class_weight == {0: 1, 1: 7}


def test_a_script_with_no_main_guard_runs_once_after_lightgbm_has_used_its_threads(folder):
    Path("script.py").write_text(
        "import numpy as np, lightgbm, nestling\n"
        "print('started')\n"
        "X = np.random.default_rng(0).normal(size=(200, 5)); y = X[:, 0] + X[:, 1] > 0\n"
        "model = lightgbm.LGBMClassifier(n_estimators=5, n_jobs=2, verbose=-1).fit(X, y)\n"
        "for seed in 0, 1:\n"
        "    small = {'cv': {'repeats': 1}, 'tracking': {'enabled': False}, 'seed': seed}\n"
        "    print(nestling.evaluate(X, y, model=model, **small).estimate.value > 0.8)\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=200
    )
    assert done.stdout.split() == ["started", "True", "True"], done.stderr
