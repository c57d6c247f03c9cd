"""Tables for the terminal and for Markdown. Cells are text, never markup."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from nestling.cli.common import console

if TYPE_CHECKING:
    from nestling.report.listings import Listing


def terminal_table(headings: Sequence[str], rows: Iterable[Sequence[str]] = ()) -> Table:
    """Only the first column wraps, so figures stay whole in a narrow terminal."""
    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), overflow="fold", no_wrap=index > 0)
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def show_listing(listing: Listing) -> None:
    console.print(listing.title, style="bold red" if listing.is_warning else "bold")
    console.print(terminal_table(listing.headings, listing.rows))
    for text in ("", *listing.notes, "") if listing.notes else [""]:
        console.print(text)


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(markdown_text, line))} |" for line in lines)


def markdown_text(text: str) -> str:
    """One line in which nothing is a link, a tag, emphasis or the edge of a cell."""
    marks = r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    escaped = re.sub(marks, r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")
