"""A drawn plot to the image that a page holds, and to files of its own."""

import base64
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from matplotlib.layout_engine import ConstrainedLayoutEngine

from nestling.report.elements import Block, Plot
from nestling.report.fonts import drawing
from nestling.report.page import write_page
from nestling.report.pictures import mark_optimistic
from nestling.report.style import STYLE
from nestling.results import JobResult

PRINT_DPI = 300
MARK_HEIGHT = 0.25


@dataclass(frozen=True)
class Image:
    """A plot as the page holds it. Vectors print sharply, and cost less to make than pixels."""

    svg: str
    """In base 64. As an image, nothing in it can act on the page."""
    caption: str


def finish(block: Block, result: JobResult, folder: Path | None, prefix: str = "") -> Block | Image:
    """With a `folder`, a plot is also saved there as SVG and PNG."""
    if not isinstance(block, Plot):
        return block
    figure, stream = block.figure, io.BytesIO()
    if result.optimistic:
        figure.set_figheight(figure.get_figheight() + MARK_HEIGHT)
    mark_optimistic(figure, result)
    # Laid out once, here. With an engine still set, each save would draw everything twice.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(
        stream, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{prefix}{block.name}.svg").write_bytes(stream.getvalue())
        figure.savefig(folder / f"{prefix}{block.name}.png", dpi=PRINT_DPI)
    return Image(base64.b64encode(stream.getvalue()).decode(), block.caption)


def write_article(
    path: Path,
    title: str,
    cautions: list[str],
    lead: list[str],
    parts: Mapping[str, Iterable[Block]],
    result: JobResult,
    folder: Path | None,
) -> None:
    """A page on one result. Its plots must be drawn only as their turn comes, to get the style."""
    levels = chain.from_iterable(each.levels for each in result.model.inputs)
    with drawing(STYLE, [title, *levels, *names_in(result)]):
        finished = {
            heading: [finish(block, result, folder) for block in blocks]
            for heading, blocks in parts.items()
        }
    write_page(
        "article.html",
        path,
        title=title,
        cautions=cautions,
        lead=lead,
        parts=finished,
        optimistic=result.optimistic,
    )


def names_in(result: JobResult) -> list[str]:
    """The user's own text, which figures may draw."""
    data = result.data
    levels = [f"{each.column} {level.name}" for each in result.breakdowns for level in each.levels]
    texts = [
        data.target,
        str(result.method.dataset.time),
        *data.classes,
        *data.features,
        *data.scores,
        *levels,
        str(result.method.space),
    ]
    return [*texts, *chain(*result.contrasts.values())]
