"""The numbers on the `explore` page."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from nestling.data.dataset import Dataset

MAX_LEVELS = 12
THREADED_CELLS = 20_000
"""On a smaller table, threads cost the forest more than they save."""


@dataclass(frozen=True)
class Line:
    level: str
    """The category that the line counts. Empty for a measurement."""
    cells: list[str]
    """All rows, then each class."""
    difference: float


@dataclass(frozen=True)
class Profile:
    name: str
    missing: int
    missing_by_class: list[float]
    lines: list[Line]


def profile(dataset: Dataset, column: int) -> Profile:
    """One feature's part of the baseline table."""
    name, values = dataset.features[column], dataset.X[:, column]
    gaps = np.isnan(values)
    members = [dataset.y == label for label in range(len(dataset.classes))]
    samples = [values[~gaps], *(values[rows & ~gaps] for rows in members)]
    if name in dataset.levels:
        kinds = common_levels(samples[0], dataset.levels[name], MAX_LEVELS)
    else:
        distinct = np.unique(samples[0])
        kinds = [(f"{distinct[1]:.12g}", distinct[1:])] if len(distinct) == 2 else []
    lines = [_counts(level, [np.isin(each, codes) for each in samples]) for level, codes in kinds]
    return Profile(
        name,
        int(gaps.sum()),
        [float(gaps[rows].mean()) for rows in members],
        lines or [Line("", [_quartiles(each) for each in samples], _difference(samples[1:]))],
    )


def common_levels(
    codes: np.ndarray, levels: tuple[str, ...], most: int
) -> list[tuple[str, np.ndarray]]:
    """At most `most` names with their codes, in natural order. Rare levels share the last."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(levels))
    order = np.argsort(-counts, kind="stable")
    common, rare = np.split(order, [most if len(levels) <= most else most - 1])
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce").fillna(np.inf)
    natural = sorted(common, key=lambda code: (numbers[code], levels[code].casefold()))
    kinds = [(levels[code], np.array([code])) for code in natural]
    return [*kinds, (f"{len(rare)} others", rare)] if len(rare) else kinds


def information_gain(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    forest = RandomForestClassifier(
        200,
        criterion="entropy",
        min_samples_leaf=3,
        class_weight="balanced",
        random_state=0,
        n_jobs=-1 if X.size >= THREADED_CELLS else 1,
    )
    return forest.fit(X, y).feature_importances_


def _counts(level: str, samples: list[np.ndarray]) -> Line:
    cells = [f"{each.sum():,} ({each.mean():.0%})" if len(each) else "\u2013" for each in samples]
    return Line(level, cells, _difference(samples[1:]))


def _quartiles(values: np.ndarray) -> str:
    if not len(values):
        return "\u2013"
    figures = np.quantile(values, [0.5, 0.25, 0.75])
    return "{} [{}, {}]".format(
        *(f"{v:,.0f}" if 1e3 <= abs(v) < 1e9 else f"{v:.4g}" for v in figures)
    )


def _difference(samples: list[np.ndarray]) -> float:
    """The largest gap between two classes' means, over their pooled standard deviation."""
    samples = [each for each in samples if len(each) > 1]
    means = np.array([each.mean() for each in samples])
    variances = np.array([each.var(ddof=1) for each in samples])
    pooled = np.sqrt(np.add.outer(variances, variances) / 2)
    usable = (pooled > 0) & ~np.eye(len(samples), dtype=bool)
    gaps = np.abs(np.subtract.outer(means, means))
    return float((gaps[usable] / pooled[usable]).max()) if usable.any() else np.nan
