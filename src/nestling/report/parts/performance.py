"""How the best jobs predict: curves, confusion matrices, calibration and net benefit."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from nestling.data.cells.labels import labels
from nestling.nested.designs import design_of
from nestling.report import curves
from nestling.report.elements import Block, Plot
from nestling.report.pictures import Series, class_series, draw_confusion, draw_roc, legend_names
from nestling.report.section import Section
from nestling.report.style import (
    FAINT,
    GREY,
    canvas,
    legend_below,
    legend_under,
    line_style,
)
from nestling.results import YARDSTICKS, Predictions
from nestling.stats.metrics import measure_predictions

LOGISTIC = "logistic_regression"
RAREST_A_GROUP = 8
"""Rows of the rarer side for each calibration group. Fewer would plot only noise."""


def performance(section: Section) -> Iterator[Block]:
    name, result = section.leader
    n_classes, contenders = len(result.data.classes), _contenders(section)
    series, subject = contenders, ""
    if n_classes > 2:
        series = class_series(result)
        which = "each class" if len(series) == n_classes else f"the {len(series)} commonest classes"
        subject = f" These are for {name}, with {which} against the rest."
    yield _discrimination(series, subject)
    yield _confusion(section, contenders[: 3 if n_classes == 2 else 2 if n_classes <= 6 else 1])
    yield _probabilities(series, subject)


def _contenders(section: Section) -> list[Series]:
    leader = section.leader.result
    dotted = {"color": GREY, "linestyle": (0, (1, 1)), "zorder": 1.9}
    return [
        *(
            Series(name, result.predictions, result.estimates, line_style(index))
            for index, (name, result) in enumerate(section.featured)
        ),
        Series(
            YARDSTICKS[LOGISTIC],
            leader.yardsticks[LOGISTIC],
            leader.yardstick_estimates[LOGISTIC],
            dotted,
        ),
    ]


def _discrimination(series: list[Series], subject: str) -> Plot:
    figure, (roc, recall) = canvas(3.3 + 0.16 * len(series), 1, 2)
    draw_roc(roc, series)
    short = legend_names(series)
    for name, predictions, estimates, style in series:
        label = f"{short[name]}: AP {estimates['average_precision'].value:.3f}"
        recall.plot(*curves.mean_precision_recall(predictions), label=label, **style)
        colour = style["color"] if subject else FAINT
        recall.axhline(curves.prevalence(predictions), color=colour, linestyle=":", linewidth=0.8)
    recall.set(xlabel="Recall (sensitivity)", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    for axes, title in ((roc, "ROC"), (recall, "Precision and recall")):
        axes.set_title(title)
        legend_below(axes)
    return Plot(
        "roc",
        figure,
        "ROC and precision-recall curves, averaged over the test sets as their areas are (AP is "
        f"average precision).{subject} A dot marks the decisions that were made, pooled over test "
        "sets, so it need not lie on its curve. Thin dotted lines show chance.",
    )


def _confusion(section: Section, series: list[Series]) -> Plot:
    result = section.leader.result
    classes = result.data.classes
    height = 2.3 if len(classes) == 2 else 3.3 if len(classes) <= 6 else 6.0
    figure, panels = canvas(height, 1, len(series))
    titles = labels((each.name for each in series), 84 // len(series))
    for axes, each in zip(panels, series, strict=True):
        draw_confusion(axes, measure_predictions(each.predictions)[1].tolist(), classes)
        axes.set_title(titles[each.name])
    for axes in panels[1:]:
        axes.set(ylabel="", yticks=[])
    unit = design_of(result.method).repeat_noun
    mean = f" Counts are means over {unit}s, since a row tested twice is not two patients."
    return Plot(
        "confusion",
        figure,
        "Confusion matrices on the test rows, shaded by the share of each true class."
        + (" Rows count by their weights, which average 1." if result.data.weight else "")
        + (mean if result.predictions.n_repeats > 1 else ""),
    )


def _probabilities(series: list[Series], subject: str) -> Plot:
    figure, (left, right) = canvas(3.5, 1, 2)
    _draw_calibration(left, series)
    _draw_net_benefit(right, series, per_class=bool(subject))
    legend_under(figure, right)
    return Plot(
        "calibration",
        figure,
        "Left: calibration, with the test rows in up to 10 equal groups by predicted "
        "probability. Points on the diagonal mean that a probability can be taken at its word. "
        "Right: the decision curve, in true positives per row net of false ones. A model helps at "
        f"the thresholds where it lies above both acting on all and acting on none.{subject}",
    )


def _n_groups(outer: Predictions) -> int:
    rarest = min(len(np.unique(outer.row[outer.label == label])) for label in (0, 1))
    return int(np.clip(rarest // RAREST_A_GROUP, 3, 10))


def _draw_calibration(axes: Axes, series: list[Series]) -> None:
    points = [curves.calibration(s.predictions, _n_groups(s.predictions)) for s in series]
    top = min(1.0, 1.15 * max(np.max(each) for each in points))
    axes.plot([0, top], [0, top], color=FAINT, linestyle=":", linewidth=1)
    for each, own in zip(series, points, strict=True):
        axes.plot(*own, marker="o", markersize=3, clip_on=False, **each.style)
    axes.set(xlabel="Mean predicted probability", ylabel="Observed share", title="Calibration")
    axes.set(xlim=(0, top), ylim=(0, top))


def _draw_net_benefit(axes: Axes, series: list[Series], per_class: bool) -> None:
    # With rare events, nearly all of the axis would lie past every prediction.
    highest = max(np.quantile(each.predictions.probabilities[:, 1], 0.99) for each in series)
    thresholds = np.linspace(0, min(0.95, 1.2 * highest), 120)
    short = legend_names(series)
    for each in series:
        benefit = curves.net_benefit(each.predictions, thresholds)
        axes.plot(thresholds, benefit, label=short[each.name], **each.style)
    for each in series if per_class else series[:1]:
        benefit = curves.net_benefit_of_all(each.predictions, thresholds)
        axes.plot(thresholds, benefit, color=FAINT, linewidth=1, label="act on all", zorder=1)
    axes.axhline(0, color="black", linewidth=0.6, label="act on none")
    top = 1.05 * max(curves.prevalence(each.predictions) for each in series)
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", title="Decision curve")
    axes.set(xlim=(0, thresholds[-1]), ylim=(-0.15 * top, top))
