import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import log_loss

import nestling
from nestling.errors import NestlingError
from nestling.report.methods import methods
from nestling.report.section import sections
from nestling.stats.blend_weights import SHRINKAGE, blend_weights
from nestling.tasks import TASKS, task


@pytest.fixture(scope="module")
def blend(evaluate):
    def run(table, groups=None, members=None, **settings):
        model = {"model": "auto", "model.members": members} if members else {"model": "auto"}
        return evaluate(table, groups, **{"n_trials": 5} | model | settings)

    return run


def test_weights_follow_the_evidence_only_when_there_is_much():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 5000)
    y = (rng.random(5000) < special.expit(truth)).astype(int)
    odds = np.array([truth, rng.normal(0, 0.3, 5000)])[:, :, None]

    def weights_from(n):
        loss = TASKS["classification"].blend_loss(
            odds[:, :n], task.Tested(y[:n], 0 * y[:n], 1, None), None
        )
        return blend_weights(odds[:, :n], loss, n)

    few, many = weights_from(20), weights_from(5000)
    assert 0.5 < few[0] < 0.7 and many[0] > 0.9 and many.sum() == pytest.approx(1)
    shares = np.linspace(0, 1, 201)
    losses = [
        200 * log_loss(y[:200], special.expit(w * odds[0, :200] + (1 - w) * odds[1, :200]))
        + SHRINKAGE * 2 * (w - 0.5) ** 2
        for w in shares
    ]
    assert weights_from(200)[0] == pytest.approx(shares[np.argmin(losses)], abs=0.005)


def test_a_member_alone_is_the_job_that_it_would_be(make_table, evaluate, blend):
    table = make_table(150)
    result = blend(table, members=["logreg", "knn"], n_trials=8, engine="sklearn")
    for member in result.members:
        alone = evaluate(table, model=member.name, n_trials=4, engine="sklearn")
        assert member.estimate == pytest.approx(alone.estimate)
        assert member.difference.value == pytest.approx(
            alone.estimate.value - result.estimate.value
        )
    assert sum(member.weight for member in result.members) == pytest.approx(1)


def test_the_methods_and_optuna_have_only_what_was_searched(make_table, evaluate):
    members = {"svm": {"fixed": {"kernel": "linear"}}, "spline": {}}
    result = evaluate(make_table(), model={"members": members}, select="kbest", **{"select.k": 2})
    text = methods(sections([result])[0])
    assert "gamma" not in text and "curvature=" not in text and "member kept the 2 features" in text
    assert result.to_optuna().trials[0].distributions["svm.model.C"].log


def test_it_finds_what_no_straight_line_can(make_table, blend):
    table = make_table(300, signal=0)
    result = blend(table.assign(outcome=table["x2"] * table["x3"] > 0), n_trials=13)
    assert (
        result.estimate.value
        > 0.9
        > 0.65
        > result.yardstick_estimates["logistic_regression"]["roc_auc"].value
    )


@pytest.mark.parametrize("visits", [1, 3])
def test_noise_stays_at_chance(make_table, blend, visits):
    found = []
    for seed in range(6):
        table = make_table(100, signal=0, seed=seed)
        table = table.loc[table.index.repeat(visits)].reset_index(drop=True)
        table["x3"] += np.random.default_rng(seed).normal(0, 0.05, len(table))
        patients = np.arange(len(table)) // visits
        found.append(blend(table, patients, **{"cv.inner": 2}).estimate.value)
    assert np.mean(found) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    "settings",
    [
        {"resample": "smote", "reduce": "pca"},
        {"select": "kbest", "select.k": 2},
        {"protocol": "holdout", "threshold": {"rule": "model"}},
        {"metric": "log_loss", "n_trials": 45, "sampler": "cs_pso", "pruner": "race"},
        {"sample_weight": np.linspace(1, 2, 120), "permutations": 0},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_it_works_with_three_classes_and_other_features(make_table, blend, settings):
    table = make_table(120, events=0.5, signal=2, classes=("a", "b", "c"))
    result = blend(table, members=["spline", "svm"], **{"n_trials": 12} | settings)
    assert result.estimates["roc_auc"].value > 0.85
    assert (result.predict(table)["predicted"] == table["outcome"]).mean() > 0.7


def test_it_is_tracked_extended_reported_and_served(
    folder, make_table, call, stored_runs, tmp_path
):
    make_table(120).to_csv("cohort.csv", index=False)
    job = [
        "dataset.path=cohort.csv",
        "dataset.target=outcome",
        "model=auto",
        "cv.outer=2",
        "cv.repeats=1",
        "cv.inner=2",
        "cv.inner_repeats=1",
    ]
    call(*job)
    (run,), _, trials = stored_runs().values()
    families = {"logreg", "spline", "svm", "forest", "lightgbm"}
    assert {trial.data.params["family"] for trial in trials} == families
    assert sum(run.data.metrics[f"member.{name}.weight"] for name in families) == pytest.approx(1)
    assert call("report") == "Wrote report.html, on 1 job.\n"
    page = Path("report.html").read_text()
    assert "The best additive member" in page and "shrunk towards equal" in page
    assert "Parzen" not in page
    call("studies")

    longer = {
        "dataset": {"path": "cohort.csv", "target": "outcome"},
        "model": "auto",
        "n_trials": 18,
    }
    longer |= {"cv": {"outer": 2, "repeats": 1, "inner": 2, "inner_repeats": 1}}
    extended, afresh = (
        nestling.evaluate(**longer),
        nestling.evaluate(**longer, tracking={"enabled": False}),
    )
    assert extended.trials.equals(afresh.trials) and extended.estimates == afresh.estimates

    expected = nestling.register(extended, "risk").predict(pd.read_csv("cohort.csv"))
    (saved,) = Path("mlruns/artifacts").glob(f"*/{extended.run_id}/artifacts/model")
    shutil.copytree(saved, tmp_path / "model")
    assert "lightgbm==" in (saved / "requirements.txt").read_text()
    script = (
        "import sys; sys.modules['nestling'] = None; import mlflow.pyfunc, pandas;"
        f"model = mlflow.pyfunc.load_model({str(tmp_path / 'model')!r});"
        "model.predict(pandas.read_csv('cohort.csv')).to_csv('out.csv')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert pd.read_csv("out.csv")["probability_ill"].tolist() == pytest.approx(
        list(expected["probability_ill"])
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.C": 1}, "A blend has no model.C"),
        ({"space": "svm"}, "has its own space"),
        ({"select": "wrapper"}, "searches no features"),
        ({"n_trials": 3}, "Set n_trials to 5"),
        ({"members": ["svm", "svm", "knn"]}, "names a model twice"),
        ({"members": {"svm": {"fixed": {"gamma": "0.1/p"}}, "knn": {}}}, "Put it in start"),
        ({"members": ["svm"]}, "two or more members"),
        ({"members": ["svm", "auto"]}, "is itself a blend"),
        ({"members": ["svm", "logrg"]}, "Did you mean 'logreg'"),
        ({"model.members.svm.start": [{"gama": 1}]}, "Did you mean 'gamma'"),
        ({"model.members.svm.spce": "none"}, "Did you mean 'space'"),
    ],
)
def test_what_a_blend_cannot_follow_is_refused(make_table, blend, settings, message):
    with pytest.raises(NestlingError, match=message):
        blend(make_table(), **settings)
