"""The confusion matrix and ROC curve of one job, and the mark on an optimistic figure."""

import textwrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nestling.data.cells.labels import labels, width
from nestling.predictions import Predictions
from nestling.report.curves import mean_roc
from nestling.report.fonts import BASE
from nestling.report.style import COLOURS, FAINT, RED, line_style
from nestling.results import Estimate, JobResult


class Series(NamedTuple):
    """One curve's worth of predictions: a job's, or one class's against the rest."""

    name: str
    predictions: Predictions
    estimates: dict[str, Estimate]
    style: dict[str, Any]


def mark_optimistic(figure: Figure, result: JobResult) -> None:
    """The mark is in the picture, so that it stays when the picture is pasted elsewhere."""
    if result.optimistic:
        # A fallback font may have no bold, and Matplotlib would log that.
        mark = f"Optimistic: {result.optimistic}"
        figure.suptitle(mark, color=RED, size=8, weight="bold", family=BASE)


def class_series(result: JobResult) -> list[Series]:
    """The event, or else each class against the rest. Colours run out after the commonest few."""
    classes = result.data.classes
    events = range(len(classes))[: len(COLOURS)] if len(classes) > 2 else [1]
    # Against every class, drawn or not, so that the event cannot be taken for its opposite.
    short = labels(classes, 26)
    return [
        Series(
            f"“{short[classes[event]]}”",
            result.predictions.against_rest(event),
            result.per_class.get(classes[event], result.estimates),
            line_style(index),
        )
        for index, event in enumerate(events)
    ]


def draw_confusion(axes: Axes, counts: list[list[float]], classes: tuple[str, ...]) -> None:
    matrix, size = np.array(counts), len(classes)
    shares = matrix / matrix.sum(axis=1, keepdims=True)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolor="white", linewidth=0.5)
    for (row, column), count in np.ndenumerate(matrix if size <= 12 else []):
        share, text = shares[row, column], f"{round(count, 1 if count < 1000 else 0):,.10g}"
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{text}\n{share:.0%}" if size <= 6 else text,
            ha="center",
            va="center",
            color="white" if share > 0.6 else "black",
            size=min(8.5, 60 / size),
        )
    centres, across = np.arange(size) + 0.5, list(labels(classes, 14).values())
    down = list(map(_wrapped, labels(classes, 28).values())) if size <= 4 else across
    if size == 2 or size * max(map(width, classes)) <= 24:
        axes.set_xticks(centres, down)
    else:
        angle = 30 if size <= 8 else 90
        axes.set_xticks(centres, across, rotation=angle, ha="right", rotation_mode="anchor")
    axes.set_yticks(centres, down)
    axes.set(xlabel="Predicted", ylabel="True", ylim=(size, 0))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=min(7.5, 170 / size))


def _wrapped(label: str) -> str:
    return textwrap.fill(label, 11 * len(label) // width(label), break_on_hyphens=False)


def legend_names(series: list[Series]) -> dict[str, str]:
    return labels((each.name for each in series), 28)


def draw_roc(axes: Axes, series: list[Series], with_intervals: bool = False) -> None:
    """A dot on each curve shows where its decision rule put it."""
    axes.plot([0, 1], [0, 1], color=FAINT, linestyle=":", linewidth=1)
    short = legend_names(series)
    for place, (name, predictions, estimates, style) in enumerate(series):
        auc = estimates["roc_auc"]
        label = f"{short[name]}: AUC {auc if with_intervals else f'{auc.value:.3f}'}"
        axes.plot(*mean_roc(predictions), label=label, **style)
        point = estimates["fpr"].value, estimates["sensitivity"].value
        axes.plot(*point, "o", color=style["color"], mec="white", ms=6, zorder=99 - place)
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", xlim=(-0.02, 1), ylim=(0, 1.02))
