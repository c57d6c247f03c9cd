"""A finished search as an Optuna study, rebuilt from the job's table of trials."""

import warnings
from typing import Any

import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from nestling.errors import NestlingError, unknown
from nestling.nested.members import FAMILY
from nestling.nested.search import quiet_optuna
from nestling.nested.search_space import distribution_of, searched_ranges
from nestling.results import JobResult
from nestling.settings import MASK, Range
from nestling.stats.metrics import tuned_metric


def to_optuna(result: JobResult, name: str, storage: Any = None, prefix: str = "") -> optuna.Study:
    """In memory, or in an Optuna storage, where its name gets the `prefix`."""
    names = [each.name for each in (result.final, *result.studies)]
    if name not in names:
        raise unknown("study", name, names)
    if result.trials is None:
        raise NestlingError("This result was read without its trials.")
    rows, ranges = result.trials[result.trials["study"] == name], searched_ranges(result)
    if result.method.members:  # Each member has parameters of its own, and gaps for the others'.
        tried = rows.loc[:, FAMILY:].dropna(axis="columns", how="all")
        ranges = {
            str(key): Range(choices=each.dropna().unique().tolist()) for key, each in tried.items()
        }
        for member in result.method.members:
            for key, each in member.space.ranges().items():
                column = f"{member.name}.{key}"
                if column in tried and each.choices is None and tried[column].dtype.kind in "if":
                    ranges[column] = each.model_copy(update={"when": {}})
    points = [_point(row, ranges, result) for row in rows.to_dict("records")]
    distributions: dict[str, BaseDistribution] = {
        key: _covering(each, [point[key] for point in points if key in point])
        for key, each in ranges.items()
    }
    direction: Any = "minimize" if tuned_metric(result.method).lower_is_better else "maximize"
    with quiet_optuna(), warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(storage=storage, study_name=prefix + name, direction=direction)
        study.set_metric_names([f"inner {result.method.metric}"])
        study.set_user_attr("mlflow_run_id", result.run_id)
        study.add_trials(
            _trial(point, distributions, row)
            for point, row in zip(points, rows.to_dict("records"), strict=True)
        )
    return study


def _point(row: dict, ranges: dict[str, Range], result: JobResult) -> dict[str, Any]:
    """A table holds integers beside gaps as floats, and None as a gap, so the ranges decide."""
    point: dict[str, Any] = {}
    for key, each in ranges.items():
        step, value = key.partition(".")[0], row[key]
        is_active = all(
            point.get(f"{step}.{other}", ...) in (wanted if isinstance(wanted, list) else [wanted])
            for other, wanted in each.when.items()
            if f"{step}.{other}" in ranges
        )
        if not is_active:
            continue
        if pd.isna(value):
            point |= {key: None} if None in (each.choices or ()) else {}
        elif each.choices is None:
            point[key] = int(value) if each.is_integer else float(value)
        else:
            alike = (c for c in each.choices if c == value or str(c) == str(value))
            point[key] = next(alike, value)
    bits = row.get(MASK, "")
    features = zip(result.data.features, bits, strict=False)
    return point | {f"select.{feature}": bit == "1" for feature, bit in features}


def _covering(each: Range, values: list) -> BaseDistribution:
    """A count that a fold cut down, or a blend's starting point, may lie outside its range."""
    if each.choices is not None:
        others = [value for value in dict.fromkeys(values) if value not in each.choices]
        return CategoricalDistribution([*each.choices, *others])
    assert each.low is not None and each.high is not None
    is_off_step = each.is_integer and any((v - each.low) % (each.step or 1) for v in values)
    low, high = min([each.low, *values]), max([each.high, *values])
    if is_off_step or (low, high) != (each.low, each.high):
        wider = {"low": low, "high": high, "step": None, "log": each.log and low > 0}
        each = each.model_copy(update=wider)
    return distribution_of(each)


def _trial(
    point: dict[str, Any], distributions: dict[str, BaseDistribution], row: dict
) -> FrozenTrial:
    bit = CategoricalDistribution([False, True])
    notes = {key: row[key] for key in ("error", "stopped") if pd.notna(row.get(key))}
    unfinished = TrialState.PRUNED if "stopped" in notes else TrialState.FAIL
    return optuna.trial.create_trial(
        state=unfinished if notes else TrialState.COMPLETE,
        value=None if notes else float(row["value"]),
        params=point,
        distributions={key: distributions.get(key, bit) for key in point},
        user_attrs=notes,
    )
