"""The checks that fired."""

from collections import defaultdict
from collections.abc import Iterator

from nestling.data.wording import listing
from nestling.report.elements import Block, PageTable
from nestling.report.section import Section


def checks(section: Section) -> Iterator[Block]:
    fired = defaultdict(list)
    for name, result in section.jobs:
        for check in result.checks:
            fired[check].append(name)
    if not fired:
        yield "No check on the data or on the searches fired."
        return
    yield PageTable(
        "The checks that fired.",
        ["Check", "Jobs", "Finding"],
        [
            [
                check.name,
                "all" if 1 < len(names) == len(section.jobs) else listing(names),
                check.message,
            ]
            for check, names in fired.items()
        ],
        kind="words",
    )
