"""A table as a notebook shows it."""

from html import escape

import pandas as pd


def as_html(title: str, table: pd.DataFrame, notes: list[str]) -> str:
    """A table for a notebook. The class keeps MathJax from reading a user's `$` as mathematics."""
    parts = [f"<p><b>{escape(title)}</b></p>", table.to_html(index=table.index.name is not None)]
    parts += [f"<p>{escape(note)}</p>" for note in notes]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
