"""Every sampler on one problem, over many seeds."""

import warnings
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import optuna
from runners import NIAPY, OPTUNA, OURS, Problem, run_niapy, run_optuna

BUDGETS = (100, 300)
FIRST_SEED = 1000
"""Lower seeds were seen while the samplers were being designed."""
TIMED = "cs_pso in TPE's time"
UNSCREENED = "cs_pso, n_candidates=1"

Curves = dict[int, dict[str, np.ndarray]]
"""By budget and sampler: the regret of each seed (rows) after each trial (columns)."""


def measure(make: Callable[[int], Problem], n_seeds: int, real: bool) -> tuple[Curves, dict]:
    """The curves, and by budget how many trials the hybrid ran in TPE's time."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)  # This runs in a process of its own.
    warnings.simplefilter("ignore")
    best = {budget: defaultdict(list) for budget in BUDGETS}
    n_timed = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + n_seeds):
        problem = make(seed)
        # The peers do not know their budget, so one long run serves for both.
        runs = {n: run_optuna(kind(seed=seed), problem, BUDGETS[-1]) for n, kind in OPTUNA.items()}
        peers = {name: run.best for name, run in runs.items()}
        peers |= {name: run_niapy(name, seed, problem, BUDGETS[-1]) for name in NIAPY}
        for budget, found in best.items():
            for name, curve in peers.items():
                found[name].append(curve[:budget])
            common = {"seed": seed, "n_trials": budget, "search_space": problem.space}
            for name, kind in OURS.items():
                seconds = runs["tpe"].seconds[budget - 1] if real and name == "cs_pso" else 0
                run = run_optuna(kind(**common), problem, budget, seconds)
                found[name].append(run.best[:budget])
                if seconds:
                    n_timed[budget].append(np.searchsorted(run.seconds, seconds))
                    found[TIMED].append(run.best[[n_timed[budget][-1] - 1]])
            if budget == BUDGETS[0]:
                sampler = OURS["cs_pso"](n_candidates=1, **common)
                found[UNSCREENED].append(run_optuna(sampler, problem, budget).best)
    every = [curve[-1] for found in best.values() for runs in found.values() for curve in runs]
    optimum = min(every) if real else 0
    curves = {
        budget: {name: np.array(runs) - optimum for name, runs in found.items()}
        for budget, found in best.items()
    }
    return curves, {budget: np.mean(counts) for budget, counts in n_timed.items()}
