"""The contract of every task: each goes through every design, sampler, command and page."""

import re
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import nestling
from nestling.config.overrides import split_pairs
from nestling.config.search_path import choices
from nestling.predictions import KINDS
from nestling.report.methods import methods
from nestling.report.outcomes import PAGES
from nestling.report.section import sections
from nestling.report.vocabulary import VOCABULARY
from nestling.results import HEADLINE, YARDSTICKS
from nestling.stats.metrics import BY_TASK
from nestling.sweep import job as jobs
from nestling.sweep.prepare import prepare
from nestling.tasks import TASKS
from nestling.workflows.run import run as run_jobs
from nestling.workflows.run import settings_of

SMALL = ["n_trials=3", "cv.outer=2", "cv.repeats=2", "cv.inner=2", "cv.inner_repeats=1", "n_jobs=1"]
FOREIGN_WORDS = {
    "regression": r"classifier|\bclass(?:es)?\b|log-odds|\bAUC\b|logistic|\brisks?\b|threshold",
    "survival": r"classifier|commonest class|untuned logistic|log-odds|odds ratio",
}


@pytest.fixture(scope="module", params=TASKS)
def task(request):
    return request.param


@pytest.fixture(scope="module")
def run(task, make_cohort, evaluate, posing):
    def run(table=None, groups=None, **changes):
        table = make_cohort(task) if table is None else table
        return evaluate(table, groups, **posing[task] | {"n_trials": 3} | changes)

    return run


@pytest.fixture(scope="module")
def result(run):
    return run()


def assert_speaks_of(task, text):
    assert not re.search(r"\bnan\b|(?<!=)\bNone\b(?! (is|were))", text)
    assert not re.findall(f".{{0,60}}(?:{FOREIGN_WORDS.get(task, '$^')}).{{0,60}}", text)


def described(result):
    text = methods(sections([result])[0])
    assert_speaks_of(result.method.task, text)
    return text


def page_text(path):
    html = Path(path).read_text().partition('<h2 id="tripod">')[0]
    return re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", html)


def test_every_table_lists_every_task():
    for table in (KINDS, PAGES, VOCABULARY, HEADLINE, YARDSTICKS, BY_TASK):
        assert table.keys() == TASKS.keys()


def test_every_fold_holds_every_stratum(result):
    tested = result.predictions
    for fold in np.unique(tested.split):
        assert set(tested.strata[tested.split == fold]) >= set(range(tested.n_strata))


def test_every_metric_is_measured_everywhere(task, result):
    tunable = TASKS[task].metrics(result.method).keys()
    descriptive = {metric.name for metric in TASKS[task].descriptive(result.final.threshold)}
    assert result.final.inner.keys() == tunable
    assert result.estimates.keys() == tunable | descriptive
    for found in (result.estimates, *result.yardstick_estimates.values()):
        assert found.keys() >= tunable
        assert all(low <= value <= high for value, low, high in found.values())


def test_the_model_and_the_untuned_yardstick_beat_the_baseline(task, result):
    untuned, baseline = (result.yardstick_estimates[key] for key in YARDSTICKS[task])
    name = result.method.metric
    assert min(result.estimate.low, untuned[name].low) > baseline[name].value
    assert (
        result.estimates["calibration_slope"].low < 1 < result.estimates["calibration_slope"].high
    )


def test_a_final_search_that_went_astray_is_named(make_cohort, evaluate):
    def names(seed):
        found = evaluate(
            make_cohort("regression"), task="regression", model="ridge", n_trials=2, seed=seed
        )
        is_far = found.final.inner["r2"] < found.estimate.value - 0.3
        return is_far, "weak-final-model" in [check.name for check in found.checks]

    verdicts = [names(seed) for seed in range(25)]
    assert (True, True) in verdicts and (True, False) not in verdicts
    assert sum(is_named for _, is_named in verdicts) < 5


def test_the_model_answers_for_every_row_but_a_wild_one(task, result, make_cohort):
    table = make_cohort(task, seed=1).drop(columns=["outcome", "days"], errors="ignore")
    table.loc[0, "bmi"] = 9999
    with pytest.warns(UserWarning, match="1 of 180 rows have no prediction"):
        answer = result.predict(table)
    assert (answer.columns[0], answer.columns[-1]) == ("predicted", "note")
    assert answer[1:].notna().all(axis=None) and answer.iloc[0, :-1].isna().all()


def test_a_test_rows_outcome_never_reaches_its_prediction(task, run, make_cohort):
    table = make_cohort(task).assign(fold=np.arange(180) % 2)
    swapped, outcome = table.copy(), table.columns.intersection(["outcome", "days"])
    swapped.loc[::2, outcome] = table.loc[::2, outcome].to_numpy()[::-1]
    given = {"dataset.folds": "fold", "cv.outer": None, "cv.repeats": None, "model": "auto"}
    small = {"n_trials": 5, "cv.inner": 2, "n_jobs": 1, "tracking.enabled": False}
    own = run().method
    posed = {"task": task, "horizon": own.horizon, "dataset.time": own.dataset.time}
    settings = {k: v for k, v in (given | small | posed).items() if v is not None}
    first, second = (nestling.evaluate(each, "outcome", **settings) for each in (table, swapped))
    tested = [each.predictions.take(each.predictions.fold == 0) for each in (first, second)]
    np.testing.assert_array_equal(tested[0].predicted, tested[1].predicted)
    np.testing.assert_array_equal(tested[0].probabilities, tested[1].probabilities)
    assert sum(first.final.member_weights.values()) == pytest.approx(1)
    assert "went into an average" in described(first)


@pytest.mark.parametrize("sampler", choices("sampler"))
def test_every_sampler_tunes_it(run, sampler):
    found = run(sampler=sampler, n_trials=5, **{"cv.outer": 2, "cv.inner": 2})
    assert not found.final.n_failed and found.trials["value"].nunique() > 3


def test_patients_stay_together_and_can_be_the_unit(task, run, make_cohort):
    table = make_cohort(task, 90).loc[np.repeat(np.arange(90), 2)].reset_index(drop=True)
    table["noise"] = np.random.default_rng(0).normal(size=180)
    found = run(
        table.assign(patient=np.arange(180) // 2), "patient", unit="patient", permutations=2
    )
    assert found.n_predictions == 90 and found.permutations.p_value == pytest.approx(1 / 3)
    assert "count patients" in described(found)


@pytest.mark.parametrize(("role", "n_parts"), [("site", 3), ("date", 1)])
def test_sites_dates_subgroups_and_scores(task, make_cohort, posing, role, n_parts):
    table = make_cohort(task, 300).assign(
        centre=np.arange(300) % 3, year=2000 + np.arange(300) % 20
    )
    columns = {"dataset.site": "centre", "dataset.date": "year", "dataset.scores": ["crp2"]}
    found = nestling.evaluate(
        table.assign(crp2=table["crp"].fillna(0)),
        "outcome",
        protocol=f"by_{role}",
        n_trials=2,
        n_jobs=1,
        **{"dataset.subgroups": ["ward"], "cv.repeats": 1, "tracking.enabled": False},
        **posing[task] | columns,
    )
    parts, *_, wards = found.breakdowns
    assert (len(parts.levels), len(wards.levels)) == (n_parts, 3)
    assert all(found.method.metric in level.estimates for level in (*parts.levels, *wards.levels))
    assert bool(parts.pooled) == (role == "site") and found.leads["crp2"].value > 0.05
    assert "“crp2” was used alone" in described(found)


@pytest.mark.parametrize("select", ["kbest", "wrapper"])
def test_selection_keeps_the_strongest_feature(run, select):
    further = {"select.k": 1} if select == "kbest" else {"n_trials": 12}
    found = run(select=select, **further)
    assert found.selection.frequency["bmi"] == 1
    assert select == "wrapper" or found.final.features == ("bmi",)
    described(found)


def test_sample_weights_count(task, run, make_cohort):
    table = make_cohort(task)
    outcome = table.columns.intersection(["outcome", "days"])
    table.loc[::2, outcome] = table.loc[::2, outcome].to_numpy()[::-1]
    weighted = run(table.assign(w=np.tile([0.01, 1], 90)), **{"dataset.weight": "w"})
    assert weighted.estimate.value > run(table).estimate.value + 0.08


def test_dask_gives_the_same_result(run, result):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", dashboard_address=None
    ) as found:
        again = run(compute="dask", **{"compute.address": found.scheduler_address})
    assert again.estimates == result.estimates


@pytest.mark.parametrize("task", ["regression", "survival"])
def test_from_explore_to_the_ward(
    task, make_cohort, posing, folder, call, stored_runs, monkeypatch
):
    """Classification has this in tests/cli, command by command."""
    make_cohort(task).to_csv("own.csv", index=False)
    (other := make_cohort(task, seed=1)).to_csv("other.csv", index=False)
    posed = [f"{key}={value}" for key, value in posing[task].items() if "model" not in key]
    posed += ["dataset.path=own.csv", "dataset.target=outcome", "dataset.subgroups=[ward]"]
    call("explore", *posed)
    assert "Outcome" in page_text("explore.html")

    linear = TASKS[task].untuned_model.name
    posed.append("space.model.alpha.high=30")
    sweep = ["-m", f"model={linear},spline", *posed, *SMALL]
    with monkeypatch.context() as patch:
        patch.setattr(jobs.Job, "result", lambda self: (_ for _ in ()).throw(KeyboardInterrupt))
        assert "Stopped" in call(*sweep, code=130)
    printed = call(*sweep)
    runs = stored_runs()
    assert (len(runs["job"]), len(runs["trial"])) == (2, 2 * 5 * 3)
    assert all(("confusion_matrix" in r.data.tags) == (task == "survival") for r in runs["trial"])

    metric = HEADLINE[task][0]
    printed += call("compare") + call("register", "ours")
    model = nestling.load_model("ours")
    again = [*posed, *SMALL, f"model={model.result.method.model.name}", "tracking.enabled=false"]
    (outcome,) = run_jobs(prepare(settings_of(split_pairs(again))), print, print, whole=True)
    fresh = outcome.result
    assert model.result.estimates == fresh.estimates
    np.testing.assert_allclose(model.result.predictions.weights, fresh.predictions.weights)

    printed += call("validate", "ours", "dataset.path=other.csv", "-o", "outside.html")
    outside = re.search(rf"{metric} +(\S+)", printed.rpartition("ours version 1 on other")[2])
    assert model.result.estimate.low < float(outside[1]) < model.result.estimate.high
    assert "OPTIMISTIC" in call("validate", "ours", "dataset.path=own.csv")
    measured = posing[task].get("dataset.time", "outcome")
    other.assign(**{measured: other[measured] * 4.35}).to_csv("weeks.csv", index=False)
    assert "Convert it to the same unit" in call(
        "validate", "ours", "dataset.path=weeks.csv", code=2
    )
    assert "takes models of classes" in call(
        "recalibrate", "ours", "dataset.path=other.csv", code=2
    )
    call("report", "--learning-curve")
    call("export", "ours")
    for page in ("report.html", "outside.html", "export/model_card.html"):
        assert_speaks_of(task, page_text(page))
    assert_speaks_of(task, printed)

    call("predict", "ours", "other.csv", "--explain")
    written, expected = pd.read_csv("predictions.csv"), model.predict(other)
    served = mlflow.pyfunc.load_model(
        next(folder.glob(f"**/{model.result.run_id}/artifacts/model"))
    )
    numbers = expected.select_dtypes("number").columns
    for answer in (written, served.predict(other)):
        np.testing.assert_allclose(answer[numbers].to_numpy(float), expected[numbers])
    total = written.filter(regex="^(baseline|contribution)").sum(axis=1)
    logits = expected["predicted"] if task == "regression" else np.log(-np.log1p(-expected["risk"]))
    np.testing.assert_allclose(total[logits < 3], logits[logits < 3], atol=1e-6)
