"""A target column as numbers, and the features that would give it away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nestling.data import sample_size, wording
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.checks.follow_up import is_follow_up_name, is_status_name
from nestling.data.checks.measurements import check_measured_target
from nestling.data.checks.unreadable import require_numbers
from nestling.data.roles.target import Target, is_exempt
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

NEARLY_THE_SAME = 0.995
"""A rank correlation. Rounding keeps a copy in another unit just short of 1."""


@dataclass(frozen=True, eq=False)
class Measured(Target):
    """Its classes are the lower and the upper half."""

    ends_follow_up = False
    strength_name = "Absolute rank correlation"
    chance = 0.0

    def in_words(self, patients: np.ndarray | None) -> str:
        values = self.column.as_codes().numbers
        low, median, high = np.quantile(values, [0, 0.5, 1])
        return (
            f"Target '{self.column.name}': a number from {low:g} to {high:g}, with median "
            f"{median:g}, mean {values.mean():.4g} and standard deviation {values.std(ddof=1):.4g}."
        )

    def strength(self, values: np.ndarray, is_category: bool) -> float:
        assert self.outcome is not None
        return rank_correlation(values, self.outcome, is_category)

    def shortage(self, patients: np.ndarray, n_parameters: int) -> str | None:
        need = sample_size.needed_for_values(n_parameters, sample_size.USUAL_STRENGTH)
        if need.patients <= patients.max() + 1:
            return None
        return (
            f"There are {patients.max() + 1:,} patients. For "
            f"{wording.count(n_parameters, 'parameter')}, Riley's criteria ask for about "
            f"{need.patients:,}."
        )

    def screen(self, columns: dict[str, np.ndarray], patients: np.ndarray, found: Findings) -> None:
        assert self.outcome is not None
        if copies := [name for name, each in columns.items() if restates(each, self.outcome)]:
            found.refuse(
                "target-copy",
                f"{wording.quoted(copies)}: this is the target '{self.column.name}' in another "
                "unit, or in bands, so a model would only read the answer. Leave it out.",
                drop=copies,
            )


def rank_correlation(values: np.ndarray, outcome: np.ndarray, is_category: bool) -> float:
    """Spearman's, without its sign. Categories go by their mean rank."""
    known = ~np.isnan(values)
    ranks = pd.Series(outcome[known]).rank()
    own = (
        ranks.groupby(values[known]).transform("mean")
        if is_category
        else pd.Series(values[known]).rank()
    )
    return abs(np.corrcoef(own, ranks)[0, 1]) if own.std() > 0 and ranks.std() > 0 else np.nan


def restates(values: np.ndarray, outcome: np.ndarray) -> bool:
    known = ~np.isnan(values)
    if known.sum() < 20:
        return False
    # Most features are far from it, which a few rows show.
    some = np.flatnonzero(known)[:: known.sum() // 300 + 1]
    if len(np.unique(values[some])) > 12:
        return rank_correlation(values[some], outcome[some], False) >= NEARLY_THE_SAME
    bands = pd.Series(outcome[known]).groupby(values[known]).agg(["min", "max", "size"])
    ends = bands.sort_values(["min", "max"]).to_numpy()
    # A marker of a few extreme patients may be honest.
    is_common = len(ends) > 1 and np.sort(ends[:, 2])[-2] >= 10
    return bool(is_common and (ends[:-1, 1] < ends[1:, 0]).all())


def read_measured(table: Table, spec: DatasetSpec, findings: Findings) -> Measured:
    column = table[spec.target]
    if spec.positive is not None or spec.labels:
        raise NestlingError(
            "task=regression predicts the target's value, so it has no event and no classes. Set "
            + ("dataset.positive=null." if spec.positive is not None else "dataset.labels=[].")
        )
    values = require_numbers(column.as_codes())
    if (n_values := len(np.unique(values))) < 3:
        raise NestlingError(
            f"The target '{column.name}' has {wording.count(n_values, 'value')}, and "
            "task=regression needs more. For two classes, leave the task out."
        )
    if not is_exempt(column, table, spec):
        check_measured_target(column.as_codes(), findings)
        _refuse_censored(table, column.name, findings)
    median = np.quantile(values, 0.5, method="lower")
    signs = ("<", ">=") if median == values.max() else ("<=", ">")
    is_upper = values >= median if median == values.max() else values > median
    halves = tuple(f"{column.name} {sign} {median:.6g}" for sign in signs)
    return Measured(column, is_upper.astype(np.int64), halves, is_threshold=True, outcome=values)


def _refuse_censored(table: Table, name: str, findings: Findings) -> None:
    if not is_follow_up_name(name):
        return
    named = (each for each in table.columns if is_status_name(each.name) and each.name != name)
    if status := next((each for each in named if 2 <= len(each.labels) <= 3), None):
        findings.refuse(
            "censored-target",
            f"'{name}' looks like a follow-up time, and '{status.name}' like its status. "
            "Regression would take a patient who was last seen alive to have died then. In place "
            f"of task=regression, use {wording.setting('target', status.name)} "
            f"{wording.setting('time', name)} or, if no time is censored, name it in dataset.keep.",
        )
