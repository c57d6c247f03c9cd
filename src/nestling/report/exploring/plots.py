"""The pictures on the `explore` page."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nestling.data.cells.labels import labels, width
from nestling.data.dataset import Dataset
from nestling.report.exploring.numbers import common_levels
from nestling.report.page import picture
from nestling.report.style import PALETTE

_ACROSS = 4
_MAX_BARS = 7
_MAX_NAMED = 60


def distributions(dataset: Dataset, columns: Sequence[int]) -> Markup:
    down = math.ceil(len(columns) / _ACROSS)
    classes = dataset.classes[: len(PALETTE)]
    legend_height = 0.25 * math.ceil(len(classes) / _ACROSS)
    height = 1.85 * down + legend_height
    features = [dataset.features[column] for column in columns]
    titles = labels(features, 30)

    def draw(figure: Figure) -> None:
        # Fixed margins: an automatic layout would draw every panel twice.
        margins = {"top": 1 - (legend_height + 0.35) / height, "bottom": 0.45 / height}
        grid = figure.add_gridspec(
            down, _ACROSS, left=0.05, right=0.98, wspace=0.3, hspace=0.65, **margins
        )
        for index, column in enumerate(columns):
            axes = figure.add_subplot(grid[index])
            _draw_feature(axes, dataset, column)
            axes.set_title(titles[dataset.features[column]], y=1)
        keys = [Patch(color=colour) for colour in PALETTE[: len(classes)]]
        # The space keeps a name that starts with an underscore in the legend.
        names = [f" {label}" for label in labels(classes, 28).values()]
        figure.legend(keys, names, loc="upper center", ncols=_ACROSS, borderaxespad=0)

    texts = [*classes, *features, *(level for f in features for level in dataset.levels.get(f, ()))]
    alt = "The distribution of each feature, by class"
    return picture(draw, alt, (9.9, height), texts, layout=None)


def _draw_feature(axes: Axes, dataset: Dataset, column: int) -> None:
    name, values = dataset.features[column], dataset.X[:, column]
    known = ~np.isnan(values)
    drawn = range(min(len(dataset.classes), len(PALETTE)))
    samples = [values[known & (dataset.y == label)] for label in drawn]
    distinct = np.unique(values[known])
    if name in dataset.levels:
        _draw_bars(axes, samples, common_levels(values, dataset.levels[name], _MAX_BARS))
    elif len(distinct) <= _MAX_BARS:
        _draw_bars(axes, samples, [(f"{value:.12g}", value) for value in distinct])
    elif len(samples) == 2:
        _draw_histograms(axes, samples, values[known])
    else:
        _draw_boxes(axes, samples)
    axes.tick_params(labelsize=7.5, length=2)


def _show_shares(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _draw_boxes(axes: Axes, samples: list[np.ndarray]) -> None:
    parts = axes.boxplot(
        samples, widths=0.6, showfliers=False, patch_artist=True, medianprops={"color": "black"}
    )
    for box, colour in zip(parts["boxes"], PALETTE, strict=False):
        box.set_facecolor(colour)
    axes.set_xticks([])
    axes.yaxis.set_major_locator(MaxNLocator(4))


def _draw_bars(axes: Axes, samples: list[np.ndarray], kinds: list[tuple[str, np.ndarray]]) -> None:
    bar, places = 0.8 / len(samples), np.arange(len(kinds))
    for label, sample in enumerate(samples):
        shares = [np.isin(sample, codes).sum() / max(len(sample), 1) for _, codes in kinds]
        axes.bar(places - 0.4 + label * bar, shares, bar, align="edge", color=PALETTE[label])
    short = labels((name for name, _ in kinds), 12)
    names = [short[name] for name, _ in kinds]
    crowded = len(names) * max(map(width, names)) > 28
    rotation, alignment = (25, "right") if crowded else (0, "center")
    axes.set_xticks(places, names, rotation=rotation, ha=alignment)
    _show_shares(axes)


def _draw_histograms(axes: Axes, samples: list[np.ndarray], values: np.ndarray) -> None:
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    bins = int(np.clip(np.sqrt(len(values)), 8, 24))
    if (values % 1).any():
        edges = np.linspace(low, high, bins + 1)
    else:  # Bins of equal counts of whole numbers, or the picture shows a comb.
        step = math.ceil((high - low + 1) / bins)
        edges = low - 0.5 + step * np.arange(math.ceil((high - low + 1) / step) + 1.0)
    for label, sample in enumerate(samples):
        shares = np.histogram(np.clip(sample, low, high), edges)[0] / max(len(sample), 1)
        axes.stairs(shares, edges, color=PALETTE[label], linewidth=1.2)
        axes.stairs(shares, edges, color=PALETTE[label], fill=True, alpha=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    _show_shares(axes)


def correlation(matrix: np.ndarray, names: Sequence[str]) -> Markup:
    size = len(names)
    named = size <= _MAX_NAMED
    side = float(np.clip(3.2 + 0.17 * size, 4, 8.8))

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        colours = colormaps["RdBu_r" if named else "Purples"].with_extremes(bad="0.8")
        # In cells a pixel wide, opposite signs would blur into each other.
        shown, lowest = (matrix, -1) if named else (np.abs(matrix), 0)
        image = axes.imshow(shown, cmap=colours, vmin=lowest, vmax=1)
        figure.colorbar(image, shrink=0.6, ticks=np.arange(lowest, 1.5, 0.5))
        ticks = list(labels(names, 24).values()) if named else []
        font = 8 if size <= 35 else 6.5
        axes.set_xticks(range(len(ticks)), ticks, rotation=90, size=font)
        axes.set_yticks(range(len(ticks)), ticks, size=font)
        if not named:
            axes.set_xlabel(f"{size:,} features; the size of each correlation, without its sign")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)

    return picture(draw, "The correlation matrix", (side + 1, side), names, layout="compressed")
