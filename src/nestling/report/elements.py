"""What a part of the report is made of. A plain string is a paragraph."""

from dataclasses import dataclass

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    name: str
    """The end of its file name."""
    figure: Figure
    caption: str


@dataclass(frozen=True)
class PageTable:
    caption: str
    headings: list[str]
    rows: list[list[str]]
    """The first cell of a row names it."""
    kind: str = "numbers"
    """`numbers`, `dense` (many columns of numbers) or `words`."""


Block = Plot | PageTable | str
