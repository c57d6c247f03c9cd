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

from nestling.pipeline import templates
from nestling.pipeline.steps import steps_of
from nestling.results import JobResult
from nestling.samplers.tpe import suggest
from nestling.settings import MASK, Method, Params, Range


def fixed_parameters(method: Method) -> Params:
    """All that could be tuned in the steps that are on, and in the model, with its value if not."""
    owners = {step.name: step.parameters(method) for step in steps_of(method)}
    owners["model"] = templates.parameters(method.model)
    return {f"{step}.{k}": v for step, own in owners.items() for k, v in own.items()}


def declared_ranges(method: Method, n_features: int) -> dict[str, Range]:
    """In the pipeline's order. Those of a step that is off are left out, to serve a sweep."""
    steps = steps_of(method)
    ranges: dict[str, Range] = {}
    for name in [*(step.name for step in steps), "model"]:
        ranges |= {f"{name}.{k}": v for k, v in method.space.steps.get(name, {}).items()}
    for step in steps:
        for name, each in step.implied_ranges(method, n_features).items():
            ranges.setdefault(f"{step.name}.{name}", each)
    return ranges


def searched_ranges(result: JobResult) -> dict[str, Range]:
    """Those that some trial drew from. This needs no import of the model's class."""
    tried = {key for study in [result.final, *result.studies] for key in study.params}
    if result.trials is not None:
        tried |= set(result.trials.columns)
    declared = declared_ranges(result.method, len(result.data.features))
    return {key: each for key, each in declared.items() if key in tried}


def varied_ranges(result: JobResult) -> dict[str, Range]:
    """A range of one value is only a way to fix an argument."""
    return {
        key: each
        for key, each in searched_ranges(result).items()
        if (len(each.choices) > 1 if each.choices else each.low != each.high)
    }


class SearchSpace:
    def __init__(self, method: Method, n_features: int) -> None:
        self.ranges: dict[str, Range] = {}
        self._needs: dict[str, dict[str, list]] = {}
        """For each range, the values that other sampled parameters must have."""
        declared, fixed = declared_ranges(method, n_features), fixed_parameters(method)
        for key, each in declared.items():
            step = key.partition(".")[0]
            when = {f"{step}.{k}": v if isinstance(v, list) else [v] for k, v in each.when.items()}
            if key in fixed and all(k in declared or fixed[k] in v for k, v in when.items()):
                self.ranges[key] = each
                self._needs[key] = {k: v for k, v in when.items() if k in declared}
        wrapper = method.select.method == "wrapper"
        self._bits = [f"select.{index}" for index in range(n_features if wrapper else 0)]
        self.distributions = {name: distribution_of(each) for name, each in self.ranges.items()}
        self.distributions |= dict.fromkeys(self._bits, CategoricalDistribution([False, True]))

    def suggest(self, trial: optuna.Trial) -> Params:
        params: Params = {}
        for name in self.ranges:
            needs = self._needs.get(name, {}).items()
            if all(other in params and params[other] in values for other, values in needs):
                params[name] = suggest(trial, name, self.distributions[name])
        if self._bits:
            mask = [trial.suggest_categorical(name, (False, True)) for name in self._bits]
            if not any(mask):
                mask[trial.number % len(mask)] = True
            params[MASK] = "".join("01"[bit] for bit in mask)
        return params

    def within(self, point: Params) -> Params:
        """The part of a given point that lies in the space."""
        return {k: v for k, v in point.items() if k in self.ranges and self.ranges[k].holds(v)}

    def adopt(self, trial: optuna.Trial, point: Params) -> Params:
        """Let the sampler learn from a given point, whose `within` part has been enqueued."""
        for name in self.within(point):
            suggest(trial, name, self.distributions[name])
        return dict(point)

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


def distribution_of(each: Range) -> BaseDistribution:
    if each.choices is not None:
        return CategoricalDistribution(each.choices)
    assert each.low is not None and each.high is not None
    if each.is_integer:
        return IntDistribution(
            int(each.low), int(each.high), log=each.log, step=int(each.step or 1)
        )
    return FloatDistribution(each.low, each.high, log=each.log, step=each.step)


def _axis(each: Any, size: int) -> list:
    if isinstance(each, CategoricalDistribution):
        return list(each.choices)
    spaced = np.geomspace if each.log else np.linspace
    values = spaced(each.low, each.high, size) if size > 1 else spaced(each.low, each.high, 3)[1:2]
    if each.step:
        values = each.low + np.round((values - each.low) / each.step) * each.step
    kind = int if isinstance(each, IntDistribution) else float
    return [kind(value) for value in np.unique(np.clip(values, each.low, each.high))]
