"""A job's search space: the declared ranges that apply to its pipeline, as Optuna sees them."""

import math
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from nestling.settings import MASK, STEPS, Method, Params, Range


class SearchSpace:
    def __init__(self, method: Method, n_features: int) -> None:
        self.ranges: dict[str, Range] = {}
        self._needs: dict[str, dict[str, list]] = {}
        """For each range, the values that other sampled parameters must have."""
        for step in STEPS:
            # Ranges for a step that is switched off are ignored, so one space serves a sweep.
            if fixed := method.fixed(step):
                self._add(step, getattr(method.space, step), fixed)
        if method.select.method == "kbest" and method.select.k is None:
            self.ranges.setdefault("select.k", Range(low=1, high=n_features))
        wrapper = method.select.method == "wrapper"
        self._bits = [f"select.{index}" for index in range(n_features if wrapper else 0)]
        self.distributions = {name: _distribution(each) for name, each in self.ranges.items()}
        self.distributions |= dict.fromkeys(self._bits, CategoricalDistribution([False, True]))

    def _add(self, step: str, ranges: dict[str, Range], fixed: dict[str, Any]) -> None:
        for name, each in ranges.items():
            when = {k: v if isinstance(v, list) else [v] for k, v in each.when.items()}
            if all(other in ranges or fixed[other] in values for other, values in when.items()):
                self.ranges[f"{step}.{name}"] = each
                self._needs[f"{step}.{name}"] = {
                    f"{step}.{k}": when[k] for k in when if k in ranges
                }

    def suggest(self, trial: optuna.Trial) -> Params:
        params: Params = {}
        for name in self.ranges:
            needs = self._needs.get(name, {}).items()
            if all(other in params and params[other] in values for other, values in needs):
                params[name] = _suggest(trial, name, self.distributions[name])
        if self._bits:
            mask = [trial.suggest_categorical(name, (False, True)) for name in self._bits]
            if not any(mask):
                mask[trial.number % len(mask)] = True
            params[MASK] = "".join("01"[bit] for bit in mask)
        return params

    def grid(self, n_trials: int) -> dict[str, list]:
        """The finest even grid with at most `n_trials` points. Choices are always all kept."""
        sizes = {name: 1 for name, each in self.ranges.items() if each.choices is None}

        def axes(sizes: dict[str, int]) -> dict[str, list]:
            return {name: _axis(d, sizes.get(name, 0)) for name, d in self.distributions.items()}

        growing = list(sizes)
        while growing:
            name = growing.pop(0)
            finer = sizes | {name: sizes[name] + 1}
            if finer[name] <= n_trials >= math.prod(map(len, axes(finer).values())):
                sizes = finer
                growing.append(name)
        return axes(sizes)


def _distribution(each: Range) -> BaseDistribution:
    if each.choices is not None:
        return CategoricalDistribution(each.choices)
    assert each.low is not None and each.high is not None
    step = each.step or 1
    if isinstance(each.low, int) and isinstance(each.high, int) and isinstance(step, int):
        return IntDistribution(each.low, each.high, log=each.log, step=step)
    return FloatDistribution(each.low, each.high, log=each.log, step=each.step)


def _suggest(trial: optuna.Trial, name: str, each: Any) -> Any:
    if isinstance(each, CategoricalDistribution):
        return trial.suggest_categorical(name, each.choices)
    suggest = trial.suggest_int if isinstance(each, IntDistribution) else trial.suggest_float
    return suggest(name, each.low, each.high, step=each.step, log=each.log)


def _axis(each: Any, size: int) -> list:
    if isinstance(each, CategoricalDistribution):
        return list(each.choices)
    spaced = np.geomspace if each.log else np.linspace
    values = spaced(each.low, each.high, size) if size > 1 else spaced(each.low, each.high, 3)[1:2]
    if each.step:
        values = each.low + np.round((values - each.low) / each.step) * each.step
    kind = int if isinstance(each, IntDistribution) else float
    return [kind(value) for value in np.unique(np.clip(values, each.low, each.high))]
