"""What every one of the samplers promises."""

import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from nestling.samplers import CuckooPSOSampler

SPACE = {
    "kernel": CategoricalDistribution(["linear", "rbf", None]),
    "C": FloatDistribution(1e-4, 1e4, log=True),
    "gamma": FloatDistribution(-3, 3),
    "ratio": FloatDistribution(0, 1, step=0.05),
    "k": IntDistribution(1, 1000, log=True),
    "depth": IntDistribution(2, 20, step=3),
}
either_space = pytest.mark.parametrize("space", [SPACE, None], ids=["declared", "learned"])


def pipeline(trial):
    """A conditional space with every kind of distribution. The least loss is 0."""
    loss = math.log10(trial.suggest_float("C", 1e-4, 1e4, log=True) / 0.01) ** 2
    loss += 4 * abs(trial.suggest_float("ratio", 0, 1, step=0.05) - 0.25)
    loss += abs(math.log10(trial.suggest_int("k", 1, 1000, log=True) / 5))
    if trial.suggest_categorical("kernel", ["linear", "rbf", None]) == "rbf":
        return loss + abs(trial.suggest_float("gamma", -3, 3) - 1)
    return loss + 3 + trial.suggest_int("depth", 2, 20, step=3) / 20


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 1) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def fenced_bowl(trial, unit=1.0):
    """The bowl's bottom is infeasible, like 88% of the space. The least feasible loss is 5."""
    loss = bowl(trial)
    trial.set_constraint("x", unit * (3 - trial.params["x"]))
    trial.set_constraint("y", unit * (-1 - trial.params["y"]))
    return loss


def is_feasible(trial):
    return all(value <= 0 for value in trial.constraints.values())


def run(sampler, objective, n_trials, **settings):
    study = optuna.create_study(sampler=sampler, **settings)
    study.optimize(objective, n_trials)
    return study


def points(study):
    return [trial.params for trial in study.trials]


def n_distinct(study):
    return len({tuple(sorted(params.items())) for params in points(study)})


@either_space
def test_every_kind_of_parameter_moves_to_the_optimum(sampler_class, space):
    samplers = [sampler_class(seed=seed, n_trials=150, search_space=space) for seed in range(3)]
    studies = [run(sampler, pipeline, 150) for sampler in samplers]
    assert np.median([study.best_value for study in studies]) < 0.6
    # By chance, 30 of these would be "rbf", and the two medians would be 2 and 1.5.
    late = [params for study in studies for params in points(study)[-30:]]
    assert sum(params["kernel"] == "rbf" for params in late) > 45
    assert np.median([abs(math.log10(params["C"] / 0.01)) for params in late]) < 0.7
    assert np.median([abs(params["gamma"] - 1) for params in late if "gamma" in params]) < 0.7


def test_no_declared_parameter_is_left_to_chance(sampler_class, monkeypatch):
    # Optuna silently replaces an invalid proposal with an independent draw.
    calls = []
    monkeypatch.setattr(sampler_class, "sample_independent", lambda *call: calls.append(call))
    run(sampler_class(seed=0, search_space=SPACE), lambda trial: -pipeline(trial), 80)
    assert not calls


def test_maximising_mirrors_minimising(sampler_class):
    down = run(sampler_class(seed=1), pipeline, 50)
    up = run(sampler_class(seed=1), lambda trial: -pipeline(trial), 50, direction="maximize")
    assert points(up) == points(down)


def test_seeds_differ(sampler_class):
    firsts = [points(run(sampler_class(seed=seed), bowl, 1))[0]["x"] for seed in (0, 1, None, None)]
    assert len(set(firsts)) == 4


@either_space
@pytest.mark.parametrize("stop", [1, 7, 33])
def test_a_reloaded_study_goes_on_as_if_it_had_never_stopped(sampler_class, space, stop):
    def flaky(trial):
        loss = round(pipeline(trial))
        return math.nan if trial.number % 5 == 3 else loss

    whole = run(sampler_class(seed=2, search_space=space), flaky, 45)
    resumed = optuna.create_study(sampler=sampler_class(seed=2, search_space=space))
    resumed.add_trials(whole.trials[:stop])
    resumed.optimize(flaky, 45 - stop)
    assert points(resumed) == points(whole)


def test_a_sampler_can_be_pickled_and_used_for_another_study(sampler_class):
    sampler = sampler_class(seed=3)
    first = run(sampler, bowl, 30, study_name="same")
    run(sampler, pipeline, 30, study_name="same")
    assert points(run(pickle.loads(pickle.dumps(sampler)), bowl, 30)) == points(first)


def test_two_workers_on_one_storage_share_one_population(sampler_class):
    storage = optuna.storages.InMemoryStorage()

    def connect():
        return optuna.create_study(
            storage=storage,
            sampler=sampler_class(seed=4, population_size=5),
            study_name="shared",
            load_if_exists=True,
        )

    workers = [connect(), connect()]
    for turn in range(10):
        workers[turn % 2].optimize(pipeline, 3)
    alone = run(sampler_class(seed=4, population_size=5), pipeline, 30)
    assert points(workers[0]) == points(alone)


def test_another_process_continues_the_search(tmp_path):
    script = """
import sys, optuna
from nestling import samplers
assert not {"mlflow", "hydra", "sklearn", "pandas"} & set(sys.modules)
sampler = samplers.CuckooPSOSampler(seed=5, population_size=3)
study = optuna.load_study(study_name="shared", storage=sys.argv[1], sampler=sampler)
study.optimize(lambda t: t.suggest_float("y", 0, 1) + t.suggest_int("x", 0, 99), 3)
"""

    def objective(trial):
        return trial.suggest_float("y", 0, 1) + trial.suggest_int("x", 0, 99)

    url = f"sqlite:///{tmp_path / 'studies.db'}"
    sampler = partial(CuckooPSOSampler, seed=5, population_size=3)
    study = run(sampler(), objective, 4, storage=url, study_name="shared")
    subprocess.run([sys.executable, "-c", script, url], check=True)
    study.optimize(objective, 3)
    assert points(study) == points(run(sampler(), objective, 10))


@pytest.mark.parametrize("objective", [bowl, fenced_bowl])
def test_the_order_of_telling_does_not_matter(sampler_class, objective):
    def in_batches(order):
        study = optuna.create_study(sampler=sampler_class(seed=6, population_size=4))
        for _ in range(8):
            batch = [(trial := study.ask(), round(objective(trial), 1)) for _ in range(6)]
            for index in order:
                study.tell(*batch[index])
                # Asking what comes next makes the sampler read the trial that was just told.
                study.sampler.infer_relative_search_space(study, study.trials[-1])
        return study

    assert points(in_batches(range(6))) == points(in_batches([5, 2, 0, 4, 1, 3]))


def test_a_trial_that_never_ends_holds_nothing_up(sampler_class):
    study = optuna.create_study(sampler=sampler_class(seed=0, n_trials=100))
    bowl(study.ask())
    study.optimize(bowl, 100)
    assert study.best_value < 0.05


def test_threads(sampler_class):
    study = optuna.create_study(sampler=sampler_class(seed=0, n_trials=160))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: study.optimize(bowl, 40), range(4)))
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 160
    # Thread timing changes the search, so this asks only for better than chance (a median of 19).
    assert np.median([trial.value for trial in study.trials[-60:]]) < 8


@pytest.mark.parametrize("ending", ["nan", "error", "pruned", "infinite"])
def test_unsuccessful_trials_never_lead(sampler_class, ending):
    def objective(trial):
        loss = bowl(trial)
        if trial.params["x"] > -1:
            return loss
        if ending == "error":
            raise ArithmeticError
        if ending == "pruned":
            trial.report(-1000, step=0)
            raise optuna.TrialPruned
        return math.nan if ending == "nan" else math.inf

    study = optuna.create_study(sampler=sampler_class(seed=0, n_trials=100))
    study.optimize(objective, 100, catch=ArithmeticError)
    assert study.best_value < 0.05
    assert sum(params["x"] <= -1 for params in points(study)[50:]) < 12  # 20 by chance


def test_it_keeps_exploring_while_every_trial_fails(sampler_class):
    assert n_distinct(run(sampler_class(seed=0), lambda trial: bowl(trial) * math.nan, 40)) == 40


@pytest.mark.parametrize("values", [(1.0,), (-math.inf, 0.0, 1e308, -1e308)])
def test_flat_and_extreme_objectives(sampler_class, values):
    def objective(trial):
        bowl(trial)
        return values[trial.number % len(values)]

    with np.errstate(all="raise", under="ignore"):
        assert n_distinct(run(sampler_class(seed=0), objective, 60)) == 60


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_search_stays_within_constraints_in_any_unit(sampler_class, unit):
    objective = partial(fenced_bowl, unit=unit)
    studies = [run(sampler_class(seed=seed, n_trials=120), objective, 120) for seed in range(5)]
    assert np.mean([is_feasible(trial) for study in studies for trial in study.trials]) > 0.35
    # TPE reaches 5.6, and random search 9.7.
    assert np.median([study.best_value for study in studies]) < 6.5


def test_less_violation_leads_to_a_tiny_feasible_region(sampler_class):
    def objective(trial):
        loss = bowl(trial)
        trial.set_constraint("near", math.dist(trial.params.values(), (-3, 3)) - 0.2)
        return loss

    # By chance, one trial in 800 is feasible.
    for seed in range(3):
        study = run(sampler_class(seed=seed, n_trials=120), objective, 120)
        assert any(map(is_feasible, study.trials))


def test_constraints_that_hold_change_nothing(sampler_class):
    def objective(trial):
        trial.set_constraint("slack", -(trial.number % 3))
        return pipeline(trial)

    free = run(sampler_class(seed=0), pipeline, 120)
    assert points(run(sampler_class(seed=0), objective, 120)) == points(free)


def test_a_constrained_study_can_be_reloaded_and_maximised(sampler_class):
    whole = run(sampler_class(seed=0), fenced_bowl, 70)
    resumed = optuna.create_study(sampler=sampler_class(seed=0))
    resumed.add_trials(whole.trials[:40])
    resumed.optimize(fenced_bowl, 30)
    up = run(sampler_class(seed=0), lambda trial: -fenced_bowl(trial), 70, direction="maximize")
    assert points(resumed) == points(up) == points(whole)


@pytest.mark.parametrize("violations", [(1,), (math.inf,), (0, 0, 1e308, math.inf, 1e-300)])
def test_flat_and_extreme_constraints(sampler_class, violations):
    def objective(trial):
        bowl(trial)
        trial.set_constraint("c", violations[trial.number % len(violations)])
        return (-math.inf, 0.0, 1e308, math.nan)[trial.number % 4]

    with np.errstate(all="raise", under="ignore"):
        assert n_distinct(run(sampler_class(seed=0), objective, 80)) == 80


def test_an_enqueued_trial_leads_the_population(sampler_class):
    def needle(trial):
        return min(bowl(trial), 1e-6)

    study = optuna.create_study(sampler=sampler_class(seed=0, n_trials=60))
    for params in ({"x": 1.0, "y": -2.0}, {"x": 4.0}):
        study.enqueue_trial(params)
    study.optimize(needle, 60)
    assert points(study)[1]["x"] == 4.0
    assert sum(math.dist(params.values(), (1, -2)) < 1 for params in points(study)[2:]) >= 8


def test_hyperband_sees_one_population(sampler_class):
    pruner = optuna.pruners.HyperbandPruner(max_resource=27)

    def objective(trial):
        trial.report(loss := bowl(trial), step=0)
        trial.should_prune()
        return loss

    with_brackets = run(sampler_class(seed=0), objective, 40, pruner=pruner)
    assert points(with_brackets) == points(run(sampler_class(seed=0), bowl, 40))


def test_a_widened_range_is_searched(sampler_class):
    study = run(sampler_class(seed=0), lambda trial: -trial.suggest_float("x", 0, 1), 20)
    study.optimize(lambda trial: -trial.suggest_float("x", 0, 10), 100)
    assert study.best_params["x"] > 5


def test_no_point_is_repeated_until_a_conditional_grid_is_used_up(sampler_class):
    def objective(trial):
        k = trial.suggest_int("k", 1, 10)
        if trial.suggest_categorical("kernel", ["rbf", "poly"]) == "poly":
            return k + trial.suggest_int("degree", 2, 5)
        return k

    study = run(sampler_class(seed=0), objective, 40)
    assert n_distinct(study) == 40
    study.optimize(objective, 40)
    assert n_distinct(study) == 50


def test_running_trials_are_not_repeated(sampler_class):
    space = {"k": IntDistribution(1, 60)}
    sampler = sampler_class(seed=0, search_space=space)
    study = run(sampler, lambda trial: trial.suggest_int("k", 1, 60), 20)
    for _ in range(20):
        study.ask(space)
    assert n_distinct(study) == 40


def test_a_feature_mask_is_learned_beside_a_number(sampler_class):
    def wrong_bits(trial):
        mask = [trial.suggest_categorical(f"bit{index}", [False, True]) for index in range(30)]
        wrong = sum(bit != (index % 3 == 0) for index, bit in enumerate(mask))
        return wrong + trial.suggest_float("x", 0, 1)

    study = run(sampler_class(seed=0, n_trials=200), wrong_bits, 200)
    assert study.best_value < 3  # random search gets about 8 bits wrong


def test_population_size_follows_budget_and_dimension(sampler_class):
    def size(n_parameters, **settings):
        space = {f"x{index}": FloatDistribution(0, 1) for index in range(n_parameters)}
        sampler = sampler_class(search_space=space, **settings)
        return [sampler.generation(number) for number in range(1000)].count(0)

    assert size(2, n_trials=30) < size(2, n_trials=1000) < size(50, n_trials=1000)
    assert size(700, n_trials=20) <= 10
    assert size(2, n_trials=30, population_size=17) == 17


def test_the_smallest_population_works(sampler_class):
    assert n_distinct(run(sampler_class(seed=0, population_size=2), bowl, 30)) == 30
