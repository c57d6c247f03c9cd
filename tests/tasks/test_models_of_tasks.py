"""Each task's named models: their fast scorers, their equations and their calculators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from nestling.components.building import build
from nestling.config.compose import compose_jobs
from nestling.explaining.equation import equation_of
from nestling.pipeline.learner import Learner
from nestling.registered import Registered
from nestling.report.model_pages.calculator import write_calculator
from nestling.report.model_pages.equation_tables import equation_frame
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold
from nestling.tasks import TASKS
from nestling.tasks.survival.status import RECORD

EXACT = {
    ("regression", "ridge"): [{"alpha": 0.01}, {"alpha": 300.0}],
    ("regression", "elastic_net"): [{"alpha": 0.1, "l1_ratio": 1.0}, {"alpha": 0.002}],
    ("regression", "spline"): [{"alpha": 3.0}],
    ("regression", "svm"): [{"C": 30.0}, {"epsilon": 1.0}, {"kernel": "linear", "C": 0.1}],
    ("regression", "knn"): [{}, {"weights": "distance", "metric": "manhattan", "n_neighbors": 20}],
    ("regression", "lightgbm"): [{"n_estimators": 20, "extra_trees": True}],
    ("survival", "cox"): [{"alpha": 0.0}, {"alpha": 5.0}],
    ("survival", "cox_elastic_net"): [{"alpha": 0.05}],
    ("survival", "spline"): [{"alpha": 0.1}],
    ("survival", "lightgbm"): [{"n_estimators": 20, "extra_trees": True}],
}
RANDOM = [
    ("regression", "random_forest"),
    ("regression", "boosting"),
    ("survival", "random_forest"),
]


def scores(task, model, params):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(260, 5))
    y = 100 + 10 * (X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(size=260) / 2)
    if task == "survival":
        y = np.array(np.rec.fromarrays([rng.random(260) < 0.7, y.round()], dtype=RECORD))
    fold = Fold(train := X[:200], y[:200], train, X[200:])
    method = compose_jobs({"task": task, "model": model})[0].method
    learner = Learner(build(method.model), 1, (), TASKS[task].has_relative_scores)
    assert b"nestling" not in pickle.dumps(learner.fit(params, fold))
    return learner.score(params, fold, Cache(2**24), True), learner.score_as_shipped(params, fold)


@pytest.mark.parametrize(("task", "model"), EXACT)
def test_a_fast_scorer_equals_the_model_that_ships(task, model):
    for params in EXACT[task, model]:
        for fast, shipped in zip(*scores(task, model, params), strict=True):
            assert (fast is None) == (shipped is None)
            if fast is not None:
                np.testing.assert_allclose(fast, shipped, atol=0.005 * shipped.std())


@pytest.mark.parametrize(("task", "model"), RANDOM)
def test_fast_trees_follow_the_model_that_ships(task, model):
    fast, shipped = scores(task, model, {"min_samples_leaf": 5})
    assert (fast.train is None) == (shipped.train is None)
    assert np.std(fast.test - shipped.test) < 0.2 * shipped.test.std()
    assert fast.test.mean() == pytest.approx(shipped.test.mean(), abs=0.05 * shipped.test.std())


def test_a_users_own_model_wins_over_a_tasks_version(folder):
    (folder / "conf/model").mkdir(parents=True)
    (folder / "conf/model/knn.yaml").write_text(
        "_target_: sklearn.neighbors.RadiusNeighborsRegressor"
    )
    method = compose_jobs({"task": "regression", "model": "knn", "space": "none"})[0].method
    assert method.model.target.endswith("RadiusNeighborsRegressor")


def by_hand(frame, table):
    """The sum of a straight equation, from its file alone."""
    total = np.full(len(table), frame["coefficient"][0])
    for term, coefficient, filling in frame[["term", "coefficient", "if_missing"]][1:].to_numpy():
        name, _, level = term.partition(" = ")
        if term.endswith(" is missing"):
            total += coefficient * table[term.split()[0]].isna()
        elif level:
            total += coefficient * (table[name] == level)
        elif not term.endswith("any other"):
            total += coefficient * table[name].fillna(float(filling))
    return total


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize(
    ("task", "settings"),
    [("survival", {}), ("regression", {}), ("regression", {"log_target": True})],
)
def test_the_equation_and_the_calculator_equal_predict(
    task, settings, make_cohort, evaluate, posing, tmp_path, browser
):
    result, new = evaluate(make_cohort(task), **posing[task] | settings), make_cohort(task, 25, 1)
    equation, expected = equation_of(result.model), result.predict(new).select_dtypes("number")
    frame = equation_frame(equation, result, {})
    first, total = frame.iloc[0], by_hand(frame, new)
    if task == "survival":
        from_baseline = 1 - (1 - first["baseline_risk"]) ** np.exp(total - first["coefficient"])
        np.testing.assert_allclose(from_baseline, expected["risk"], atol=1e-6)
        np.testing.assert_allclose(1 - np.exp(-np.exp(total)), expected["risk"], atol=1e-6)
    else:
        total = total.clip(upper=first.get("highest_sum"))
        sums = np.add.outer(total.to_numpy(), [0, first["to_low"], first["to_high"]])
        np.testing.assert_allclose(np.exp(sums) if settings else sums, expected, rtol=1e-6)

    write_calculator(tmp_path / "page.html", Registered("m", 1, result, "", []), equation, {})
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    cells = new[list(result.model.used)].map(lambda cell: "" if pd.isna(cell) else str(cell))
    enter = """rows => rows.map(row => {
        row.forEach((cell, at) => document.getElementById(`input-${at}`).value = cell);
        document.querySelector("form").dispatchEvent(new Event("input"));
        return Object.values(document.querySelector(".risk b").dataset).map(Number);
    })"""
    np.testing.assert_allclose(page.evaluate(enter, cells.to_numpy().tolist()), expected, rtol=1e-6)
