"""What a predictor's values looked like, in training or in another cohort."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from nestling.data.wording import listing
from nestling.predictor.guard import usual_values
from nestling.predictor.inputs import Cells, Input
from nestling.predictor.usual import centiles_of
from nestling.report import words
from nestling.report.elements import PageTable
from nestling.report.listings import ABSENT
from nestling.results import JobResult

MOST_LEVELS = 12


def predictor_table(job: JobResult, units: Mapping[str, str]) -> PageTable:
    rows = [
        [each.name, units.get(each.name, ""), *in_training(each, job), _accepted(each)]
        for each in job.model.inputs
    ]
    headings = [
        "Predictor",
        "Unit",
        "Median (quartiles), or shares",
        "Range",
        "Missing",
        "Accepted",
    ]
    return PageTable(
        "The predictors in training, in the units that the model reads. A patient with a value "
        "that is not accepted gets no prediction.",
        headings,
        rows,
        kind="words",
    )


def in_training(feature: Input, job: JobResult) -> list[str]:
    """Its middle, its range and its gaps."""
    usual = feature.usual
    if job.format == 1:  # It kept no more than this.
        return [usual_values(feature), "not kept", "not kept"]
    if feature.levels or usual.is_two_valued:
        return [_shares(feature, usual.shares), "", _percent(usual.gap_share)]
    return [*_spread(feature, usual.centiles, usual.low, usual.high), _percent(usual.gap_share)]


def in_cohort(feature: Input, cells: Cells) -> list[str]:
    known = np.sort(cells.values[~np.isnan(cells.values)])
    gaps = _percent(1 - len(known) / len(cells.values))
    if not len(known):
        return [ABSENT, "", gaps]
    if feature.levels or feature.usual.is_two_valued:
        shares = {each: np.isclose(known, each).mean() for each in feature.usual.shares}
        return [_shares(feature, shares), "", gaps]
    return [*_spread(feature, centiles_of(known), known[0], known[-1]), gaps]


def never_seen(feature: Input, cells: Cells) -> str:
    """The cohort's values that training did not have."""
    usual, values = feature.usual, cells.values
    if feature.levels or usual.is_two_valued:
        is_new = values < 0 if feature.levels else usual.is_new(values)
        found = Counter(cells.column.text.filter(is_new).to_pylist())
        return listing(f"{text} ({n:,})" for text, n in found.most_common())
    rounding = 1e-7 * max(abs(usual.low), abs(usual.high))
    sides = {"below": values < usual.low - rounding, "above": values > usual.high + rounding}
    return ", ".join(f"{each.sum():,} {side}" for side, each in sides.items() if each.any())


def accepted_range(feature: Input) -> list[float]:
    return sorted(feature.to_file_units(np.array([feature.usual.floor, feature.usual.ceiling])))


def _accepted(feature: Input) -> str:
    if len(feature.levels) > 2:
        return "any"
    if feature.levels or feature.usual.is_two_valued:
        return "only these"
    return " to ".join(words.number(each, 4) for each in accepted_range(feature))


def _spread(feature: Input, centiles: tuple[float, ...], low: float, high: float) -> list[str]:
    q1, median, q3 = (words.number(x, 4) for x in sorted(map(feature.to_file_units, centiles[1:4])))
    ends = sorted((low, high), key=feature.to_file_units)
    return [f"{median} ({q1} to {q3})", " to ".join(map(feature.in_file_units, ends))]


def _shares(feature: Input, shares: Mapping[float, float]) -> str:
    """In the training table's order of frequency, so that two cohorts read alike."""
    order = sorted(shares, key=lambda value: -feature.usual.shares[value])
    texts = [f"{value_name(feature, value)} ({_percent(shares[value])})" for value in order]
    more = len(texts) - MOST_LEVELS
    return ", ".join(texts[:MOST_LEVELS]) + (f" and {more:,} more" if more > 0 else "")


def value_name(feature: Input, value: float) -> str:
    """`value` is a code, or a number in the model's units."""
    if not feature.levels:
        return feature.in_file_units(value)
    return feature.levels[int(value)] if value >= 0 else "any other"


def _percent(share: float) -> str:
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"
