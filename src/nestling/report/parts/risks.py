"""Whether the predicted risks are right, and what acting on them is worth."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nestling.predictions import Predictions
from nestling.report import curves
from nestling.report.elements import Block, Plot
from nestling.report.pictures import Series, legend_names
from nestling.report.style import FAINT, WIDTH, legend_under
from nestling.results import JobResult
from nestling.stats.metrics.reliability import NET_BENEFIT, RATIO, SLOPE
from nestling.stats.smooth_calibration import smooth_curve

RAREST_A_GROUP = 8
"""Rows of the rarer side for each calibration group. Fewer would plot only noise."""


def risks(name: str, result: JobResult, series: list[Series], subject: str) -> Iterator[Block]:
    """The first of the `series` is the job's, or else they are its classes, as `subject` says."""
    figure = Figure(figsize=(WIDTH, 3.9), layout="constrained")
    panels = figure.subplot_mosaic("CB;HB", height_ratios=[5, 1])
    top = _draw_calibration(panels["C"], series, result.variance_factor)
    _draw_histogram(panels["H"], series[0].predictions, top)
    _draw_net_benefit(panels["B"], series, per_class=bool(subject))
    if (benefit := result.estimates.get(NET_BENEFIT)) and (threshold := result.final.threshold):
        panels["B"].vlines(threshold, benefit.low, benefit.high, color="black", zorder=5)
        panels["B"].plot(threshold, benefit.value, "o", color="black", label="chosen threshold")
    legend_under(figure, panels["B"])
    first = series[0].name
    yield Plot(
        "calibration",
        figure,
        "Left: calibration, as smooth curves. On the diagonal, a probability can be taken at its "
        f"word. For {first}, the band is a pointwise 95% interval, the dots are equal groups by "
        "predicted probability, and the histogram below has the risks of events above the line and "
        "of the others beneath it, each scaled to its own total. Right: the decision curve, in "
        f"true positives per {result.method.unit} net of false ones. A model helps at the "
        f"thresholds where it lies above both acting on all and acting on none.{subject}",
    )
    yield " ".join(in_numbers(name, result))


def in_numbers(name: str, result: JobResult) -> Iterator[str]:
    found = result.estimates
    figures = [f"{m.label} was {found[m.name]}" for m in (SLOPE, RATIO) if m.name in found]
    if not figures:
        yield f"{name} was stored without figures for calibration. Run it again to get them."
        return
    mean = ", as means over the classes" if result.per_class else ""
    yield f"For {name}, {', and '.join(figures)}{mean}. The ideal is 1."
    if (threshold := result.final.threshold) and NET_BENEFIT in found:
        of_all = curves.net_benefit_of_all(result.predictions, np.array(threshold))
        yield (
            f"At the final model's threshold of {threshold:.3g}, the net benefit was "
            f"{found[NET_BENEFIT]}, against {round(float(of_all), 3) + 0.0:.3f} for acting on all "
            "and 0 for acting on none."
        )


def _n_groups(outer: Predictions) -> int:
    rarest = min(len(np.unique(outer.row[outer.label == label])) for label in (0, 1))
    return int(np.clip(rarest // RAREST_A_GROUP, 3, 10))


def _draw_calibration(axes: Axes, series: list[Series], factor: float) -> float:
    """Returns how far both axes go."""
    first = series[0]
    points = curves.calibration(first.predictions, _n_groups(first.predictions))
    axes.plot(*points, "o", color=first.style["color"], markersize=3, clip_on=False)
    highest = float(np.max(points))
    for each in series:
        if curve := smooth_curve(each.predictions, factor):
            axes.plot(curve.predicted, curve.observed, **each.style)
            highest = max(highest, curve.predicted[-1])
            if each is first:
                shade = {"color": each.style["color"], "alpha": 0.15, "linewidth": 0}
                axes.fill_between(curve.predicted, curve.low, curve.high, **shade)
    top = min(1.0, 1.15 * highest)
    axes.plot([0, top], [0, top], color=FAINT, linestyle=":", linewidth=1)
    axes.set(ylabel="Observed share", title="Calibration", xlim=(0, top), ylim=(0, top))
    axes.tick_params(labelbottom=False)
    return top


def _draw_histogram(axes: Axes, tested: Predictions, top: float) -> None:
    edges = np.linspace(0, top, 41)
    for label, side, colour in ((1, 1, "black"), (0, -1, FAINT)):
        own = tested.take(tested.label == label)
        counts = np.histogram(own.probabilities[:, 1].clip(0, top), edges, weights=own.weights)[0]
        axes.stairs(side * counts / counts.sum(), edges, fill=True, color=colour)
    axes.axhline(0, color="black", linewidth=0.4)
    axes.set(xlabel="Predicted probability", xlim=(0, top), yticks=[])
    axes.spines["left"].set_visible(False)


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
