"""How the best jobs predict: curves, confusion matrices, calibration and net benefit."""

from collections.abc import Iterator

from nestling.data.cells.labels import labels
from nestling.nested.designs import design_of
from nestling.report import curves
from nestling.report.elements import Block, Plot
from nestling.report.parts.risks import risks
from nestling.report.pictures import Series, class_series, draw_confusion, draw_roc, legend_names
from nestling.report.section import Section
from nestling.report.style import (
    FAINT,
    GREY,
    canvas,
    legend_below,
    line_style,
)
from nestling.stats.metrics import Scored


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
    yield from risks(name, result, series, subject)


def _contenders(section: Section) -> list[Series]:
    leader = section.leader.result
    dotted = {"color": GREY, "linestyle": (0, (1, 1)), "zorder": 1.9}
    (key, untuned), is_binary = leader.untuned, len(leader.data.classes) == 2
    series = [
        Series(name, result.predictions, result.estimates, line_style(index))
        for index, (name, result) in enumerate(section.featured)
    ]
    series.append(Series(untuned, leader.yardsticks[key], leader.yardstick_estimates[key], dotted))
    return [
        s._replace(predictions=s.predictions.against_rest(1)) if is_binary else s for s in series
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
        draw_confusion(axes, Scored.of(each.predictions).matrix.tolist(), classes)
        axes.set_title(titles[each.name])
    for axes in panels[1:]:
        axes.set(ylabel="", yticks=[])
    unit = design_of(result.method).repeat_noun
    mean = f" Counts are means over {unit}s, since one tested twice is not two patients."
    return Plot(
        "confusion",
        figure,
        f"Confusion matrices on the test {result.method.unit}s, shaded by the share of each true "
        "class."
        + (" Rows count by their weights, which average 1." if result.data.weight else "")
        + (mean if result.predictions.n_repeats > 1 else ""),
    )
