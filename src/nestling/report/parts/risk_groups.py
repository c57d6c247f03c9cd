"""Kaplan-Meier curves of patients who were grouped by their predicted risk."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from nestling.data.cells.labels import labels
from nestling.predictions.censoring import EVENT_FREE, kaplan_meier, risk_by, status_at
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.listings import ABSENT
from nestling.report.style import FAINT, canvas, legend_under, line_style
from nestling.results import JobResult

NAMES = {
    2: ("lower half", "higher half"),
    3: ("lowest third", "middle third", "highest third"),
    4: ("lowest quarter", "second quarter", "third quarter", "highest quarter"),
}
EVENTS_A_GROUP = 25
FEWEST_AT_RISK = 10
"""Past this, a curve is noise, and each of its steps is one patient's time."""


class RiskGroup(NamedTuple):
    name: str
    predicted: float
    time: np.ndarray
    event: np.ndarray
    weights: np.ndarray


def grouped(result: JobResult) -> list[RiskGroup]:
    """Each row goes by its mean risk over the repeats."""
    tested, follow_up = result.predictions, result.predictions.details
    _, first, row = np.unique(tested.row, return_index=True, return_inverse=True)
    risk = np.bincount(row, tested.probabilities[:, 1]) / np.bincount(row)
    n_groups = int(np.clip(follow_up.event[first].sum() // EVENTS_A_GROUP, 2, 4))
    place = np.searchsorted(np.quantile(risk, np.arange(1, n_groups) / n_groups), risk)
    found = []
    for index, name in enumerate(NAMES[n_groups]):
        if len(own := first[place == index]):
            mean = float(np.average(risk[place == index], weights=follow_up.weights[own]))
            columns = follow_up.time[own], follow_up.event[own], follow_up.weights[own]
            found.append(RiskGroup(name, mean, *columns))
    return found


def draw_event_free(
    axes: Axes, time: np.ndarray, event: np.ndarray, weights: np.ndarray | None, **style: Any
) -> None:
    times, free = kaplan_meier(time, event, weights)
    is_shown = times <= np.sort(time)[-min(FEWEST_AT_RISK, len(time))]
    axes.step(np.append(0, times[is_shown]), np.append(1, free[is_shown]), where="post", **style)


def draw_risk_groups(axes: Axes, result: JobResult) -> None:
    horizon, column = result.method.horizon or 0, str(result.method.dataset.time)
    axes.axvline(horizon, color=FAINT, linestyle=":", linewidth=1)
    for index, (name, predicted, time, event, weights) in enumerate(grouped(result)):
        style = line_style(index)
        draw_event_free(axes, time, event, weights, label=name, **style)
        axes.plot(horizon, 1 - predicted, "o", color=style["color"], mec="white", ms=6, zorder=9)
    axes.set(
        xlabel=labels([column], 40)[column], ylabel="Event-free", xlim=(0, None), ylim=(0, 1.02)
    )


def risk_groups(name: str, result: JobResult) -> Iterator[Block]:
    figure, (axes,) = canvas(3.3)
    draw_risk_groups(axes, result)
    legend_under(figure, axes)
    unit, horizon = result.method.unit, result.method.horizon or 0
    over = ", as its mean over the repeats" if result.predictions.n_repeats > 1 else ""
    yield Plot(
        "risk_groups",
        figure,
        f"Kaplan-Meier curves of the tested {unit}s, grouped by the risk that {name} gave "
        f"each{over}. A dot is a group's mean prediction at the horizon, and ideally lies on its "
        f"curve. A curve stops where under {FEWEST_AT_RISK} are still followed.",
    )
    yield PageTable(
        f"The risk groups at the horizon of {horizon:.12g}.",
        ["Group", f"{unit.capitalize()}s", "Still at risk", "Predicted risk", "Kaplan-Meier risk"],
        [_row(group, horizon) for group in grouped(result)],
    )


def _row(group: RiskGroup, horizon: float) -> list[str]:
    n_free = int((status_at(horizon, group.time, group.event) == EVENT_FREE).sum())
    risk = risk_by(horizon, group.time, group.event, group.weights)
    observed = f"{risk:.1%}" if n_free or risk == 1 else ABSENT
    return [group.name, f"{len(group.time):,}", f"{n_free:,}", f"{group.predicted:.1%}", observed]
