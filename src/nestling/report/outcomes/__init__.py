"""The figures and sentences that differ between tasks."""

from nestling.report.outcomes.of_classes import ClassPages
from nestling.report.outcomes.of_times import TimePages
from nestling.report.outcomes.of_values import ValuePages
from nestling.report.outcomes.pages import Pages
from nestling.results import JobResult

PAGES: dict[str, Pages] = {
    "classification": ClassPages(),
    "regression": ValuePages(),
    "survival": TimePages(),
}


def pages_of(result: JobResult) -> Pages:
    return PAGES[result.method.task]
