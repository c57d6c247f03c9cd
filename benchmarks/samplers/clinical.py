"""Real spaces: the inner AUC of a job's first study, from Nestling's own objective."""

import math
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import optuna
from optuna.trial import BaseTrial
from runners import Problem

from nestling.config.compose import compose_jobs
from nestling.config.from_python import from_python
from nestling.data.load import load
from nestling.nested.objective import Objective
from nestling.nested.plan import make_plan
from nestling.nested.search import Trial
from nestling.nested.search_space import SearchSpace
from nestling.scorers.cache import WORKER_BYTES, Cache
from nestling.scorers.fold import FitError

SPACES = {
    "SVM": {"levels": 100},
    "pipeline": {"levels": 24, "space": "svm_kernels", "select": "kbest"},
}


class InnerLoss:
    """1 - AUC. With `levels`, C and gamma are rounded to that many values each, unknown to the
    sampler, and each point is scored once. Its measured cost is charged to the clock every time."""

    def __init__(self, levels: int | None, **settings: Any) -> None:
        method = compose_jobs(from_python(settings))[0].method
        dataset = load(method.dataset)
        plan = make_plan(method, dataset).studies[0]
        self._objective = Objective(method, dataset, plan.tuning, plan.seed, Cache(WORKER_BYTES))
        self._levels, self._scored, self._charged = levels, {}, 0.0
        self.space = SearchSpace(method, len(dataset.features))
        # Loading the compiled scorers is no part of any point's cost.
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
        for _ in range(100):
            self._score(self.space.suggest(study.ask()))

    def __call__(self, trial: BaseTrial) -> float:
        params = self.space.suggest(trial)
        if not self._levels:
            return self._score(params)
        for name in params.keys() & {"model.C", "model.gamma"}:
            each = self.space.distributions[name]
            ratio = (each.high / each.low) ** (1 / (self._levels - 1))
            params[name] = each.low * ratio ** round(math.log(params[name] / each.low, ratio))
        if (point := repr(params)) in self._scored:
            self._charged += self._scored[point][1]
        else:
            start = time.process_time()
            self._scored[point] = self._score(params), time.process_time() - start
        return self._scored[point][0]

    def clock(self) -> float:
        return time.process_time() + self._charged

    def _score(self, params: dict[str, Any]) -> float:
        try:
            return 1 - self._objective.score(Trial(0, self._objective.usable(params), 0)).value
        except FitError:
            return math.nan


@cache
def inner_auc(levels: int | None = None, **settings: Any) -> Problem:
    loss = InnerLoss(levels, **settings)
    return Problem(loss.space.distributions, loss, loss.clock)


def _problem(dataset: str, space: str, seed: int) -> Problem:
    """Every seed searches the same folds, so that all runs share one best known value."""
    return inner_auc(dataset=dataset, **SPACES[space])


def _named(*cases: tuple[str, str]) -> dict[str, Callable[[int], Problem]]:
    return {" ".join(case): partial(_problem, *case) for case in cases}


TUNING = _named(
    ("hungarian", "SVM"), ("va", "SVM"), ("switzerland", "SVM"), ("liver", "SVM"),
    ("parkinsons", "SVM"), ("hcc", "SVM"), ("hungarian", "pipeline"), ("va", "pipeline"),
    ("parkinsons", "pipeline"), ("cleveland", "pipeline"),
)  # fmt: skip
HELD_OUT = _named(
    ("cleveland", "SVM"), ("ctu_uhb", "SVM"), ("hcc", "pipeline"), ("switzerland", "pipeline")
)
