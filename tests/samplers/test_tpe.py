import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.samplers.tpe import TPESampler


def bowl(trial):
    x, n = trial.suggest_float("x", 1e-3, 1e3, log=True), trial.suggest_int("n", 1, 41, step=2)
    kind = trial.suggest_categorical("kind", ["a", None, 2])
    extra = trial.suggest_float("extra", 0.1, 0.3, step=0.1) if kind == "a" else 1
    return np.log(x) ** 2 + (n - 7) ** 2 / 20 + extra


def run(sampler, objective=bowl, n_trials=60, direction="minimize", start=()):
    study = optuna.create_study(sampler=sampler, direction=direction)
    for point in start:
        study.enqueue_trial(point)
    study.optimize(objective, n_trials)
    return study


@given(st.integers(0, 2**32 - 1))
def test_a_longer_study_repeats_a_shorter_one_within_the_space(seed):
    short, long = (run(TPESampler(seed), n_trials=n).trials for n in (15, 20))
    assert [each.params for each in short] == [each.params for each in long[:15]]
    for params in (each.params for each in long):
        assert 1e-3 <= params["x"] <= 1e3 and params["n"] in range(1, 42, 2)
        assert 0.1 <= params.get("extra", 0.1) <= 0.3


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_it_searches_as_well_as_optunas_own(direction, sign):
    def late_loss(kind):
        studies = [run(kind(seed=n), lambda t: sign * bowl(t), 50, direction) for n in range(6)]
        return np.median([sign * each.value for study in studies for each in study.trials[30:]])

    ours = late_loss(TPESampler)
    assert ours < 2 * late_loss(optuna.samplers.TPESampler)
    assert ours < late_loss(optuna.samplers.RandomSampler) / 4


def test_it_keeps_away_from_where_trials_were_pruned():
    def flat_or_pruned(trial):
        if (x := trial.suggest_float("x", 0, 1)) > 0.3:
            raise optuna.TrialPruned
        return float("nan") if trial.number == 12 else x % 0.01

    late = [each for n in range(5) for each in run(TPESampler(n), flat_or_pruned).trials[30:]]
    assert np.mean([each.params["x"] <= 0.3 for each in late]) > 0.6


def test_it_learns_from_enqueued_points():
    def needle(trial):
        return abs(trial.suggest_float("x", 0, 100) - 77)

    start = [{"x": x} for x in range(2, 100, 4)]
    following = [run(TPESampler(n), needle, 26, start=start).trials[-1].value for n in range(20)]
    assert np.median(following) < 3  # At random it is 27.
