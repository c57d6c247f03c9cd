"""The points score as tables, and what its rounding costs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import special
from sklearn.metrics import roc_auc_score

from nestling.data.dataset import Dataset
from nestling.explaining.equation import Equation
from nestling.explaining.points_score import Item, PointsScore
from nestling.explaining.probing import positions
from nestling.report.elements import PageTable
from nestling.report.model_pages.equation_tables import gap_codes
from nestling.report.model_pages.predictors import value_name

MOST_TOTALS = 30


def long_table(score: PointsScore) -> PageTable:
    rows = [[item.feature.name, *row] for item in score.items if item.most for row in _rows(item)]
    return PageTable("", ["Predictor", "Value", "Points"], rows)


def short_table(score: PointsScore) -> PageTable:
    rows = [
        [item.feature.name, "; ".join(f"{value} → {points}" for value, points in _rows(item))]
        for item in score.items
        if item.most
    ]
    idle = " A predictor that never earns a point is left out."
    return PageTable(
        "The points score. It holds only within the training ranges."
        + (idle if len(rows) < len(score.items) else ""),
        ["Predictor", "Value → points"],
        rows,
        kind="words",
    )


def _rows(item: Item) -> Iterator[list[str]]:
    if item.is_banded:
        cuts = [f"{each:.12g}" for each in item.values[1:]]
        between = (f"{low} to under {high}" for low, high in pairwise(cuts))
        names = [f"under {cuts[0]}", *between, f"{cuts[-1]} and over"] if cuts else ["any"]
    else:
        levels = item.feature.levels
        names = [value_name(item.feature, v) if levels else f"{v:.12g}" for v in item.values]
    yield from ([name, str(points)] for name, points in zip(names, item.points, strict=True))
    if item.if_missing is not None:
        codes = (f"{each:g}" for each in gap_codes(item.feature))
        yield [" or ".join(["missing", *codes]), str(item.if_missing)]


def risk_table(score: PointsScore, cutoff: float, in_full: bool) -> PageTable:
    totals = np.arange(score.most + 1)
    risks = score.risk(totals)
    shown = totals if in_full else totals[(risks > 0.002) & (risks < 0.998)]
    if not in_full:
        shown = shown[:: -(-len(shown) // MOST_TOTALS) or 1]
    reaching = totals[score.base + score.step * totals >= cutoff]
    decision = f"from {reaching[0]} points up" if len(reaching) else "for no total"
    return PageTable(
        f"The risk for a total, which is 1 / (1 + exp({-score.base:.4f} - {score.step:.5f} * "
        f"total)). The event is predicted {decision}. points_risk.csv has every total.",
        ["Total", "Risk"],
        [[str(total), f"{risks[total]:.{5 if in_full else 3}f}"] for total in shown],
    )


def rounding_cost(
    score: PointsScore, equation: Equation, cutoff: float, table: Dataset | str
) -> str:
    """`table` is the training table, or why it cannot be had."""
    if isinstance(table, str):
        return (
            f"Rounding moves each predictor's log-odds by up to about {score.step / 2:.2f}. What "
            f"that costs on the training rows was not measured: {table}."
        )
    patients, y = table.X[:, positions(equation.model)], table.y
    if not equation.takes_gaps:
        is_complete = ~np.isnan(patients).any(axis=1)
        patients, y = patients[is_complete], y[is_complete]
    if len(np.unique(y)) < 2:
        return "Too few training rows are complete to measure what the rounding costs."
    exact, totals = equation.logits(patients)[:, 0], score.totals(patients)
    gaps = np.abs(score.risk(totals) - special.expit(exact))
    changed = np.mean((exact >= cutoff) != (score.base + score.step * totals >= cutoff))
    loss = round(roc_auc_score(y, totals) - roc_auc_score(y, exact), 3) + 0.0
    return (
        f"On {len(y):,} training rows, each on its own, the points change a risk by "
        f"{gaps.mean():.3f} on average and by {gaps.max():.3f} at most. They change {changed:.1%} "
        f"of the decisions, and the AUC by {loss:+.3f}. The estimates on this card are for the "
        "equation, and not for the points."
    )
