"""What every figure shares: its size, type and colours."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from nestling.data.cells.labels import labels, width

WIDTH = 7.2
"""Inches: the text width of a printed page, and of a journal's two columns."""
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#bbb400")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
BLUE, RED, GREEN, _PINK, ORANGE, _SKY, *_DARK = PALETTE
COLOURS = (BLUE, ORANGE, GREEN, _PINK, _SKY, *_DARK, RED)
"""Red comes last, since it marks what is optimistic."""
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (2, 1)))
GREY, FAINT = "#666666", "#C4C4C4"
MOST_ROWS = 40
"""The most jobs in one figure, so that it fits a page."""

STYLE: dict[Any, Any] = {
    # A label such as `$x$` is the user's text, not a formula.
    "text.parse_math": False,
    "text.usetex": False,
    # Text stays text, which a journal can edit and a browser can draw in any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "nestling",
    "font.size": 8,
    "axes.titlesize": 8.5,
    # A set height spares Matplotlib from measuring every tick to place a title.
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E8E8E8",
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 2.6,
}


def line_style(index: int) -> dict[str, Any]:
    """Dashes differ as well as colours, for a page printed in grey."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def canvas(height: float, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, list]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def name_rows(axes: Axes, names: list[str], notes: list[str] | None = None) -> None:
    """Rows from the top down, each with a name on its left and perhaps a note on its right."""
    axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    # Plain text costs a fraction of a tick, which also draws marks and a grid line.
    beside: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    short = labels(names, 44)
    for row, name in enumerate(names):
        axes.annotate(short[name], (0, row), (-5, 0), ha="right", va="center", **beside)
    for row, note in enumerate(notes or []):
        axes.annotate(note, (1, row), (8, 0), va="center", **beside)


def labelled(axes: Axes) -> tuple[list, list[str]]:
    """Lines and labels for a legend. Matplotlib's own choice would hide a name such as `_a`."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    return lines, [str(line.get_label()) for line in lines]


def legend_below(axes: Axes) -> None:
    """Under the axis label, where it cannot hide a curve."""
    axes.legend(*labelled(axes), loc="upper left", bbox_to_anchor=(0, -0.16), borderaxespad=0)


def legend_under(figure: Figure, *panels: Axes) -> None:
    """One legend for all the panels."""
    lines = {label: line for axes in panels for line, label in zip(*labelled(axes), strict=True)}
    widths = [width(label) + 9 for label in lines]
    fitting = len(lines) if sum(widths) <= 115 else max(1, 115 // max(widths))
    columns = math.ceil(len(lines) / math.ceil(len(lines) / fitting))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=columns)


def plain_log_ticks(axis: Any, steps: tuple[float, ...] = (1,)) -> None:
    """Matplotlib's own labels are formulas. A range of few decades gets `steps` in each."""
    low, high = axis.get_data_interval()
    steps = (1, 2, 5) if high <= 30 * low else steps if high <= 1000 * low else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=10))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
