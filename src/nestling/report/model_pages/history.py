"""A model's validations and recalibrations, as tables and sentences."""

from collections.abc import Iterator

from nestling.data.wording import count
from nestling.registered import Recalibration, Registered, ValidationRecord
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.listings import ABSENT, brief
from nestling.report.outcomes import pages_of
from nestling.report.vocabulary import VOCABULARY
from nestling.results import MOST_READ, Estimate, JobResult
from nestling.stats.metrics import EVERY_METRIC, usual_metric


def side_by_side(caption: str, columns: dict[str, dict[str, Estimate]]) -> PageTable:
    """The metrics that people read, with a column for each set of estimates."""
    rows = [
        [
            words.capital(EVERY_METRIC[name].label),
            *(str(each.get(name, ABSENT)) for each in columns.values()),
        ]
        for name in MOST_READ
        if any(name in each for each in columns.values())
    ]
    return PageTable(caption, ["Metric", *columns], rows)


def before_and_after(step: Recalibration) -> PageTable:
    return side_by_side(
        f"On {step.cohort}, with 95% intervals.",
        {"Before": step.before, "Recalibrated, in cross-validation": step.after},
    )


def recalibration_in_words(step: Recalibration, job: JobResult | None) -> Iterator[str]:
    """`job` holds the model that the step gave, unless a later one has replaced it."""
    withheld = f", without {count(step.n_withheld, 'withheld row')}" if step.n_withheld else ""
    how = ", extrapolating" if step.extrapolated else ""
    outcome = f"{step.cohort}, with the outcome “{step.spec.target}”"
    counts = words.series(f"{n:,}" for n in step.class_counts)
    yield f"{step.parent} was recalibrated on {outcome} ({counts} by class{withheld}{how})."
    shift = words.series(map(words.signed, step.intercepts))
    if step.slope is None:
        yield f"Its log-odds were shifted by {shift}. There were too few patients for a new slope."
    else:
        yield f"Its log-odds were multiplied by {step.slope:.3f}, and shifted by {shift}."
    if job:
        yield decision_in_words(job)
        yield "The estimates are of doing this on four fifths of that cohort, and testing the rest."


def decision_in_words(job: JobResult) -> str:
    return pages_of(job).decision(job)


def score_in_words(registered: Registered) -> str:
    (source, found), metric = registered.estimates, usual_metric(registered.job.method.task)
    estimate = found[metric.name]
    if registered.corrected and registered.corrected[0] == metric.name:
        source, estimate = f"{source} and corrected for being picked", registered.corrected[2]
    return f"Its {metric.label}, {source}, was {estimate}, with its 95% interval."


def validations(records: list[ValidationRecord], job: JobResult) -> Iterator[Block]:
    if not records:
        return
    vocabulary = VOCABULARY[job.method.task]
    shown = {k: v for table in vocabulary.level_tables.values() for k, v in table.items()}
    means = " All are means over the classes." if job.per_class else ""
    yield PageTable(
        f"The fixed model on outside cohorts, with 95% intervals. {vocabulary.ideals}{means}",
        ["Cohort", "Model", "Rows", *map(words.capital, shown.values())],
        [_row(record, list(shown)) for record in records],
        kind="dense",
    )
    for each in (each for each in records if each.optimistic):
        yield f"{each.dataset} is no outside validation of {each.model}: {each.optimistic}."


def _row(record: ValidationRecord, shown: list[str]) -> list[str]:
    found: dict[str, Estimate | None] = dict(record.metrics)
    if len(record.calibration) == 1:  # A record of format 1 has these two nowhere else.
        (event,) = record.calibration.values()
        found |= {"calibration_slope": event.slope, "observed_expected": event.ratio}
    marks = {"OPTIMISTIC": record.optimistic, "extrapolating": record.extrapolated}
    name = ", ".join([record.dataset, *(mark for mark, applies in marks.items() if applies)])
    size = f"{record.n_rows:,}" + (
        f" (+{record.n_withheld:,} withheld)" if record.n_withheld else ""
    )
    return [name, record.model, size, *(brief(found.get(key), key) for key in shown)]
