"""Every metric, in tables."""

from collections.abc import Iterator

from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.listings import ABSENT
from nestling.report.section import Section
from nestling.stats.comparison import shared_metrics
from nestling.stats.metrics import METRICS, metrics_of
from nestling.tasks import TASKS

PER_CLASS = ("roc_auc", "accuracy", "sensitivity", "specificity", "precision")


def metrics(section: Section) -> Iterator[Block]:
    name, result = section.leader
    columns = [result.estimates, *section.yardsticks.values()]
    descriptive = TASKS[result.method.task].descriptive(result.final.threshold)
    shown = [*metrics_of(result.method).values(), *descriptive]
    macro = " A metric of one class against the rest is averaged over the classes."
    picked = " They are not corrected for this job having been picked."
    yield PageTable(
        f"All metrics of {name} and the yardsticks, with 95% intervals."
        + (picked if len(section.jobs) > 1 else "")
        + (macro if result.per_class else ""),
        ["Metric", name, *section.yardsticks],
        [
            [words.capital(metric.label), *(str(each.get(metric.name, ABSENT)) for each in columns)]
            for metric in shown
            if metric.name in result.estimates
        ],
        kind="dense" if len(columns) > 3 else "numbers",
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
                [job.name, *(str(job.result.estimates[key]).split()[0] for key in shared)]
                for job in section.jobs
            ],
            kind="dense",
        )
