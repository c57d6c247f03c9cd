"""Cost per trial, Cleveland's feature subsets, and outer scores."""

import itertools

import numpy as np
from clinical import inner_auc
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import BaseTrial, FixedTrial
from runners import OPTUNA, OURS, Problem, run_optuna

import nestling

Table = dict[str, dict[str, str]]
"""Cells by row and column."""


def cost() -> Table:
    """Milliseconds of ask, suggest and tell, over the 100 trials up to each mark; median of 3."""
    numbers = {name: FloatDistribution(-1, 1) for name in "xyz"}
    bits = {f"bit{index}": CategoricalDistribution([False, True]) for index in range(50)}

    def bowl(trial: BaseTrial) -> float:
        return sum(trial.suggest_float(name, -1, 1) ** 2 for name in numbers)

    def masked(trial: BaseTrial) -> float:
        return bowl(trial) + sum(trial.suggest_categorical(name, (False, True)) for name in bits)

    def timed(name: str, problem: Problem, marks: list[int]) -> list[str]:
        kind = (OPTUNA | OURS)[name]
        runs = [run_optuna(kind(seed=seed), problem, marks[-1]).seconds for seed in range(3)]
        clock = np.pad(runs, ((0, 0), (1, 0)))
        return [f"{10 * np.median(clock[:, n] - clock[:, n - 100]):.2f}" for n in marks]

    table = {}
    for name in ("random", "tpe", "optuna_tpe", *OURS):
        marks = [100, 1000] if "tpe" in name else [100, 1000, 5000]
        cells = timed(name, Problem(numbers, bowl), marks)
        table[name] = {f"trial {n:,}": cell for n, cell in zip(marks, cells, strict=True)}
        table[name]["50 more bits, trial 200"] = timed(
            name, Problem(numbers | bits, masked), [200]
        )[0]
    return table


def subsets(n_seeds: int) -> Table:
    """Score every subset with a fixed SVM, then see how soon each sampler finds a top one."""
    problem = inner_auc(dataset="cleveland", space="none", select="wrapper")
    masks = list(itertools.product((False, True), repeat=len(problem.space)))[1:]
    losses = {
        mask: problem.loss(FixedTrial(dict(zip(problem.space, mask, strict=True))))
        for mask in masks
    }
    n_top = len(masks) // 1000
    bar = sorted(losses.values())[n_top - 1]

    def look_up(trial: BaseTrial) -> float:
        mask = tuple(trial.suggest_categorical(name, (False, True)) for name in problem.space)
        return losses.get(mask, np.nan)

    table = {}
    for name in ("random", *OURS):
        given = {"n_trials": 500, "search_space": problem.space} if name in OURS else {}
        samplers = [(OPTUNA | OURS)[name](seed=seed, **given) for seed in range(n_seeds)]
        best = np.array(
            [run_optuna(s, Problem(problem.space, look_up), 500).best for s in samplers]
        )
        needed = np.median(np.where(best[:, -1] <= bar, (best <= bar).argmax(axis=1) + 1, np.inf))
        n_reached = (best[:, -1] <= bar).sum()
        table[name] = {
            f"seeds in the top {n_top} of {len(masks):,}": f"{n_reached} of {n_seeds}",
            "median trials to get there": f"{needed:.0f}" if needed <= 500 else "over 500",
            "seeds that found the best": str((best[:, -1] == min(losses.values())).sum()),
        }
    return table


def outer() -> Table:
    """A default SVM job for each sampler. All share their outer splits."""
    table: Table = {}
    for dataset in ("parkinsons", "cleveland", "hcc"):
        for name in ("random", "tpe", *OURS):
            result = nestling.evaluate(
                dataset=dataset,
                sampler=name,
                impute="median",
                pruner="none",
                tracking={"enabled": False},
            )
            table.setdefault(name, {})[dataset] = str(result.estimate)
    return table
