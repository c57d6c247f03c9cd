"""An additive model of one event's risk as rulers, to be read with a pencil."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nestling.data.cells.labels import labels, width
from nestling.explaining.equation import Equation
from nestling.explaining.points_score import seen_values
from nestling.predictor.inputs import Input
from nestling.report.elements import Plot
from nestling.report.style import BLUE, canvas, name_rows

RISKS = (0.5, 0.1, 0.9, 0.01, 0.99, 0.3, 0.7, 0.05, 0.95, 0.2, 0.8, 0.4, 0.6, 0.02, 0.001, 0.005)
"""In the order in which they get room."""
CHARACTER = 1.15
"""A character's width, in points of the top ruler."""


class Ruler(NamedTuple):
    name: str
    ends: tuple[float, float]
    ticks: list[tuple[float, str]]
    """Each one's place and label, the most wanted first."""
    needs_all: bool = False
    """A number can be read between two ticks, and a category cannot."""


def nomogram(equation: Equation, units: Mapping[str, str]) -> Plot:
    features = [list(_rulers(equation, each, units)) for each in equation.model.inputs]
    lows = [min(min(ruler.ends) for ruler in own) for own in features]
    spans = [max(max(r.ends) for r in own) - low for own, low in zip(features, lows, strict=True)]
    scale = 100 / max(spans)
    shown = [index for index, span in enumerate(spans) if span * scale >= 1]
    rulers = [_counting("Points", 100, 100)]
    for index in shown:
        for ruler in features[index]:
            rulers += _with_room(_moved(ruler, lows[index], scale))
    # One that is left out is taken at its middle.
    idle = sum(span / 2 for index, span in enumerate(spans) if index not in shown)
    base, total = equation.intercept[0] + sum(lows) + idle, sum(spans[i] for i in shown)
    total = min(total, max(equation.model.rule.logit_of(0.995) - base, total / 4))
    rulers += [_counting("Total points", total * scale, 100), _risks(equation, base, total)]

    figure, (axes,) = canvas(0.3 + 0.36 * len(rulers))
    name_rows(axes, [ruler.name for ruler in rulers])
    axes.set(xlim=(-5, 105), xticks=[])
    axes.spines["bottom"].set_visible(False)
    for place in range(0, 101, 10):
        axes.vlines(place, 0, len(rulers) - 2.6, color="#E8E8E8", linewidth=0.5, zorder=0)
    for row, ruler in enumerate(rulers):
        _draw(axes, row, ruler, BLUE if 0 < row < len(rulers) - 2 else "black")
    left_out = len(features) - len(shown)
    return Plot(
        "nomogram",
        figure,
        "A nomogram, for patients with no missing value. Read each predictor's points from the top "
        "ruler, add them up, and read the risk under the total. A predictor with several rulers "
        "counts once, on the one that has its value. These points are not those of the points "
        "score."
        + (f" Predictors worth under a point are left out: {left_out}." if left_out else ""),
    )


def _rulers(equation: Equation, feature: Input, units: Mapping[str, str]) -> Iterator[Ruler]:
    """A feature's rulers, in logits: one for each stretch where its effect keeps its direction."""
    name = feature.name + (f" ({units[feature.name]})" if feature.name in units else "")
    values = seen_values(feature)

    def effect(at: np.ndarray) -> np.ndarray:
        return equation.effect(feature, at)[:, 0]

    if feature.levels:
        values, short = np.arange(len(feature.levels), dtype=float), labels(feature.levels, 18)
        ticks = list(zip(effect(values), short.values(), strict=True))
        yield Ruler(name, (min(ticks)[0], max(ticks)[0]), ticks, needs_all=True)
        return
    turns = np.flatnonzero(np.diff(np.diff(effect(values)) > 0)) + 1
    for first, last in zip([0, *turns], [*turns, len(values) - 1], strict=True):
        low, high = values[first], values[last]
        marks = values[first : last + 1] if feature.usual.shares else _round_numbers(low, high)
        marks = np.concatenate([[low, high], marks[(marks > low) & (marks < high)]])
        places = effect(marks)
        stretch = f", {low:.12g} to {high:.12g}" if len(turns) else ""
        ticks = [(at, f"{mark:.10g}") for at, mark in zip(places, marks, strict=True)]
        yield Ruler(name + stretch, (places[0], places[1]), ticks)


def _round_numbers(low: float, high: float) -> np.ndarray:
    """The roundest first."""
    found = [MaxNLocator(n, steps=[1, 2, 5, 10]).tick_values(low, high) for n in (3, 6, 14)]
    return np.array(list(dict.fromkeys(np.concatenate(found).round(12) + 0.0)))


def _moved(ruler: Ruler, low: float, scale: float) -> Ruler:
    start, end = ((each - low) * scale for each in ruler.ends)
    return ruler._replace(
        ends=(start, end), ticks=[((at - low) * scale, s) for at, s in ruler.ticks]
    )


def _counting(name: str, most: float, length: float) -> Ruler:
    marks = [each for each in _round_numbers(0, most) if 0 <= each <= most]
    return Ruler(name, (0, length), [(each * length / most, f"{each:g}") for each in marks])


def _risks(equation: Equation, base: float, total: float) -> Ruler:
    rule = equation.model.rule
    ticks = [((rule.logit_of(risk) - base) * 100 / total, f"{risk:g}") for risk in RISKS]
    if sum(0 <= at <= 100 for at, _ in ticks) < 3:  # The model is nearly flat.
        risks = _round_numbers(*rule.risk_of(np.array([base, base + total])))
        ticks = [((rule.logit_of(risk) - base) * 100 / total, f"{risk:g}") for risk in risks]
    name = f"Risk of “{equation.model.classes[1]}”"
    return Ruler(name, (0, 100), [tick for tick in ticks if 0 <= tick[0] <= 100])


def _with_room(ruler: Ruler) -> Iterator[Ruler]:
    """Labels that must be shown, and would collide, go on further rulers."""
    yield ruler
    placed = [tick for side in _placed(ruler).values() for tick in side]
    if ruler.needs_all and (rest := [tick for tick in ruler.ticks if tick not in placed]):
        yield from _with_room(ruler._replace(ticks=rest))


def _placed(ruler: Ruler) -> dict[int, list[tuple[float, str]]]:
    """A label goes above the line, or else below it, or else is left out."""
    sides: dict[int, list[tuple[float, str]]] = {-1: [], 1: []}
    for at, text in ruler.ticks:
        for others in sides.values():
            if all(
                abs(at - place) >= CHARACTER * (width(text) + width(other) + 2) / 2
                for place, other in others
            ):
                others.append((at, text))
                break
    return sides


def _draw(axes: Axes, row: int, ruler: Ruler, colour: str) -> None:
    axes.hlines(row, *ruler.ends, color=colour, linewidth=0.9)
    for side, ticks in _placed(ruler).items():
        axes.vlines([at for at, _ in ticks], row, row + 0.09 * side, color=colour, linewidth=0.7)
        for at, text in ticks:
            align = "bottom" if side < 0 else "top"
            axes.text(at, row + 0.11 * side, text, ha="center", va=align, size=6.5)
