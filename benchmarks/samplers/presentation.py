"""Markdown tables and convergence plots."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from other_targets import Table
from regret import BUDGETS, TIMED, Curves

STYLES = {
    "random": ("#777777", ":"),
    "tpe": ("#000000", "-"),
    "optuna_tpe": ("#000000", "--"),
    "cmaes": ("#CC79A7", "-."),
    "NiaPy PSO": ("#0072B2", "--"),
    "NiaPy CS": ("#009E73", "--"),
    "NiaPy GA": ("#E69F00", "--"),
    "pso": ("#0072B2", "-"),
    "cs": ("#009E73", "-"),
    "ga": ("#E69F00", "-"),
    "cs_pso": ("#D55E00", "-"),
}


def show(title: str, table: Table) -> None:
    columns = list(max(table.values(), key=len))
    print(f"\n{title}\n\n| sampler | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(row.get(column, '') for column in columns)} |", flush=True)


def regret_table(problems: dict[str, Curves], budget: int, unit: float) -> Table:
    """Mean regrets, then one figure for all problems, with a bootstrap interval over seeds.

    Problems differ in scale, so each regret counts as a share of random search's. The figure is
    the sum of a sampler's shares over the sum of TPE's.
    """
    curves = [each[budget] for each in problems.values()]
    finals = {name: np.array([each[name][:, -1] for each in curves]) for name in curves[0]}
    n_seeds = finals["tpe"].shape[1]
    draws = np.random.default_rng(0).integers(n_seeds, size=(2000, n_seeds))

    def against_tpe(name: str, seeds: np.ndarray) -> np.ndarray:
        own, tpe, random = (finals[n][:, seeds].mean(axis=-1) for n in (name, "tpe", "random"))
        return (own / random).sum(axis=0) / (tpe / random).sum(axis=0)

    table: Table = {}
    for name in sorted(finals, key=lambda name: (name not in STYLES, name != TIMED)):
        means = finals[name].mean(axis=1) / unit
        table[name] = {
            problem: np.format_float_positional(mean, 3, fractional=False, trim="-")
            for problem, mean in zip(problems, means, strict=True)
        }
        low, high = np.quantile(against_tpe(name, draws), [0.025, 0.975])
        interval = "" if name == "tpe" else f" ({low:.2f} to {high:.2f})"
        table[name]["times TPE's"] = f"{against_tpe(name, np.arange(n_seeds)):.2f}{interval}"
    return table


def plot(problems: dict[str, Curves], label: str, path: Path) -> None:
    n_columns = -(-len(problems) // 2)
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    grid = figure.subplots(2, n_columns, sharex=True, squeeze=False)
    for axes, (problem, curves) in zip(grid.flat, problems.items(), strict=False):
        for name, (colour, dashes) in STYLES.items():
            mean = curves[BUDGETS[-1]][name].mean(axis=0)
            trials = np.arange(1, len(mean) + 1)
            width = 2.6 if name == "cs_pso" else 1.2
            axes.plot(trials[9:], mean[9:], dashes, color=colour, linewidth=width, label=name)
        axes.set(title=problem, yscale="log")
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel(label)
    for axes in grid[-1]:
        axes.set_xlabel("trials")
    handles, names = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)
