"""The items of the TRIPOD+AI checklist (Collins et al. 2024) that a run can help to answer."""

from nestling.report.elements import PageTable
from nestling.report.section import Section

ITEMS = [
    ("7", "Preparing and checking the data", "Data; Checks", "Any earlier steps"),
    ("8a", "The outcome", "Data", "How and when it was assessed"),
    ("10", "The study size", "Sample size", "How the size came about"),
    ("11", "Missing values", "Data; Methods", "Why they are missing"),
    ("12a", "How the rows were divided", "Methods", ""),
    ("12b", "Coding and scaling of predictors", "Methods", ""),
    ("12c", "Model, tuning and internal validation", "Methods; Tuning", "Why these models"),
    ("12e", "Measures, plots and model comparison", "Methods; captions", "Why these measures"),
    ("13", "Class imbalance and recalibration", "Methods", "Why this approach"),
    ("15", "Model output and threshold", "Methods", "The clinical case for the threshold"),
    ("18f", "The analysis code", "Reproducing this report", "Where to get your configs"),
    ("20a", "Numbers with and without the outcome", "Data", "The flow of participants"),
    ("23a", "Performance with intervals", "Leaderboard; Performance", "Which subgroups matter"),
]  # fmt: skip


def tripod(sections: list[Section]) -> PageTable:
    """Optimistic estimates answer no question about performance."""
    has_honest = any(not section.optimistic for section in sections)
    return PageTable(
        "",
        ["Item", "Topic", "Where to look", "Left to the authors"],
        [list(item) for item in ITEMS if has_honest or item[0] != "23a"],
        kind="words",
    )
