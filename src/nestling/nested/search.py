"""One Optuna study: ask for points, score each one once, and report every trial."""

import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

import optuna

from nestling.components.building import build, class_of
from nestling.errors import NestlingError
from nestling.nested.search_space import SearchSpace
from nestling.results import Trial
from nestling.settings import Method, Params
from nestling.stats.metrics import tuned_metric


class Scorer(Protocol):
    def usable(self, params: Params) -> Params:
        """The values that will really be used, such as k cut down to a small fold."""

    def score(self, trial: Trial) -> Trial:
        """The trial with its value and metrics filled in."""


@contextmanager
def quiet_optuna() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


@quiet_optuna()
def search(
    method: Method,
    space: SearchSpace,
    scorer: Scorer,
    seed: int,
    recorded: Iterable[Trial] = (),
    report: Callable[[Trial], None] = lambda trial: None,
) -> list[Trial]:
    """Run a study. `report` gets each trial as it starts (with no `end`) and as it ends.

    The sampler is seeded, so it asks for the `recorded` points again in the same order. They are
    answered from the record, and a resumed study equals one that never stopped.
    """
    sampler, sign = make_sampler(method, space, seed), tuned_metric(method).sign
    scored = {_point(trial.params): trial for trial in recorded}
    trials: list[Trial] = []
    best, last_gain = -float("inf"), 0

    def objective(asked: optuna.Trial) -> float:
        nonlocal best, last_gain
        trial = _run(Trial(asked.number, space.suggest(asked), time.time()), scorer, scored, report)
        generation = sampler.generation(trial.number) if hasattr(sampler, "generation") else None
        trials.append(trial := replace(trial, end=time.time(), generation=generation))
        report(trial)
        if trial.value is not None and sign * trial.value > best:
            best, last_gain = sign * trial.value, trial.number
        if method.patience and trial.number - last_gain >= method.patience:
            asked.study.stop()
        return float("nan") if trial.value is None else sign * trial.value

    n_trials = method.n_trials if space.distributions else 1
    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, n_trials)
    if all(trial.value is None for trial in trials):
        raise NestlingError(f"All {len(trials)} trials failed. The first: {trials[0].error}")
    return trials


def best_trial(trials: list[Trial], sign: int) -> Trial:
    """The earliest of the trials with the best value. `sign` is the metric's."""
    values = [(-sign * t.value, t.number) for t in trials if t.value is not None]
    return trials[min(values)[1]]


def _point(params: Params) -> str:
    # By text, because 1 and 1.0 mean different things to scikit-learn.
    return repr(params)


def _run(
    trial: Trial, scorer: Scorer, scored: dict[str, Trial], report: Callable[[Trial], None]
) -> Trial:
    try:
        trial = replace(trial, params=scorer.usable(trial.params))
    except Exception as error:
        return _failed(trial, error)
    point = _point(trial.params)
    if point in scored:
        return replace(scored[point], number=trial.number, start=trial.start)
    report(trial)
    try:
        scored[point] = scorer.score(trial)
    except Exception as error:  # a user's classifier may raise anything
        scored[point] = _failed(trial, error)
    return scored[point]


def _failed(trial: Trial, error: Exception) -> Trial:
    message = f"{type(error).__name__}: {' '.join(str(error).split())[:500]}"
    return replace(trial, error=message, traceback="".join(traceback.format_exception(error)))


def is_grid(method: Method) -> bool:
    return class_of(method.sampler) is optuna.samplers.GridSampler


def make_sampler(method: Method, space: SearchSpace, seed: int) -> optuna.samplers.BaseSampler:
    search_space = space.grid(method.n_trials) if is_grid(method) else space.distributions
    return build(method.sampler, seed=seed, n_trials=method.n_trials, search_space=search_space)
