"""A model's validations and recalibrations, as tables and sentences."""

from collections.abc import Iterator

from nestling.data.wording import count
from nestling.registered import Recalibration, Registered, ValidationRecord
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.listings import ABSENT, brief
from nestling.results import MOST_READ, Estimate, JobResult
from nestling.stats.metrics import METRICS
from nestling.stats.metrics.reliability import CALIBRATION


def side_by_side(caption: str, columns: dict[str, dict[str, Estimate]]) -> PageTable:
    """The metrics that people read, with a column for each set of estimates."""
    rows = [
        [
            words.capital((METRICS | CALIBRATION)[name].label),
            *(str(each.get(name, ABSENT)) for each in columns.values()),
        ]
        for name in MOST_READ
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
    threshold, rule = job.model.rule.threshold, job.method.threshold
    if threshold is not None:
        return (
            f"It predicts “{job.data.classes[1]}” from a risk of {threshold:.4g} up, by the rule "
            f"{rule.in_words}."
        )
    if rule.rule == "model":
        return "The classifier's own decision stands, whatever the probabilities."
    return "It predicts the class whose probability is largest relative to its prevalence."


def auc_in_words(registered: Registered) -> str:
    source, found = registered.estimates
    estimate = found["roc_auc"]
    if registered.corrected and registered.corrected[0] == "roc_auc":
        source, estimate = f"{source} and corrected for being picked", registered.corrected[2]
    return f"Its AUC, {source}, was {estimate}, with its 95% interval."


def validations(records: list[ValidationRecord]) -> Iterator[Block]:
    if not records:
        return
    yield PageTable(
        "The fixed model on outside cohorts, with 95% intervals. The calibration slope, and "
        "observed over expected (O/E), are ideally 1. With more than two classes, all are means "
        "over the classes.",
        ["Cohort", "Model", "Rows", "AUC", "Slope", "O/E", "Sensitivity", "Specificity"],
        list(map(_row, records)),
        kind="dense",
    )
    for each in (each for each in records if each.optimistic):
        yield f"{each.dataset} is no outside validation of {each.model}: {each.optimistic}."


def _row(record: ValidationRecord) -> list[str]:
    found: dict[str, Estimate | None] = dict(record.metrics)
    if len(record.calibration) == 1:  # A record of format 1 has these two nowhere else.
        (event,) = record.calibration.values()
        found |= {"calibration_slope": event.slope, "observed_expected": event.ratio}
    marks = {"OPTIMISTIC": record.optimistic, "extrapolating": record.extrapolated}
    name = ", ".join([record.dataset, *(mark for mark, applies in marks.items() if applies)])
    size = f"{record.n_rows:,}" + (
        f" (+{record.n_withheld:,} withheld)" if record.n_withheld else ""
    )
    shown = ("roc_auc", "calibration_slope", "observed_expected", "sensitivity", "specificity")
    return [name, record.model, size, *(brief(found.get(key)) for key in shown)]
