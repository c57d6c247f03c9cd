"""Measure the samplers under constraints: python benchmarks/samplers/constraints.py"""

import argparse
from collections.abc import Callable
from math import pi, sin, sqrt

import numpy as np
import optuna

from nestling import samplers

# Bounds, and a function that returns the loss and then each constraint.
TUNING = {
    "Half-plane": ([(-5, 5)] * 2, lambda x, y: (x * x + y * y, 2 - x - y)),
    "Ball": (
        [(-5, 5)] * 5,
        lambda *x: (sum(v * v for v in x), sum((v - 2) ** 2 for v in x) - 9),
    ),
    "Waves": ([(0, 6)] * 2, lambda x, y: (sin(x) + y, sin(x) * sin(y) + 0.95)),
    "Yes or no": ([(-5, 5)] * 3, lambda *x: (sum(v * v for v in x), float(min(x[:2]) < 1))),
}
HELD_OUT = {
    "Gramacy": (
        [(0, 1)] * 2,
        lambda x, y: (
            x + y,
            1.5 - x - 2 * y - 0.5 * sin(2 * pi * (x * x - 2 * y)),
            x * x + y * y - 1.5,
        ),
    ),
    "G24": (
        [(0, 3), (0, 4)],
        lambda x, y: (
            -x - y,
            -2 * x**4 + 8 * x**3 - 8 * x**2 + y - 2,
            -4 * x**4 + 32 * x**3 - 88 * x**2 + 96 * x + y - 36,
        ),
    ),
    "Truss": (
        [(0.01, 1)] * 2,
        lambda a, b: (
            100 * (2 * sqrt(2) * a + b),
            2 * (sqrt(2) * a + b) / (sqrt(2) * a * a + 2 * a * b) - 2,
            2 * b / (sqrt(2) * a * a + 2 * a * b) - 2,
            2 / (a + sqrt(2) * b) - 2,
        ),
    ),
    "Spring": (
        [(0.05, 0.2), (0.25, 1.3), (2, 15)],
        lambda d, w, n: (
            1000 * (n + 2) * w * d * d,
            1 - w**3 * n / (71785 * d**4),
            (4 * w * w - d * w) / (12566 * (w * d**3 - d**4)) + 1 / (5108 * d * d) - 1,
            1 - 140.45 * d / (w * w * n),
            (d + w) / 1.5 - 1,
        ),
    ),
    "Cantilever": (
        [(1, 20)] * 5,
        lambda *x: (0.0624 * sum(x), np.dot([61, 37, 19, 7, 1], np.power(x, -3.0)) - 1),
    ),
}
SAMPLERS = {
    "random": lambda seed, n_trials: optuna.samplers.RandomSampler(seed=seed),
    "optuna_tpe": lambda seed, n_trials: optuna.samplers.TPESampler(seed=seed),
    "pso": samplers.PSOSampler,
    "cs": samplers.CuckooSampler,
    "ga": samplers.GeneticSampler,
    "cs_pso": samplers.CuckooPSOSampler,
}


def run(
    sampler: optuna.samplers.BaseSampler, bounds: list, function: Callable, n_trials: int
) -> tuple[float, float]:
    """The share of feasible trials, and the best loss among them."""

    def objective(trial: optuna.Trial) -> float:
        point = [trial.suggest_float(f"x{index}", *ends) for index, ends in enumerate(bounds)]
        loss, *constraints = function(*point)
        for index, value in enumerate(constraints):
            trial.set_constraint(str(index), value)
        return loss

    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, n_trials)
    feasible = [t.value for t in study.trials if max(t.constraints.values()) <= 0]
    return len(feasible) / n_trials, min(feasible, default=np.inf)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--samplers", nargs="+", default=list(SAMPLERS))
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for name in options.samplers:
        cells = []
        for problem in (TUNING if options.tuning else HELD_OUT).values():
            made = (SAMPLERS[name](seed=seed, n_trials=150) for seed in range(options.seeds))
            shares, bests = np.array([run(sampler, *problem, 150) for sampler in made]).T
            cells.append(f"{shares.mean():.0%}, {np.median(bests):#.4g}")
            if n_failed := np.isinf(bests).sum():
                cells[-1] += f" ({n_failed} found none)"
        print(f"| `{name}` | " + " | ".join(cells) + " |", flush=True)
