"""One Optuna study: ask for points, score each one once, and report every trial."""

import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

import optuna

from nestling.components.building import build, class_of
from nestling.errors import NestlingError
from nestling.nested.race import RacePruner
from nestling.nested.search_space import SearchSpace
from nestling.results import Trial
from nestling.settings import Method, Params
from nestling.stats.metrics import tuned_metric


class Scorer(Protocol):
    def usable(self, params: Params) -> Params:
        """The values that will really be used, such as k cut down to a small fold."""

    def score(self, trial: Trial, is_behind: Callable[[float], bool] | None = None) -> Trial:
        """The trial with its value and metrics filled in, unless `is_behind` stops it."""


class _Referee:
    """One trial's reports to Optuna's pruner."""

    def __init__(self, asked: optuna.Trial, sign: int) -> None:
        self._asked, self._sign = asked, sign
        self._verdicts: list[bool] = []
        self._lap = 0

    def __call__(self, value: float) -> bool:
        if self._lap == len(self._verdicts):  # Optuna hears of each checkpoint once.
            self._asked.report(self._sign * value, self._lap)
            self._verdicts.append(self._asked.should_prune())
        self._lap += 1
        return self._verdicts[self._lap - 1]

    def agrees_with(self, record: Trial) -> bool:
        """Whether this race would stop the trial where the recorded race did, or finish it."""
        stop = next((lap for lap, value in enumerate(record.laps) if self(value)), None)
        self._lap = 0
        return stop == (len(record.laps) - 1 if record.stopped else None)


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
    start: Sequence[Params] = (),
) -> list[Trial]:
    """Run a study, from the points in `start`.

    `report` gets each trial as it starts (with no `end`) and as it ends.

    The sampler is seeded, so it asks for the `recorded` points again in the same order. They are
    answered from the record, and a resumed study equals one that never stopped.
    """
    sampler, sign = make_sampler(method, space, seed), tuned_metric(method).sign
    records = {_point(trial.params): trial for trial in recorded}
    seen: dict[str, Trial] = {}
    trials: list[Trial] = []
    best, last_gain = -float("inf"), 0

    def objective(asked: optuna.Trial) -> float:
        nonlocal best, last_gain
        is_given = asked.number < len(start)
        params = space.adopt(asked, start[asked.number]) if is_given else space.suggest(asked)
        trial = Trial(asked.number, params, time.time())
        referee = _Referee(asked, sign) if method.pruner == "race" else None
        trial = _run(trial, scorer, seen, records, referee, report)
        generation = sampler.generation(trial.number) if hasattr(sampler, "generation") else None
        trials.append(trial := replace(trial, end=time.time(), generation=generation))
        report(trial)
        if trial.value is not None and sign * trial.value > best:
            best, last_gain = sign * trial.value, trial.number
        is_stale = method.patience and trial.number - last_gain >= method.patience
        if is_stale and trial.number + 1 >= len(start):
            asked.study.stop()
        if trial.stopped:
            raise optuna.TrialPruned
        return float("nan") if trial.value is None else sign * trial.value

    n_trials = method.n_trials if space.distributions else min(method.n_trials, max(len(start), 1))
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=RacePruner())
    for point in start:
        study.enqueue_trial(space.within(point))
    study.optimize(objective, n_trials)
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
    trial: Trial,
    scorer: Scorer,
    seen: dict[str, Trial],
    records: dict[str, Trial],
    referee: _Referee | None,
    report: Callable[[Trial], None],
) -> Trial:
    """A point that this study has `seen` ends as it did then. `records` are from earlier runs."""
    try:
        trial = replace(trial, params=scorer.usable(trial.params))
    except Exception as error:
        return _failed(trial, error)
    point = _point(trial.params)
    if (
        point not in seen
        and point in records
        and (not referee or referee.agrees_with(records[point]))
    ):
        seen[point] = records[point]
    if point in seen:
        return replace(seen[point], number=trial.number, start=trial.start)
    report(trial)
    try:
        seen[point] = scorer.score(trial, referee)
    except Exception as error:  # a user's classifier may raise anything
        seen[point] = _failed(trial, error)
    return seen[point]


def _failed(trial: Trial, error: Exception) -> Trial:
    message = f"{type(error).__name__}: {' '.join(str(error).split())[:500]}"
    return replace(trial, error=message, traceback="".join(traceback.format_exception(error)))


def is_grid(method: Method) -> bool:
    return class_of(method.sampler) is optuna.samplers.GridSampler


def make_sampler(method: Method, space: SearchSpace, seed: int) -> optuna.samplers.BaseSampler:
    search_space = space.grid(method.n_trials) if is_grid(method) else space.distributions
    return build(method.sampler, seed=seed, n_trials=method.n_trials, search_space=search_space)
