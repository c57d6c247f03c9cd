import json

import numpy as np
import pytest

from nestling.config.compose import compose_jobs
from nestling.config.from_python import from_python
from nestling.data.load import from_frame
from nestling.nested.objective import Objective
from nestling.nested.plan import make_plan
from nestling.nested.search import search
from nestling.nested.search_space import SearchSpace
from nestling.scorers.cache import Cache


class Counting(Objective):
    n_scored = 0

    def score(self, trial, is_behind=None):
        self.n_scored += 1
        return super().score(trial, is_behind)


def ends(trials):
    return [(t.params, t.value, t.stopped, t.metrics) for t in trials]


@pytest.fixture(scope="module")
def run(make_table):
    table = make_table(150)

    def study(recorded=(), **settings):
        given = {"dataset": "file", "pruner": "race", "n_trials": 40, "cv.inner_repeats": 1}
        method = compose_jobs(from_python(given | settings))[0].method
        dataset = from_frame(table, "outcome", None, method.dataset)
        plan = make_plan(method, dataset).studies[-1]
        objective = Counting(method, dataset, plan.tuning, plan.seed, Cache(2**24))
        return search(method, SearchSpace(method, 5), objective, 0, recorded), objective.n_scored

    return study


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss", "balanced_accuracy"])
def test_losers_are_stopped_and_the_others_score_as_without_a_race(run, metric):
    raced, whole = (run(sampler="random", metric=metric, pruner=p)[0] for p in ("race", "none"))
    stopped = [trial for trial in raced if trial.stopped]
    assert len(stopped) > 10 and not any(trial.stopped for trial in whole)
    for trial in raced:
        assert trial.value == (None if trial.stopped else whole[trial.number].value)
    for trial in stopped:
        assert np.sum(trial.matrix) == 30 * int(trial.stopped.split()[1])
    best = min if metric == "log_loss" else max
    leaders = [best(t.value for t in trials if t.value is not None) for trials in (raced, whole)]
    assert leaders[0] == pytest.approx(leaders[1], abs=0.01)


@pytest.mark.parametrize("sampler", ["tpe", "random", "grid", "pso", "cs", "cs_pso", "ga", "cmaes"])
def test_a_race_resumes_to_the_same_end(run, sampler):
    whole, n_scored = run(sampler=sampler)
    resumed, n_again = run(whole[:20], sampler=sampler)
    assert ends(resumed) == ends(whole)
    assert n_again == n_scored - len({repr(trial.params) for trial in whole[:20]})


def test_another_races_verdicts_are_not_taken_over(run):
    space = {
        "model": {
            "C": {"choices": [0.001, 0.01, 0.1, 1, 10, 100]},
            "gamma": {"choices": [0.01, 0.1, 1, 5]},
        }
    }
    other = run(sampler="grid", space=space)[0]
    assert ends(run(other, sampler="random", space=space)[0]) == ends(
        run(sampler="random", space=space)[0]
    )


def test_a_stopped_trial_is_logged_and_marked(folder, make_table, evaluate, stored_runs):
    result = evaluate(make_table(), pruner="race", n_trials=20, **{"tracking.enabled": True})
    runs = stored_runs()["trial"]
    stopped = [run.data for run in runs if "nestling.stopped" in run.data.tags]
    assert len(runs) == 80 and {run.info.status for run in runs} == {"FINISHED"}
    assert len(stopped) == result.trials["stopped"].notna().sum() > 0
    for data in stopped:
        assert "roc_auc" in data.metrics and "Tuned roc_auc" not in data.metrics
        assert np.sum(json.loads(data.tags["confusion_matrix"])["matrix"]) < 35
    assert "failed-trials" not in [check.name for check in result.checks]
    assert (
        sum(t.state.name == "PRUNED" for t in result.to_optuna().trials) == result.final.n_stopped
    )
