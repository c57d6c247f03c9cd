"""The tree-structured Parzen estimator, computed by Rustuna for an Optuna study."""

from collections.abc import Sequence
from typing import Any

import optuna
import rustuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

PRUNED = -1e300
"""Only ranks matter. As in Optuna, a pruned trial ranks below all that finished."""


class TPESampler(optuna.samplers.BaseSampler):
    """Optuna's TPE, at a small part of its cost, for one objective and one trial at a time.

    A Rustuna study runs beside the Optuna one: it is asked for each value, and told each result.
    Rustuna's own adapter copies every past trial at each step, which costs more than it saves.
    """

    def __init__(
        self, seed: int | None = None, n_startup_trials: int = 10, multivariate: bool = True
    ) -> None:
        sampler = rustuna.samplers.TPESampler(
            seed=seed, n_startup_trials=n_startup_trials, multivariate=multivariate
        )
        self._twin = rustuna.create_study(direction="maximize", sampler=sampler)

    def before_trial(self, study: optuna.Study, trial: FrozenTrial) -> None:
        if given := trial.system_attrs.get("fixed_params"):
            self._twin.enqueue_trial(given)
        self._asked = self._twin.ask()

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict:
        return {}

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: dict) -> dict:
        return {}

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Any:
        value = suggest(self._asked, name, distribution)
        if isinstance(distribution, FloatDistribution):  # Rounding can take a step past an end.
            return min(max(value, distribution.low), distribution.high)
        return value

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        # Optuna asks no sampler for an enqueued value, so the twin has not yet taken it.
        for name in trial.system_attrs.get("fixed_params", ()):
            if name in trial.distributions:
                suggest(self._asked, name, trial.distributions[name])
        if state == TrialState.PRUNED:
            self._twin.tell(self._asked.number, PRUNED / (1 + len(trial.intermediate_values)))
        elif values is None:
            self._twin.tell(self._asked.number, state=rustuna.trial.TrialState.FAIL)
        else:
            sign = 1 if study.direction == StudyDirection.MAXIMIZE else -1
            self._twin.tell(self._asked.number, sign * values[0])


def suggest(trial: optuna.Trial | rustuna.Trial, name: str, each: Any) -> Any:
    """A value from an Optuna distribution. The two libraries' trials have the same methods."""
    if isinstance(each, CategoricalDistribution):
        return trial.suggest_categorical(name, list(each.choices))
    draw = trial.suggest_int if isinstance(each, IntDistribution) else trial.suggest_float
    return draw(name, each.low, each.high, step=each.step, log=each.log)
