"""The tuning score over an SVM's C and gamma."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nestling.nested.designs import design_of
from nestling.report import words
from nestling.report.elements import Block, Plot
from nestling.report.section import Section
from nestling.report.style import canvas, plain_log_ticks
from nestling.results import JobResult
from nestling.stats.metrics import tuned_metric

C, GAMMA, KERNEL = "model.C", "model.gamma", "model.kernel"
TRIALS_A_CELL = 8


def landscape(section: Section) -> Iterator[Block]:
    found = [(job, trials) for job in section.jobs if len(trials := mapped_trials(job.result))]
    if not found:
        return
    # A grid covers the plane evenly, so it makes the better map.
    (name, result), trials = max(found, key=lambda each: _is_grid(each[0].result))
    method, kernel = result.method, trials[KERNEL].iloc[0] if KERNEL in trials else None
    x, y, means = cell_means(trials, _is_grid(result))
    figure, (axes,) = canvas(3.5)
    # The poor end is cut off, or it would leave one colour for every good score.
    is_loss = tuned_metric(method).lower_is_better
    limit = {"vmax" if is_loss else "vmin": np.nanquantile(means, 0.75 if is_loss else 0.25)}
    mesh = axes.pcolormesh(x, y, means.T, cmap="viridis_r" if is_loss else "viridis", **limit)
    bar = figure.colorbar(mesh, extend="max" if is_loss else "min", aspect=25, pad=0.02)
    bar.set_label(f"Mean {tuned_metric(method).label} in tuning")
    noun = design_of(method).study_noun
    for studies, label, marker, size in (
        (result.studies, f"Best in each {noun}", "o", 5),
        ([result.final], "Best on all rows", "*", 12),
    ):
        best = [s.params for s in studies if GAMMA in s.params and s.params.get(KERNEL) == kernel]
        if points := [(params[C], params[GAMMA]) for params in best]:
            looks = {"color": "white", "markeredgecolor": "black", "markeredgewidth": 0.7}
            axes.plot(*np.transpose(points), marker, ms=size, label=label, clip_on=False, **looks)
    axes.set(xscale="log", yscale="log", xlabel="C", ylabel="gamma")
    axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    plain_log_ticks(axes.xaxis)
    plain_log_ticks(axes.yaxis)
    if axes.lines:
        figure.legend(loc="outside lower center", ncols=2)
    others = set(result.final.params) - {C, GAMMA, KERNEL}
    yield Plot(
        "c_by_gamma",
        figure,
        f"{words.capital(tuned_metric(method).label)} in tuning over C and gamma, from "
        f"{len(trials):,} trials of {name}"
        + (f" with the {kernel} kernel" if kernel else "")
        + ". A cell is the mean of its trials"
        + (", whatever their other parameters" if others else "")
        + ". The worst quarter of the cells share one colour."
        + (" Trials that lost the race are left out." if result.final.n_stopped else "")
        + (" White cells have no scored trial." if np.isnan(means).any() else ""),
    )


def _is_grid(result: JobResult) -> bool:
    return str(result.method.sampler.target).endswith("GridSampler")


def mapped_trials(result: JobResult) -> pd.DataFrame:
    """The scored trials that varied both C and gamma, of the kernel that was tried most."""
    assert result.trials is not None
    trials = result.trials.reindex(columns=["value", C, GAMMA]).apply(
        pd.to_numeric, errors="coerce"
    )
    trials = trials[trials["value"].notna() & (trials[C] > 0) & (trials[GAMMA] > 0)]
    if KERNEL in result.trials and len(trials):
        trials = trials.join(result.trials[KERNEL])
        trials = trials[trials[KERNEL] == trials[KERNEL].mode()[0]]
    return trials if trials[[C, GAMMA]].nunique().min() > 1 else trials[:0]


def cell_means(trials: pd.DataFrame, is_grid: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges along C and gamma, and the mean score in each cell (NaN if it is empty)."""
    logs = np.log10(trials[[C, GAMMA]].to_numpy(float))
    edges = [_edges(column, is_grid) for column in logs.T]
    totals = np.histogramdd(logs, edges, weights=trials["value"])[0]
    counts = np.histogramdd(logs, edges)[0]
    return 10 ** edges[0], 10 ** edges[1], totals / np.where(counts, counts, np.nan)


def _edges(values: np.ndarray, is_grid: bool) -> np.ndarray:
    """A grid's lines each get a cell of their own."""
    lines = np.unique(values)
    if not is_grid:
        cells = int(np.clip(np.sqrt(len(values) / TRIALS_A_CELL), 6, 16))
        return np.linspace(lines[0], lines[-1], cells + 1)
    between = (lines[1:] + lines[:-1]) / 2
    return np.concatenate([[2 * lines[0] - between[0]], between, [2 * lines[-1] - between[-1]]])
