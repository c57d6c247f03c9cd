"""How the prediction moves with each leading feature."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from nestling.data.cells.labels import labels
from nestling.data.wording import count
from nestling.nested.designs import design_of
from nestling.nested.effects import N_ROWS, Effect
from nestling.report.elements import Block, Plot
from nestling.report.outcomes import pages_of
from nestling.report.section import Section
from nestling.report.style import COLOURS, FAINT, canvas, legend_under
from nestling.report.vocabulary import VOCABULARY


def shapes(section: Section, found: list[Effect]) -> Iterator[Block]:
    if not found:
        return
    name, result = section.leader
    classes, score = pages_of(result).towards(result), VOCABULARY[result.method.task].score
    score = f"log {score}" if result.method.log_target else score
    n_columns, short = min(len(found), 3), labels([*result.data.classes, *classes], 24)
    n_rows = math.ceil(len(found) / n_columns)
    figure, panels = canvas(0.3 + 1.8 * n_rows, n_rows, n_columns, sharey=True)
    titles = labels((each.feature for each in found), 32)
    for axes, effect in zip(panels, found, strict=False):
        _draw(axes, effect, [f"“{short[each]}”" for each in classes])
        axes.set_xlabel(titles[effect.feature])
    for axes in panels[len(found) :]:
        axes.set_axis_off()
    for axes in panels[::n_columns]:
        axes.set_ylabel(f"Change in {score}")
    legend_under(figure, panels[0])
    models = count(len(found[0].log_odds), design_of(result.method).split_noun)
    yield Plot(
        "effects",
        figure,
        f"The shape of each leading feature's effect in {name}. The feature was set to each value "
        f"in the same {min(N_ROWS, result.data.n_rows)} rows, and the {score} averaged. A "
        f"line is the mean over the models of {models}, and its band runs from their lowest to "
        "their highest: it is no confidence interval. Measurements are shown from their 5th to "
        "their 95th centile, in the file's units. An effect is not a cause.",
    )


def _draw(axes: Axes, effect: Effect, classes: list[str]) -> None:
    is_discrete = bool(effect.levels) or len(effect.values) == 2
    places = np.arange(len(effect.values)) if is_discrete else effect.values
    axes.axhline(0, color=FAINT, linewidth=0.6)
    curves = effect.log_odds.transpose(2, 0, 1)
    for index, (name, colour, folds) in enumerate(zip(classes, COLOURS, curves, strict=False)):
        band = folds.min(axis=0), folds.max(axis=0)
        if is_discrete:
            beside = places + 0.08 * (index - (min(len(classes), len(COLOURS)) - 1) / 2)
            axes.vlines(beside, *band, color=colour, alpha=0.3, linewidth=5)
            axes.plot(beside, folds.mean(axis=0), "o", color=colour, label=name)
        else:
            axes.fill_between(places, *band, color=colour, alpha=0.2, linewidth=0)
            axes.plot(places, folds.mean(axis=0), color=colour, label=name)
    if not is_discrete:
        axes.locator_params("x", nbins=5)
        return
    names = list(labels(effect.levels, 14).values()) or [f"{each:g}" for each in effect.values]
    is_crowded = len(names) * max(map(len, names)) > 30
    slant: dict = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(places, names, **slant)
    axes.set_xlim(-0.5, len(places) - 0.5)
