"""The columns of the status and the time, and the features that would give them away."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from nestling.data import sample_size, wording
from nestling.data.cells.column import Column
from nestling.data.cells.spelling import key, name_key, truth
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings, Refusal
from nestling.data.checks.identifiers import name_words
from nestling.data.checks.measurements import check_measured_target
from nestling.data.checks.unreadable import require_numbers
from nestling.data.roles.target import Target, define_target, is_exempt
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.predictions.censoring import FollowUp, kaplan_meier
from nestling.stats.metrics.concordance import concordance
from nestling.tasks.continuous.measured import restates

RECORD = np.dtype([("event", bool), ("time", float)])
"""A row's outcome, as scikit-survival's models also take it."""
_EVENTS = ("dead", "died", "death", "deceased", "event")
_CENSORED = ("alive", "living", "censored", "censor")
_NAMES_THE_OPPOSITE = re.compile(r"cens|alive|living|surviv|free")


@dataclass(frozen=True, eq=False)
class TimeToEvent(Target):
    """Its classes are the censored and the events, at any time."""

    strength_name = "C index"

    def in_words(self, patients: np.ndarray | None) -> str:
        assert self.outcome is not None and self.time
        time, event = self.outcome["time"], self.outcome["event"]
        rest = f", and {(~event).sum():,} are censored" if not event.all() else ""
        remark = self.remark and f"{self.remark} "
        return (
            f"Target '{self.column.name}': the event is '{self.classes[1]}' in "
            f"{wording.count(event.sum(), 'row')} ({event.mean():.1%}){rest}. {remark}"
            f"'{self.time.name}' runs from {time.min():g} to {time.max():g}."
        )

    def strength(self, values: np.ndarray, is_category: bool) -> float:
        assert self.outcome is not None
        outcome, values = self.outcome[~np.isnan(values)], values[~np.isnan(values)]
        if is_category:  # By their event rates.
            totals = pd.DataFrame(outcome).groupby(values).transform("sum")
            values = (totals["event"] / totals["time"].clip(lower=1e-300)).to_numpy(float)
        ones, cohort = np.ones(len(values)), np.zeros(len(values), np.int64)
        found = concordance(FollowUp(outcome["time"], outcome["event"], 0, ones, cohort), values)
        return max(found, 1 - found)

    def shortage(self, patients: np.ndarray, n_parameters: int) -> str | None:
        assert self.outcome is not None
        n_events, total = len(np.unique(patients[self.outcome["event"]])), patients.max() + 1
        usual = sample_size.USUAL_STRENGTH
        need = sample_size.needed_for_times(n_events / total, n_parameters, usual)
        if need.patients <= total:
            return None
        return (
            f"The event befell {wording.count(n_events, 'patient')}. For "
            f"{wording.count(n_parameters, 'parameter')}, Riley's criteria ask for about "
            f"{need.of_rarest:,}, among {need.patients:,} in all."
        )

    def screen(self, columns: dict[str, np.ndarray], patients: np.ndarray, found: Findings) -> None:
        assert self.outcome is not None and self.time
        time = self.outcome["time"]
        for name in (name for name, each in columns.items() if _starts_spans(each, time, patients)):
            found.refuse(
                "start-stop",
                f"'{name}' starts each of a patient's rows where '{self.time.name}' ended the "
                "last. Nestling takes no such spans: give each patient one row, with the values at "
                "the start, the whole follow-up and the final status.",
            )
        if copies := [name for name, each in columns.items() if _follows(each, time)]:
            found.refuse(
                "target-copy",
                f"{wording.quoted(copies)}: this is '{self.time.name}' in another unit, or a time "
                "that ends with the same follow-up, so no new patient has one. Leave it out.",
                drop=copies,
            )


def _follows(values: np.ndarray, time: np.ndarray) -> bool:
    """Whether a feature is the time in another unit, or the time to another event.

    The times to two events are equal wherever the patient had neither.
    """
    is_equal = values == time
    return restates(values, time) or (is_equal.mean() >= 0.3 and len(set(time[is_equal])) >= 10)


def _starts_spans(values: np.ndarray, time: np.ndarray, patients: np.ndarray) -> bool:
    if patients.max() + 1 == len(time):
        return False
    order = np.lexsort((time, patients))
    is_later = patients[order][1:] == patients[order][:-1]
    follows_on = (values[order][1:] == time[order][:-1]) & (np.diff(time[order]) > 0)
    return bool(is_later.sum() >= 5 and follows_on[is_later].mean() >= 0.8)


def read_times(table: Table, spec: DatasetSpec, findings: Findings) -> TimeToEvent:
    column, times = table[spec.target], table[spec.time]
    if times is column or name_key(spec.time) in map(name_key, (spec.group or "", *spec.features)):
        raise NestlingError(f"'{times.name}' is dataset.time, so it can have no other role.")
    outcome = np.zeros(len(table), RECORD)
    status = _status(table, spec, findings)
    outcome["event"], outcome["time"] = status.y, _times(times, table, spec, findings)
    if not outcome["event"].any():
        raise NestlingError(f"No row has the event in '{column.name}'. Check dataset.filter.")
    if outcome["event"].all():  # The guards need two classes.
        is_early = outcome["time"] <= np.median(outcome["time"])
        halves = f"{status.classes[1]}, later", status.classes[1]
        status = replace(status, y=is_early.astype(np.int64), classes=halves, is_threshold=False)
    shared: dict[str, Any] = {each.name: getattr(status, each.name) for each in fields(status)}
    return replace(TimeToEvent(**shared), outcome=outcome, time=times)


def _status(table: Table, spec: DatasetSpec, findings: Findings) -> Target:
    column = table[spec.target]
    if spec.positive is None:
        status = _evident_status(column, spec)
    else:
        status = define_target(table, spec, findings)
    if len(status.rest) > 1:
        findings.warn(
            "competing-risks",
            f"{wording.quoted(status.rest)} of '{column.name}' all count as censored. If one is an "
            "event that rules ours out, such as another cause of death, the risks are too high.",
        )
    return status


def _evident_status(column: Column, spec: DatasetSpec) -> Target:
    """Events are often the commoner class, and R codes them as 2, so nothing is guessed."""
    shown = wording.listing(sorted(column.labels))
    if len(column.labels) > 2:
        swapped = " Are dataset.target and dataset.time swapped?" if len(column.labels) > 20 else ""
        raise NestlingError(
            f"The status '{column.name}' has {len(column.labels):,} codes: {shown}. Name the event "
            "with dataset.positive, as a list if it has several codes. The others then count as "
            f"censored, since Nestling does not model competing risks.{swapped}"
        )
    meanings = [_is_event(label, column) for label in column.labels]
    if None in meanings or len(set(meanings)) < len(meanings) or spec.labels:
        raise NestlingError(
            f"It is unclear which of the codes of '{column.name}' is the event: {shown}. Name it "
            "with dataset.positive. The other then counts as censored."
        )
    names = dict(zip(meanings, column.labels, strict=True))
    classes = names.get(False, "other"), names.get(True, "event")
    return Target(column, np.array(meanings, np.int64)[column.codes], classes)


def _is_event(label: str, column: Column) -> bool | None:
    if key(label) in (*_EVENTS, *_CENSORED):
        return key(label) in _EVENTS
    return None if _NAMES_THE_OPPOSITE.search(name_words(column.name)) else truth(label)


def _times(column: Column, table: Table, spec: DatasetSpec, findings: Findings) -> np.ndarray:
    name, time = column.name, require_numbers(column)
    for fault, where, rule in (("empty", column.gaps, "!= NA"), ("negative", time < 0, ">= 0")):
        if where.any():
            raise Refusal(
                f"{fault}-time",
                f"The time '{name}' is {fault} in {wording.rows(column.lines[where])}. Correct it, "
                "or leave them out.",
                filter=f"{name} {rule}",
            )
    if len(np.unique(time)) < 3:
        raise NestlingError(f"The time '{name}' has under three values. Check dataset.time.")
    if not is_exempt(column, table, spec):
        check_measured_target(column, findings)
    return time


def median_follow_up(outcome: np.ndarray) -> float:
    """By the reverse Kaplan-Meier estimate, or the longest if half are never censored."""
    times, followed = kaplan_meier(outcome["time"], ~outcome["event"])
    return float(times[np.argmax(followed <= 0.5) if followed[-1] <= 0.5 else -1])
