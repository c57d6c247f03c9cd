"""The points score as tables, and what its rounding costs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nestling.data.dataset import Dataset
from nestling.explaining.equation import Equation
from nestling.explaining.points_score import Item, PointsScore
from nestling.explaining.probing import positions
from nestling.report.elements import PageTable
from nestling.report.model_pages.equation_tables import gap_codes
from nestling.report.model_pages.predictors import value_name
from nestling.report.vocabulary import VOCABULARY
from nestling.stats.metrics import Scored, usual_metric
from nestling.tasks import TASKS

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
    formula = {
        "logit": f"1 / (1 + exp({-score.base:.4f} - {score.step:.5f} * total))",
        "hazard": f"1 - exp(-exp({score.base:.4f} + {score.step:.5f} * total))",
    }[score.rule.link]
    return PageTable(
        f"The risk for a total, which is {formula}. The event is predicted {decision}. "
        "points_risk.csv has every total.",
        ["Total", "Risk"],
        [[str(total), f"{risks[total]:.{5 if in_full else 3}f}"] for total in shown],
    )


def rounding_cost(
    score: PointsScore, equation: Equation, cutoff: float, task: str, table: Dataset | str
) -> str:
    """`table` is the training table, or why it cannot be had."""
    if isinstance(table, str):
        return (
            f"Rounding moves each predictor's {VOCABULARY[task].score} by up to about "
            f"{score.step / 2:.2f}. What that costs on the training rows was not measured: {table}."
        )
    patients = table.X[:, positions(equation.model)]
    rows = np.flatnonzero(equation.takes_gaps | ~np.isnan(patients).any(axis=1))
    if len(np.unique(table.y[rows])) < 2:
        return "Too few training rows are complete to measure what the rounding costs."
    exact = equation.logits(patients[rows])[:, 0]
    rounded, metric = score.base + score.step * score.totals(patients[rows]), usual_metric(task)

    def judged(logits: np.ndarray) -> float:
        risks = score.rule.risk_of(logits)
        output = 1 * (logits >= cutoff), np.column_stack([1 - risks, risks])
        return metric.value(Scored.of(TASKS[task].predictions(table, rows, output)))

    gaps = np.abs(score.rule.risk_of(rounded) - score.rule.risk_of(exact))
    changed = np.mean((exact >= cutoff) != (rounded >= cutoff))
    loss = round(judged(rounded) - judged(exact), 3) + 0.0
    return (
        f"On {len(rows):,} training rows, each on its own, the points change a risk by "
        f"{gaps.mean():.3f} on average and by {gaps.max():.3f} at most. They change {changed:.1%} "
        f"of the decisions, and the {metric.label} by {loss:+.3f}. The estimates on this card are "
        "for the equation, and not for the points."
    )
