"""Every metric, in tables."""

from collections.abc import Iterator

from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.section import Section
from nestling.results import YARDSTICKS
from nestling.stats.comparison import shared_metrics
from nestling.stats.metrics import METRICS, metrics_of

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
            [words.capital(metric.label), *(str(column[key]) for column in columns)]
            for key, metric in metrics_of(result.method).items()
        ],
    )
    if result.per_class:
        classes = zip(result.data.classes, result.data.class_counts, strict=True)
        yield PageTable(
            f"Each class against the rest, for {name}, with 95% intervals.",
            ["Class", "Rows", *(words.capital(METRICS[key].label) for key in PER_CLASS)],
            [
                [label, f"{rows:,}", *(str(result.per_class[label][key]) for key in PER_CLASS)]
                for label, rows in classes
            ],
            kind="dense",
        )
    if len(section.jobs) > 1:
        shared = shared_metrics([job.result for job in section.jobs])
        yield PageTable(
            "All metrics of every job. The columns are the same metrics, in the same order.",
            ["Job", *(words.capital(each.brief or each.label) for each in shared.values())],
            [
                [job.name, *(f"{job.result.estimates[key].value:.3f}" for key in shared)]
                for job in section.jobs
            ],
            kind="dense",
        )
