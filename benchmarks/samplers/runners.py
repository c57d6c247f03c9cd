"""Run one sampler on one problem."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import niapy.problems
import numpy as np
import optuna
from niapy.algorithms.basic import CuckooSearch, GeneticAlgorithm, ParticleSwarmAlgorithm
from niapy.task import Task
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import BaseTrial, FixedTrial

from nestling.samplers import CuckooPSOSampler, CuckooSampler, GeneticSampler, PSOSampler
from nestling.samplers.tpe import TPESampler
from nestling.samplers.unit_space import UnitSpace

OURS = {"pso": PSOSampler, "cs": CuckooSampler, "ga": GeneticSampler, "cs_pso": CuckooPSOSampler}
OPTUNA = {
    "random": optuna.samplers.RandomSampler,
    "tpe": TPESampler,
    "optuna_tpe": optuna.samplers.TPESampler,
    "cmaes": partial(optuna.samplers.CmaEsSampler, warn_independent_sampling=False),
}
NIAPY = {
    "NiaPy PSO": ParticleSwarmAlgorithm,
    "NiaPy CS": CuckooSearch,
    "NiaPy GA": GeneticAlgorithm,
}


class Problem(NamedTuple):
    space: dict[str, BaseDistribution]
    loss: Callable[[BaseTrial], float]
    clock: Callable[[], float] = time.process_time


class Run(NamedTuple):
    best: np.ndarray
    """The least loss so far, after each trial."""
    seconds: np.ndarray
    """CPU time so far, the sampler's and the objective's together."""


def run_optuna(sampler: BaseSampler, problem: Problem, n_trials: int, seconds: float = 0) -> Run:
    """Go on until both the trials and the seconds are spent."""
    study, losses, clock = optuna.create_study(sampler=sampler), [], [0.0]
    start = problem.clock()
    while len(losses) < n_trials or clock[-1] < seconds:
        trial = study.ask()
        losses.append(problem.loss(trial))
        study.tell(trial, losses[-1])
        clock.append(problem.clock() - start)
    return Run(np.fmin.accumulate(losses), np.array(clock[1:]))


def run_niapy(name: str, seed: int, problem: Problem, n_trials: int) -> np.ndarray:
    """NiaPy at its defaults, given the same log scales and rounding as ours."""
    space, losses = UnitSpace(problem.space), []

    class UnitCube(niapy.problems.Problem):
        def _evaluate(self, x: np.ndarray) -> float:
            position = space.from_uniform(np.clip(x, 0, 1 - 1e-12))
            losses.append(problem.loss(FixedTrial(space.params_of(space.values_at(position)))))
            return math.inf if math.isnan(losses[-1]) else losses[-1]

    NIAPY[name](seed=seed).run(Task(UnitCube(space.dimension, 0, 1), max_evals=n_trials))
    return np.fmin.accumulate(losses)
