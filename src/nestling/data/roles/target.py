"""The rows that count, and their classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from nestling.data import sample_size, wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import find, is_number, key, truth, zeros_matter
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.checks.kinds import may_be_codes, means_numbers
from nestling.data.checks.measurements import check_classes, check_measured_target
from nestling.data.checks.separation import feature_auc
from nestling.data.checks.shape import check_split_records, refuse_transposed
from nestling.data.checks.unreadable import require_numbers
from nestling.data.limits import MAX_CLASSES
from nestling.data.roles.rules import filter_rows, threshold
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError, unknown


@dataclass(frozen=True, eq=False)
class Target:
    column: Column
    y: np.ndarray
    classes: tuple[str, ...]
    remark: str = ""
    """How the event was chosen, or what stands against it."""
    is_threshold: bool = False
    rest: tuple[str, ...] = ()
    """If the event was named, the labels that make up the other class."""
    outcome: np.ndarray | None = None
    """As in `Dataset`. The classes are then only what the guards and `explore` go by."""
    time: Column | None = None

    ends_follow_up: ClassVar[bool] = True
    """Whether a time among the features may have been cut short by it."""
    strength_name: ClassVar[str] = "AUC"
    chance: ClassVar[float] = 0.5
    """How the strength of one feature is measured, and what that is for noise."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column, self.time) if self.time else (self.column,)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            column=self.column.take(rows),
            y=self.y[rows],
            outcome=None if self.outcome is None else self.outcome[rows],
            time=self.time and self.time.take(rows),
        )

    def in_words(self, patients: np.ndarray | None) -> str:
        """The line on the target in the summary that opens a run."""
        counts, name = np.bincount(self.y, minlength=len(self.classes)), self.column.name
        if len(counts) != 2:
            sizes = (f"{label} ({n:,})" for label, n in zip(self.classes, counts, strict=True))
            return f"Target '{name}': {len(counts)} classes: {wording.listing(sizes, 10)}."
        share = f"{counts[1] / counts.sum():.1%}"
        if patients is not None:
            share += ", " + wording.count(len(np.unique(patients[self.y == 1])), "patient")
        return (
            f"Target '{name}': the event is '{self.classes[1]}' in "
            f"{wording.count(counts[1], 'row')} ({share}), against '{self.classes[0]}' in "
            f"{counts[0]:,}. {self.remark}"
        ).strip()

    def strength(self, values: np.ndarray, is_category: bool) -> float:
        return feature_auc(values, self.y, is_category)

    def shortage(self, patients: np.ndarray, n_parameters: int) -> str | None:
        """What Riley's criteria ask for, if that is more patients than there are."""
        counts = sample_size.count_patients(self.y, patients, len(self.classes))
        need, rarest = sample_size.needed(counts, n_parameters), int(np.argmin(counts))
        if need.patients <= sum(counts):
            return None
        return (
            f"'{self.classes[rarest]}' has {wording.count(counts[rarest], 'patient')}. For "
            f"{wording.count(n_parameters, 'parameter')}, Riley's criteria ask for about "
            f"{need.of_rarest:,}, among {need.patients:,} in all."
        )

    def screen(self, columns: dict[str, np.ndarray], patients: np.ndarray, found: Findings) -> None:
        """Refuse any of these features that gives away more of the outcome than its classes."""

    @property
    def merged(self) -> dict[str, list[str]]:
        """The labels in each class that holds several. A measurement's values are not listed."""
        column = self.column
        if self.is_threshold or len(column.labels) > MAX_CLASSES:
            return {}
        held = {
            name: sorted(column.labels[code] for code in np.unique(column.codes[self.y == index]))
            for index, name in enumerate(self.classes)
        }
        return {name: labels for name, labels in held.items() if len(labels) > 1}

    @property
    def values(self) -> tuple[Any, ...]:
        """The classes in the type that the target has, or that pandas would read it in."""
        kind, classes = self.column.value_type, self.classes
        if kind is str or not set(classes) <= set(self.column.labels):
            return classes
        if kind is bool or (kind is None and set(map(key, classes)) <= {"true", "false"}):
            return tuple(map(truth, classes))
        if not all(map(is_number, classes)) or zeros_matter(classes):
            return classes
        is_whole = kind is not float and all(each.lstrip("+-").isdecimal() for each in classes)
        return tuple(map(int if is_whole else float, classes))


ReadTarget = Callable[[Table, DatasetSpec, Findings], Target]


def read_classes(table: Table, spec: DatasetSpec, findings: Findings) -> Target:
    target = define_target(table, spec, findings)
    _require_two_classes(target)
    return target


def labelled_rows(table: Table, spec: DatasetSpec, findings: Findings) -> Table:
    """The rows that pass the filter and have a target."""
    if spec.target is None:
        names = wording.listing((column.name for column in table.columns), 30)
        raise NestlingError(f"Name the outcome column with dataset.target. The columns: {names}.")
    refuse_transposed(table, spec.target)
    name = table[spec.target].name
    findings.notes.extend(table.notes)
    if table.empty_lines:
        findings.notes.append(f"Left out as empty: {wording.rows(list(table.empty_lines))}.")
    if spec.filter:
        passing = filter_rows(spec.filter, table)
        if not passing.any():
            raise NestlingError(f"No row passes the filter '{spec.filter}'.")
        findings.n_filtered = int((~passing).sum())
        # The filter's own text stays out of the summary, as it may name a patient.
        findings.notes.append(f"The filter leaves out {wording.count(findings.n_filtered, 'row')}.")
        table = table.keep(passing)
    gaps = table[name].gaps
    if gaps.all():
        raise NestlingError(f"The target '{name}' is empty in every row.")
    if gaps.any():
        check_split_records(table, ~gaps, spec, findings)
        findings.n_unlabelled = int(gaps.sum())
        findings.notes.append(f"Dropped {wording.count(gaps.sum(), 'row')} with no target.")
    return table.keep(~gaps)


def define_target(table: Table, spec: DatasetSpec, findings: Findings) -> Target:
    column = table[spec.target]
    wanted = spec.positive if isinstance(spec.positive, list | tuple) else [spec.positive]
    wanted = [each for each in wanted if each is not None]
    rule = threshold(str(wanted[0]), table, column) if len(wanted) == 1 else None
    is_kept = is_exempt(column, table, spec)
    # A class may really be called `>50`.
    if rule and not (column.words.any() and find(wanted[0], column.labels) is not None):
        y = rule.holds().astype(np.int64)
        if not is_kept:
            check_measured_target(rule.measured, findings)
        return Target(column, y, rule.sides(), is_threshold=True)
    if not column.nominal and means_numbers(column):
        require_numbers(column)
    names = _label_names(column, table, spec)
    # A label that the user has named, as the event or in dataset.labels, is meant as a class.
    unnamed = [label for label, name in zip(column.labels, names, strict=True) if label == name]
    if wanted:
        target = _event_against_rest(column, names, wanted)
        if not is_kept:
            check_classes(column, [each for each in unnamed if each in target.rest], findings)
        return target
    _refuse_continuous(column)
    if not is_kept:
        check_classes(column, list(filter(is_number, unnamed)), findings)
    merged, distinct = pd.factorize(np.array(names, dtype=object))
    y, classes = merged[column.codes], [str(name) for name in distinct]
    order = np.argsort(-np.bincount(y), kind="stable")
    remark = ""
    if len(classes) == 2:
        affirmed = [index for index in order if truth(classes[index])]
        if affirmed:
            order = np.array([1 - affirmed[0], affirmed[0]])
        reason = "1, true or yes" if affirmed else "the rarer class"
        if not affirmed and 2 * y.sum() == len(y):
            reason = "the second to appear of two equal classes"
        remark = f"Taken as the event because it is {reason}; dataset.positive changes that."
    return Target(column, np.argsort(order)[y], tuple(classes[index] for index in order), remark)


def is_exempt(column: Column, table: Table, spec: DatasetSpec) -> bool:
    return any(column in table.named(name) for name in spec.keep if name in table)


def _require_two_classes(target: Target) -> None:
    if target.y.min() != target.y.max():
        return
    column, way_out = target.column, "Check dataset.target, dataset.positive and dataset.filter."
    if target.is_threshold and np.ptp(column.numbers) > 0:
        way_out = f"It runs from {column.numbers.min():g} to {column.numbers.max():g}: try "
        way_out += f"{_median_split(column)}."
    raise NestlingError(
        f"The target '{column.name}' has one class: all {len(target.y):,} rows are "
        f"'{target.classes[target.y[0]]}'. {way_out}"
    )


def _label_names(column: Column, table: Table, spec: DatasetSpec) -> list[str]:
    names = list(column.labels)
    for entry in spec.labels:
        parts = str(entry).rsplit(":", 2)
        if len(parts) != 3:
            raise NestlingError(f"dataset.labels takes column:code:name, not '{entry}'.")
        owner, code, name = parts
        if table[owner] is column and (index := column.find(code)) is not None:
            names[index] = name.strip()
    return names


def _event_against_rest(column: Column, names: list[str], wanted: list[object]) -> Target:
    is_event = np.zeros(len(names), dtype=bool)
    for label in wanted:
        index, by_name = column.find(label), find(label, names)
        # If codes 1 and 2 are named 0 and 1, then 1 means the name.
        if index is not None and (by_name is None or names[by_name] == names[index]):
            is_event[index] = True
        elif by_name is not None:
            is_event |= np.array(names) == names[by_name]
        else:
            raise unknown(f"label of '{column.name}'", label, dict.fromkeys(names))
    events, others = ({names[i] for i in np.flatnonzero(side)} for side in (is_event, ~is_event))
    if events & others:  # The names merge codes that the event tells apart.
        chosen: list[object] = [column.labels[index] for index in np.flatnonzero(is_event)]
        return _event_against_rest(column, list(column.labels), chosen)
    event = " or ".join(sorted(events))
    rest, remark = f"not {event}" if len(events) == 1 else "other", ""
    if len(others) == 1:
        (rest,) = others
    elif others:
        remark = f"The rest: {wording.listing(sorted(others))}."
    y = is_event[column.codes].astype(np.int64)
    return Target(column, y, (rest, event), remark, rest=tuple(sorted(others)))


def _refuse_continuous(column: Column) -> None:
    distinct = len(column.labels)
    if not (column.nominal or column.words.any() or may_be_codes(column)):
        whole = not (column.numbers % 1).any()
        if distinct > (20 if whole else 5):
            raise NestlingError(
                f"The target '{column.name}' is continuous: {distinct:,} values from "
                f"{column.numbers.min():g} to {column.numbers.max():g}. To predict its value, add "
                f"task=regression. To classify, set a threshold, as in {_median_split(column)}."
            )
    if distinct > MAX_CLASSES:
        raise NestlingError(
            f"The target '{column.name}' has {distinct:,} classes, and the limit is "
            f"{MAX_CLASSES}. Check dataset.target, or name the event with dataset.positive."
        )


def _median_split(column: Column) -> str:
    median = np.quantile(column.numbers, 0.5, method="lower")
    sign = "<" if median == column.numbers.max() else "<="
    return wording.setting("positive", f"{sign}{median:.10g}")
