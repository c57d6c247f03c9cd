"""Each algorithm against its definition, and each parameter against its description."""

import inspect
from pathlib import Path

import numpy as np
import optuna
import pytest
import yaml
from optuna.distributions import CategoricalDistribution, FloatDistribution
from scipy.stats import levy_stable

from nestling import samplers
from nestling.samplers.moves import levy, mutate
from nestling.samplers.population import Population
from nestling.samplers.surrogate import lower_bounds
from nestling.samplers.unit_space import UnitSpace

BITS = {f"bit{index:02}": CategoricalDistribution([False, True]) for index in range(40)}


def population_of(space, positions, losses, size=2):
    population = Population(UnitSpace(space), size)
    for number, (position, loss) in enumerate(zip(positions, losses, strict=True)):
        population.add(number, list(position), loss)
    return population


@pytest.mark.parametrize("beta", [1.0, 1.5])
def test_levy_steps_have_the_tails_of_the_stable_law(beta):
    steps = levy(beta, (400_000,), np.random.default_rng(0))
    assert (steps > 15).mean() == pytest.approx(levy_stable.sf(15, beta, 0), rel=0.1)


def test_bits_flip_at_the_mutation_rate():
    flipped = mutate(UnitSpace(BITS), np.ones((500, 40)), 0.1, np.random.default_rng(0))
    assert set(flipped.flat) == {0, 1}
    assert 1 - flipped.mean() == pytest.approx(0.1, abs=0.01)


def test_the_average_swarm_move_is_the_textbook_one():
    # Member 1 was best at 0.2, then went from 0.3 to 0.4. Member 0 leads at 0.9.
    positions = [[0.9], [0.2], [0.5], [0.3], [0.5], [0.4]]
    population = population_of({"x": FloatDistribution(0, 1)}, positions, [0, 1, 5, 5, 5, 5])
    sampler = samplers.PSOSampler(w=0.7, c1=2, c2=1)
    moves = sampler._swarm_moves(population, 1, 20_000, np.random.default_rng(0))
    assert moves.mean() == pytest.approx(0.4 + 0.7 * 0.1 - 2 / 2 * 0.2 + 1 / 2 * 0.5, abs=0.005)


def test_an_abandoned_nest_is_rebuilt_near_the_best():
    space = {"x": FloatDistribution(0, 1)}
    population = population_of(space, [[0.6], [0.4]], [0, 1])
    eggs = samplers.CuckooSampler(pa=1)._eggs(population, 1, 2000, np.random.default_rng(0))
    assert np.quantile(eggs, [0, 0.5, 1]) == pytest.approx([0.4, 0.6, 0.8], abs=0.02)


@pytest.mark.parametrize(("crossover_rate", "shares"), [(0, (0, 0)), (1, (0.4, 0.6))])
def test_a_child_takes_half_of_its_bits_from_the_second_parent(crossover_rate, shares):
    population = population_of(BITS, [[0] * 40, [1] * 40], [0, 1])
    sampler = samplers.GeneticSampler(
        tournament_size=100, crossover_rate=crossover_rate, mutation_rate=0
    )
    random = np.random.default_rng(0)
    children = np.array([sampler._propose(population, 0, random) for _ in range(20)])
    assert shares[0] <= children.mean() <= shares[1]
    assert children.mean(axis=-1).max() < 0.8


def test_leaders_and_the_losses_that_models_see_follow_debs_rules():
    population = Population(UnitSpace({"x": FloatDistribution(0, 1)}), 2)
    trials = [(-9, 2), (50, 0), (7, 1), (-5, 0.5), (-99, 3), (60, 0), (np.inf, 0)]
    for number, (loss, violation) in enumerate(trials):
        population.add(number, [number / 10], loss, violation)
    assert population.elite == [1, 5, 3, 2, 0, 4]
    assert (population.best_of(0), population.best_of(1)) == (2, 1)
    assert list(population.remembered()[1].argsort()) == [*population.elite, 6]


def test_the_model_matches_scikit_learn():
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RationalQuadratic

    random = np.random.default_rng(0)
    known, candidates = random.random((21, 2)), random.random((9, 2))
    losses = ((known - 0.3) ** 2).sum(axis=1)
    population = population_of(dict.fromkeys("xy", FloatDistribution(0, 1)), known, losses)

    points = np.concatenate([known, candidates]) - known[losses.argmin()]
    points /= np.sqrt((points**2).mean(axis=0))
    logs = np.log(losses - losses.min() + np.median(losses - losses.min()))
    model = GaussianProcessRegressor(RationalQuadratic(0.7, 1), alpha=3e-4, optimizer=None)
    model.fit(points[:21], (logs - logs.mean()) / logs.std())
    mean, deviation = model.predict(points[21:], return_std=True)
    assert lower_bounds(population, candidates) == pytest.approx(mean - deviation, abs=1e-6)


def test_the_hybrid_runs_without_its_model():
    sampler = samplers.CuckooPSOSampler(seed=0, n_trials=100, n_candidates=1)
    study = optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: abs(trial.suggest_float("x", -9, 9) - 1), 100)
    assert np.median([trial.value for trial in study.trials[50:]]) < 2  # 4.5 by chance


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("PSOSampler", {"population_size": 1}),
        ("PSOSampler", {"population_size": 2.5}),
        ("PSOSampler", {"w": None}),
        ("CuckooSampler", {"pa": 1.5}),
        ("CuckooSampler", {"beta": 2}),
        ("CuckooPSOSampler", {"c1": -1}),
        ("CuckooPSOSampler", {"pa": float("nan")}),
        ("GeneticSampler", {"mutation_rate": "high"}),
        ("GeneticSampler", {"n_trials": 0}),
    ],
)
def test_a_bad_setting_is_named(name, setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} must be"):
        getattr(samplers, name)(**setting)


@pytest.mark.parametrize("choice", ["pso", "cs", "cs_pso", "ga"])
def test_the_config_lists_every_parameter_at_its_default(choice):
    file = Path(__file__).parents[2] / "conf" / "sampler" / f"{choice}.yaml"
    config = yaml.safe_load(file.read_text(encoding="utf-8"))
    kind = getattr(samplers, config.pop("_target_").rpartition(".")[2])
    defaults = {name: each.default for name, each in inspect.signature(kind).parameters.items()}
    assert defaults == config | dict.fromkeys(["seed", "n_trials", "search_space"])
