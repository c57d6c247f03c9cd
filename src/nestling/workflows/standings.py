"""One cohort's comparison, as sections to read and as records for programs."""

from collections.abc import Iterator
from typing import Any

from nestling.data import wording
from nestling.data.wording import count
from nestling.nested.designs import design_of
from nestling.report.listings import Listing, breakdown_listings, in_brief
from nestling.results import Estimate, JobResult
from nestling.settings import Method
from nestling.stats.cohorts import Cohort, differ_in_features, names_of
from nestling.stats.comparison import LEVEL, Comparison, Entry, choose_metric, compare
from nestling.stats.metrics.reliability import CALIBRATION

SHORT_ID = 7


def describe_splits(method: Method) -> str:
    unit = ", unit=patient" if method.unit == "patient" else ""
    return f"{design_of(method).in_brief()}, seed {method.seed}{unit}"


class Standings:
    def __init__(self, cohort: Cohort, metric: str | None) -> None:
        self._job = cohort.any_job
        self._metric = choose_metric(cohort.honest or cohort.optimistic, metric)
        self._comparison = compare(cohort.honest, self._metric) if cohort.honest else None
        names = names_of(cohort.optimistic)
        self._optimistic = sorted(
            zip(names, cohort.optimistic, strict=True), key=lambda job: job[0]
        )

    def sections(self) -> Iterator[Listing]:
        data, metric, unit = self._job.data, self._metric, self._job.method.unit
        splits = describe_splits(self._job.method)
        title = f"{data.name}, {data.outcome}, {count(self._job.n_units, unit)}: {splits}"
        headings = ["run and job", f"{metric} (95%)"]
        if found := self._comparison:
            rows = [_row(entry) for entry in (*found.entries, *found.yardsticks.values())]
            yield Listing(title, [*headings, "minus the leader", "p"], rows, _notes(found))
            jobs = ((entry.name, entry.result) for entry in found.entries if entry.result)
            for name, result in [job for job in jobs if job[1].breakdowns][:1]:
                yield from breakdown_listings(result, name)
        if self._optimistic:
            rows = [
                [_label(name, result), str(result.estimates.get(metric, "not measured"))]
                for name, result in self._optimistic
            ]
            leaks = dict.fromkeys(result.optimistic for _, result in self._optimistic)
            notes = [f"Not ranked, and not for publication: {'; '.join(map(str, leaks))}."]
            yield Listing(f"OPTIMISTIC jobs on {title}", headings, rows, notes, is_warning=True)

    def record(self) -> dict[str, Any]:
        found = self._comparison
        return self._identity() | {
            "corrected": found.corrected._asdict() if found else None,
            "jobs": [_ranked(entry) for entry in (found.entries if found else ())],
            "yardsticks": [_ranked(each) for each in (found.yardsticks.values() if found else ())],
            "optimistic": [
                _scored(name, result, result.estimates) | {"optimistic": result.optimistic}
                for name, result in self._optimistic
            ],
        }

    def flat_rows(self) -> Iterator[dict[str, Any]]:
        """The same columns for every kind of row. Only the leader has a corrected estimate."""
        record = self.record()
        kinds = {"jobs": "job", "yardsticks": "yardstick", "optimistic": "optimistic"}
        for key, kind in kinds.items():
            for place, each in enumerate(record[key], 1):
                row = self._identity() | {"kind": kind, "rank": str(place) if kind == "job" else ""}
                for name in ("name", "run_id", "model", "sampler", "optimistic", "tied", "p_value"):
                    row[name] = each.get(name)
                intervals = {
                    "difference": each.get("difference"),
                    "corrected": record["corrected"] if (kind, place) == ("job", 1) else None,
                }
                for name, ends in (intervals | each["metrics"]).items():
                    for end, suffix in (("value", ""), ("low", "_low"), ("high", "_high")):
                        row[name + suffix] = ends and ends[end]
                yield row

    def _identity(self) -> dict[str, Any]:
        job = self._job
        return {
            "dataset": job.data.name,
            "target": job.data.target,
            "data_hash": job.data.digest,
            "splits": describe_splits(job.method),
            "splits_hash": job.splits_digest,
            "metric": self._metric,
        }


def _label(name: str, result: JobResult | None) -> str:
    return f"{result.run_id[:SHORT_ID]} {name}" if result and result.run_id else name


def _row(entry: Entry) -> list[str]:
    row = [_label(entry.name, entry.result), str(entry.estimate)]
    if entry.p_value is None:
        return [*row, "leader", ""]
    p_value = wording.p_value(entry.p_value)
    return [*row, str(entry.difference), f"{p_value} =" if entry.tied else p_value]


def _notes(found: Comparison) -> list[str]:
    leader, *others = found.entries
    notes = [
        f"= marks a tie with the leader: p of {LEVEL} or more, Holm-adjusted. "
        "Each difference's interval is for that pair alone."
    ]
    if others:
        tied = sum(entry.tied for entry in others)
        notes += [
            f"{leader.name} leads, and cannot be told apart from {tied} of "
            f"{count(len(others), 'other job')}."
            if tied
            else f"{leader.name} is better than every other job.",
            f"Corrected for picking the best of {len(found.entries)}: "
            f"{found.metric} {found.corrected}. Report this one.",
        ]
    if differ_in_features([entry.result for entry in found.entries if entry.result]):
        notes.append("The jobs differ in their features. The untuned yardstick has the leader's.")
    if figures := [f"{k} {leader.estimates[k]}" for k in CALIBRATION if k in leader.estimates]:
        notes.append(f"The leader's {' and '.join(figures)}, ideally 1.")
    if moves := leader.result and leader.result.steadiness:
        notes.append(f"For the leader, {in_brief(moves)}.")
    for entry in found.yardsticks.values():
        assert entry.difference
        if entry.tied:
            notes.append(f"The leader is not shown to beat the yardstick: {entry.name}.")
        elif found.definition.sign * entry.difference.value > 0:
            notes.append(f"The leader is worse than the yardstick: {entry.name}.")
    return notes


def _scored(name: str, result: JobResult | None, metrics: dict[str, Estimate]) -> dict[str, Any]:
    return {
        "name": name,
        "run_id": result.run_id if result else None,
        "model": result.method.model.name if result else None,
        "sampler": result.method.sampler.name if result else None,
        "metrics": {key: estimate._asdict() for key, estimate in metrics.items()},
        "features": list(result.data.features) if result else None,
        "breakdowns": [_named_ends(each.model_dump()) for each in result.breakdowns]
        if result
        else [],
        "steadiness": result.steadiness.model_dump() if result and result.steadiness else None,
    }


def _named_ends(fields: Any) -> Any:
    """With every estimate as a dictionary, as the metrics are."""
    if isinstance(fields, tuple):
        return Estimate(*fields)._asdict()
    if isinstance(fields, dict):
        return {name: _named_ends(each) for name, each in fields.items()}
    return list(map(_named_ends, fields)) if isinstance(fields, list) else fields


def _ranked(entry: Entry) -> dict[str, Any]:
    return _scored(entry.name, entry.result, entry.estimates) | {
        "difference": entry.difference._asdict() if entry.difference else None,
        "p_value": entry.p_value,
        "tied": entry.tied,
    }
