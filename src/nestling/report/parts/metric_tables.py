"""Every metric, in tables."""

from collections.abc import Iterator

from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.section import Section
from nestling.results import YARDSTICKS

BRIEF = {
    "average_precision": "AP",
    "brier": "Brier",
    "accuracy": "Acc.",
    "balanced_accuracy": "Bal. acc.",
    "sensitivity": "Sens.",
    "specificity": "Spec.",
    "precision": "Prec.",
    "f1": "F1",
} | {name: name.upper() for name in ("npv", "fpr", "fdr", "fnr", "mcc")}
PER_CLASS = ("roc_auc", "accuracy", "sensitivity", "specificity", "precision")


def metrics(section: Section) -> Iterator[Block]:
    name, result = section.leader
    columns = [result.estimates, *(result.yardstick_estimates[key] for key in YARDSTICKS)]
    macro = " A metric of one class against the rest is averaged over the classes."
    picked = " They are not corrected for this job having been picked."
    yield PageTable(
        f"All metrics of {name} and the yardsticks, with 95% intervals."
        + (picked if len(section.jobs) > 1 else "")
        + (macro if result.per_class else ""),
        ["Metric", name, *YARDSTICKS.values()],
        [
            [words.capital(label), *(str(column[key]) for column in columns)]
            for key, label in words.METRICS.items()
        ],
    )
    if result.per_class:
        classes = zip(result.data.classes, result.data.class_counts, strict=True)
        yield PageTable(
            f"Each class against the rest, for {name}, with 95% intervals.",
            ["Class", "Rows", *(words.capital(words.METRICS[key]) for key in PER_CLASS)],
            [
                [label, f"{rows:,}", *(str(result.per_class[label][key]) for key in PER_CLASS)]
                for label, rows in classes
            ],
            kind="dense",
        )
    if len(section.jobs) > 1:
        yield PageTable(
            "All metrics of every job. The columns are the same metrics, in the same order.",
            ["Job", *(words.capital(BRIEF.get(key, text)) for key, text in words.METRICS.items())],
            [
                [job.name, *(f"{job.result.estimates[key].value:.3f}" for key in words.METRICS)]
                for job in section.jobs
            ],
            kind="dense",
        )
