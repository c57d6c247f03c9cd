"""What every HTML page shares: the templates, and pictures held inside the file."""

import base64
import io
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from nestling.output import write_whole
from nestling.report.fonts import drawing
from nestling.report.style import PALETTE, STYLE

_DPI = 150


def write_page(template: str, path: str | Path, **values: Any) -> None:
    """Fill in a template of `templates/`. Every value is escaped, unless `picture` made it."""
    html = _environment().get_template(template).render(**values)
    write_whole(path, html.encode(errors="replace"))


def picture(
    draw: Callable[[Figure], object],
    alt: str,
    size: tuple[float, float],
    texts: Iterable[str],
    layout: Any = "constrained",
) -> Markup:
    """An `<img>` of what `draw(figure)` draws, `size` inches wide and high.

    `texts` are the user's names in it, whose script decides the fonts. Drawing happens under one
    style, in which a `$` in them is never read as mathematics.
    """
    stream = io.BytesIO()
    with drawing(STYLE, texts):
        figure = Figure(figsize=size, layout=layout)
        draw(figure)
        figure.savefig(stream, format="png", dpi=_DPI, metadata={"Software": None})
    return Markup(
        '<div class="scroll"><img alt="{}" width="{}" src="data:image/png;base64,{}"></div>'
    ).format(alt, round(96 * size[0]), base64.b64encode(stream.getvalue()).decode())


def number(value: float | None, form: str = ".3f") -> str:
    """The template filter for a figure that may be absent."""
    return "\u2013" if value is None or value != value else format(value, form)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nestling.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    environment.globals["colours"] = PALETTE
    return environment
