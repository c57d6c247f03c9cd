"""The Optuna side of every population sampler."""

import abc
import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import scipy
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from nestling.samplers.population import Population
from nestling.samplers.unit_space import UnitSpace, widen
from nestling.samplers.visited import Visited

ASSUMED_BUDGET = 200
FEWEST_GENERATIONS = 7
OPENING, RELATIVE, INDEPENDENT = range(3)
"""Separate streams of random numbers."""


@dataclass(kw_only=True, eq=False)
class PopulationSampler(BaseSampler):
    """A proposal depends only on the seed, the trial's number and the study's other trials.

    Constraints from `trial.set_constraint` are obeyed by the rules of Deb (2000), "An efficient
    constraint handling method for genetic algorithms": a feasible trial beats an infeasible one,
    and of two infeasible trials the one with less violation wins.

    Args:
        seed: Fixes the search. By default every sampler draws its own.
        n_trials: The budget, which sizes the population. The study may run for longer.
        population_size: By default it follows the budget and the number of parameters.
        search_space: Every parameter's distribution, conditional ones included. By default they
            are learned from finished trials.
    """

    seed: int | None = None
    n_trials: int | None = None
    population_size: int | None = None
    search_space: Mapping[str, BaseDistribution] | None = None

    _crowding: ClassVar[float] = 1.0
    """Scales the default population, to suit the algorithm."""

    def __post_init__(self) -> None:
        self._check("n_trials", 1, 10**9, whole=True, optional=True)
        self._check("population_size", 2, 10_000, whole=True, optional=True)
        self._entropy = np.random.SeedSequence(self.seed).entropy
        self._declared = dict(self.search_space or {})
        self._lock = threading.RLock()
        self._study_key: object = None
        self._start(self._declared)

    @abc.abstractmethod
    def _propose(
        self, population: Population, member: int, random: np.random.Generator
    ) -> np.ndarray:
        """Candidates for a member's next position, one a row, the most wanted first."""

    def generation(self, trial_number: int) -> int:
        """The generation that a trial belongs to, counted from 0."""
        return trial_number // self._population.size

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            self._read(study, trial)
            return dict(self._population.space.distributions)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            if self._read_for is not trial:
                self._read(study, trial)
            space = self._population.space
            if not space.dimension:
                return {}
            random = self._random(RELATIVE, trial.number)
            params = space.params_of(self._next_values(trial.number, random))
        return {name: value for name, value in params.items() if name in search_space}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Draw at random a parameter that no finished trial has used yet."""
        self._raise_error_if_multi_objective(study)
        space = UnitSpace({param_name: param_distribution})
        position = space.from_uniform(
            self._random(INDEPENDENT, trial.number, *param_name.encode()).random(1)
        )
        return space.params_of(space.values_at(position))[param_name]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self._entropy, spawn_key=stream))

    def _check(
        self, name: str, low: float, high: float, *, whole: bool = False, optional: bool = False
    ) -> None:
        value = getattr(self, name)
        if value is None and optional:
            return
        is_number = isinstance(value, Integral if whole else Real)
        if not (is_number and low <= value <= high):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"{name} must be {kind} from {low} to {high:,}, not {value!r}.")

    def _next_values(self, number: int, random: np.random.Generator) -> list[float]:
        population, space = self._population, self._population.space
        if number < len(self._opening):
            candidates = self._opening[number : number + 1]
        elif population.elite:
            candidates = self._propose(population, number % population.size, random)
        else:
            candidates = np.full((1, space.dimension), np.nan)
        return self._visited.first_new(space.settle(candidates, random), random)

    def _start(self, distributions: dict[str, BaseDistribution]) -> None:
        space, budget = UnitSpace(distributions), self.n_trials or ASSUMED_BUDGET
        wanted = self._crowding * (math.sqrt(budget) / 2 + math.log2(1 + space.dimension))
        size = self.population_size or max(4, min(round(wanted), budget // FEWEST_GENERATIONS))
        # A default population is small, so it needs two looks at the space to find the best basin.
        n_opening = self.population_size or 2 * size
        self._distributions = distributions
        hypercube = scipy.stats.qmc.LatinHypercube(space.dimension, rng=self._random(OPENING))
        self._opening = space.from_uniform(hypercube.random(n_opening))
        self._population = Population(space, size)
        self._visited = Visited(space)
        self._n_read = 0
        self._unfinished: list[int] = []
        self._read_for: FrozenTrial | None = None

    def _read(self, study: Study, current: FrozenTrial) -> None:
        """Take in the trials that finished since the last call, wherever they ran."""
        self._raise_error_if_multi_objective(study)
        # Hyperband hands over a subclass that hides the other brackets' trials.
        trials = Study.get_trials(study, deepcopy=False)
        study_key = (study.study_name, trials[0].datetime_start)
        if study_key != self._study_key:
            self._study_key = study_key
            self._start(self._declared)

        news = [trials[number] for number in self._unfinished] + trials[self._n_read :]
        distributions = self._distributions
        for trial in news:
            if (
                trial.state.is_finished()
                and not trial.distributions.items() <= distributions.items()
            ):
                distributions = distributions | {
                    name: widen(distributions.get(name, new), new)
                    for name, new in trial.distributions.items()
                }
        if distributions != self._distributions:
            self._start(distributions)
            news = trials

        space = self._population.space
        sign = -1 if study.direction == StudyDirection.MAXIMIZE else 1
        self._unfinished = [trial.number for trial in news if not trial.state.is_finished()]
        for trial in news:
            values = space.values_of(trial.params)
            complete = trial.state == TrialState.COMPLETE
            self._visited.add(values, complete=complete)
            if trial.state.is_finished():
                loss = sign * trial.values[0] if complete else math.inf
                violation = sum(excess for excess in trial.constraints.values() if excess > 0)
                self._population.add(trial.number, space.position_of(values), loss, violation)
        self._n_read, self._read_for = len(trials), current
