"""A leaderboard for each dataset, with paired tests and the winner's corrected estimate."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from nestling.cli.common import Parser, job_filter, say
from nestling.cli.tables import markdown_table, markdown_text, show_listing
from nestling.output import write_whole

if TYPE_CHECKING:
    from nestling.workflows.standings import Standings

SCREEN = "-"


def main(arguments: list[str]) -> int:
    parser = Parser("compare", __doc__)
    parser.add_job_filters()
    parser.add_argument(
        "--metric", help="rank by this (default: the tuned metric, or the task's own)"
    )
    formats = parser.add_mutually_exclusive_group()
    for name in WRITERS:
        text = f"print {name}, or write it to FILE"
        formats.add_argument(f"--{name}", nargs="?", const=SCREEN, metavar="FILE", help=text)
    options = parser.read(arguments)

    from nestling.tracking.store import open_store
    from nestling.workflows.compare import compare
    from nestling.workflows.reading import read_jobs, refuse_overwriting_inputs

    with open_store(options.uri) as store:
        results = read_jobs(store, job_filter(options))
    standings = compare(results, options.metric)
    for name, write in WRITERS.items():
        if (target := getattr(options, name)) == SCREEN:
            sys.stdout.buffer.write(write(standings))
            return 0
        if target is not None:
            refuse_overwriting_inputs(Path(target).expanduser(), store, results)
            write_whole(target, write(standings))
            say(f"Wrote {target}.")
            return 0
    _show(standings)
    return 0


def _show(standings: list[Standings]) -> None:
    for section in (section for each in standings for section in each.sections()):
        show_listing(section)


def _as_markdown(standings: list[Standings]) -> bytes:
    blocks = []
    for section in (section for each in standings for section in each.sections()):
        blocks += [
            f"## {markdown_text(section.title)}",
            markdown_table(section.headings, section.rows),
            *map(markdown_text, section.notes),
        ]
    return ("\n\n".join(blocks) + "\n").encode()


def _as_json(standings: list[Standings]) -> bytes:
    cohorts = [each.record() for each in standings]
    return (json.dumps({"cohorts": cohorts}, indent=1, allow_nan=False) + "\n").encode()


def _as_csv(standings: list[Standings]) -> bytes:
    import pandas as pd

    from nestling.data.formats.safe_csv import as_csv

    return as_csv(pd.DataFrame(row for each in standings for row in each.flat_rows()))


WRITERS = {"json": _as_json, "csv": _as_csv, "markdown": _as_markdown}
