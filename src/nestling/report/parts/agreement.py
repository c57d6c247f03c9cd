"""Predicted against observed values, and the errors."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nestling.data.cells.labels import labels
from nestling.report import words
from nestling.report.elements import Block, Plot
from nestling.report.style import BLUE, GREY, ORANGE, canvas
from nestling.results import JobResult

MOST_DRAWN = 1500
ROWS_A_GROUP = 30


def _once_each(result: JobResult) -> pd.DataFrame:
    """Each row's first test. A mean over the repeats would flatter the model."""
    tested = result.predictions
    own = tested.take(np.unique(tested.row, return_index=True)[1])
    columns = {"observed": own.label, "predicted": own.predicted, "weight": own.weights}
    return pd.DataFrame(columns | dict(zip(("low", "high"), own.details.T, strict=True)))


def _draw_rows(axes: Axes, rows: pd.DataFrame, heights: pd.Series) -> None:
    drawn = rows.sample(min(len(rows), MOST_DRAWN), random_state=0).index
    axes.plot(rows["predicted"][drawn], heights[drawn], ".", color=BLUE, alpha=0.35, ms=4, mew=0)
    n_groups = int(np.clip(len(rows) // ROWS_A_GROUP, 2, 10))
    place = (rows["predicted"].rank(method="first") - 1) * n_groups // len(rows)
    totals = pd.DataFrame({"x": rows["predicted"], "y": heights, "mass": 1.0})
    means = totals.mul(rows["weight"], axis=0).groupby(place).sum()
    axes.plot(means["x"] / means["mass"], means["y"] / means["mass"], "o-", color="black", ms=3)
    axes.set_xlabel("Predicted")


def draw_agreement(axes: Axes, result: JobResult) -> None:
    rows, target = _once_each(result), result.data.target
    ends = [rows["predicted"].min(), rows["predicted"].max()]
    axes.plot(ends, ends, color=GREY, linestyle=":", linewidth=1)
    _draw_rows(axes, rows, rows["observed"])
    axes.set(ylabel=f"Observed {labels([target], 30)[target]}", title="Observed against predicted")


def draw_errors(axes: Axes, result: JobResult) -> None:
    rows = _once_each(result).sort_values("predicted")
    axes.axhline(0, color=GREY, linestyle=":", linewidth=1)
    _draw_rows(axes, rows, rows["observed"] - rows["predicted"])
    x = rows["predicted"].to_numpy()
    for end in ("low", "high"):
        # Each outer model has its own reach. It is a constant, or else in proportion.
        if result.method.log_target:
            axes.plot(x[[0, -1]], x[[0, -1]] * ((rows[end] / x).mean() - 1), color=ORANGE)
        else:
            axes.plot(x[[0, -1]], [(rows[end] - x).mean()] * 2, color=ORANGE)
    axes.set(ylabel="Observed minus predicted", title="Residuals")


def agreement(name: str, result: JobResult) -> Iterator[Block]:
    figure, (left, right) = canvas(3.2, 1, 2)
    draw_agreement(left, result)
    draw_errors(right, result)
    unit, found = result.method.unit, result.estimates
    first = " in its first test" if result.predictions.n_repeats > 1 else ""
    is_sampled = len(np.unique(result.predictions.row)) > MOST_DRAWN
    yield Plot(
        "agreement",
        figure,
        f"The predictions of {name}. A blue dot is a {unit}{first}"
        + (f", of a sample of {MOST_DRAWN:,}" if is_sampled else "")
        + ". Black dots are the means of equal groups by prediction, and ideally lie on the dotted "
        "line. Orange lines mark the 95% prediction interval. If the residuals fan out past them, "
        "it is too narrow for some patients and too wide for others.",
    )
    slope = (
        f"the calibration slope was {found['calibration_slope']}, ideally 1, and "
        if "calibration_slope" in found
        else ""
    )
    yield (
        f"For {name}, {slope}observed minus predicted was {found['mean_error']} on average. The "
        f"prediction intervals covered {words.percent(found['coverage'])} of the observed values."
    )
