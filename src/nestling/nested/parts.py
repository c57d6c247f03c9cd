"""A job's estimates for each site, period and subgroup."""

from collections.abc import Iterator

import numpy as np

from nestling.data.dataset import Dataset, Levels
from nestling.nested.designs.design import Design, FollowsColumn
from nestling.predictions import Predictions
from nestling.results import Breakdown
from nestling.stats.breakdowns import Measurable, break_down


def breakdowns(
    design: Design, dataset: Dataset, tested: Predictions, factor: float, measurable: Measurable
) -> Iterator[Breakdown]:
    rows, subgroups = np.searchsorted(dataset.rows, tested.row), dict(dataset.subgroups)
    followed = design.role if isinstance(design, FollowsColumn) else None
    if isinstance(design, FollowsColumn):
        # Each part is the test of one fixed model, on patients that are all new to it.
        parts, column = design.parts(dataset, rows, tested.fold), dataset.carried_names[design.role]
        yield break_down(design.part, column, parts, tested, 1.0, measurable)
    if "site" in dataset.carried and followed != "site":
        sites = Levels(dataset.carried["site"], dataset.carried_labels["site"])
        subgroups = {dataset.carried_names["site"]: sites} | subgroups
    for column, (codes, labels) in subgroups.items():
        yield break_down(
            "subgroup",
            column,
            Levels(codes[rows], labels),
            tested,
            factor,
            measurable,
            design.is_random,
        )
