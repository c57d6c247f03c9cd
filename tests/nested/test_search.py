import math
from dataclasses import replace

import pytest

from nestling.config.compose import compose_jobs
from nestling.config.from_python import from_python
from nestling.errors import NestlingError
from nestling.nested.search import best_trial, search
from nestling.nested.search_space import SearchSpace
from nestling.settings import MASK

SAMPLERS = ["tpe", "random", "grid", "pso", "cs", "cs_pso", "ga", "cmaes"]


class Bowl:
    """Best at C = 1. It fails on every `failing`-th point."""

    def __init__(self, failing=None):
        self.scored, self.failing = [], failing

    def usable(self, params):
        return params

    def score(self, trial, is_behind=None):
        self.scored.append(trial.params)
        if self.failing and len(self.scored) % self.failing == 0:
            raise ArithmeticError("no luck")
        return replace(trial, value=-abs(math.log(trial.params.get("model.C", 1))))


def run(scorer, recorded=(), n_features=3, **settings):
    method = compose_jobs(from_python({"n_trials": 40} | settings))[0].method
    return search(method, SearchSpace(method, n_features), scorer, 0, recorded)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_only_active_parameters_are_sampled(sampler):
    trials = run(Bowl(), sampler=sampler, space="svm_kernels")
    for params in (trial.params for trial in trials):
        assert ("model.degree" in params) == (params["model.kernel"] == "poly")
        assert ("model.gamma" in params) == (params["model.kernel"] != "linear")
    assert len({trial.params["model.kernel"] for trial in trials}) > 1


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_resumed_study_scores_only_what_is_new_and_ends_the_same(sampler):
    whole, scorer = run(Bowl(), sampler=sampler), Bowl()
    resumed = run(scorer, whole[:17], sampler=sampler)
    assert [(t.params, t.value) for t in resumed] == [(t.params, t.value) for t in whole]
    assert not any(trial.params in scorer.scored for trial in whole[:17])


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_failures_are_recorded_and_the_search_goes_on(sampler):
    trials = run(Bowl(failing=3), sampler=sampler)
    assert len(trials) >= 36
    assert trials[2].error == "ArithmeticError: no luck"
    assert best_trial(trials, 1).value == max(t.value for t in trials if not t.error)


def test_when_every_trial_fails_there_is_one_clear_error():
    with pytest.raises(NestlingError, match=r"All 40 trials failed.*no luck"):
        run(Bowl(failing=1), sampler="pso")


def test_a_point_is_scored_once_but_every_trial_is_kept():
    scorer = Bowl()
    trials = run(scorer, space={"model": {"C": {"choices": [1.0, 2.0]}}})
    assert (len(trials), len(scorer.scored)) == (40, 2)


def test_a_loss_is_minimised():
    trials = run(Bowl(), metric="log_loss")
    assert best_trial(trials, -1).value == min(trial.value for trial in trials)


def test_patience_stops_a_study_that_has_stagnated():
    trials = run(Bowl(), sampler="random", n_trials=500, patience=10)
    assert len(trials) == best_trial(trials, 1).number + 11


def test_a_grid_is_even_in_log_space_and_fits_the_budget():
    space = {
        "model": {"C": {"low": 0.01, "high": 100.0, "log": True}, "degree": {"low": 2, "high": 3}}
    }
    trials = run(Bowl(), sampler="grid", space=space, n_trials=11)
    points = sorted((t.params["model.degree"], t.params["model.C"]) for t in trials)
    assert points == [(d, pytest.approx(10.0**e)) for d in (2, 3) for e in range(-2, 3)]


def test_a_mask_is_never_empty():
    trials = run(Bowl(), sampler="random", select="wrapper", n_features=2)
    assert {trial.params[MASK] for trial in trials} == {"01", "10", "11"}
