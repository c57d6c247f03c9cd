"""Pieces of messages."""

import re
from collections.abc import Iterable

import numpy as np

from nestling.data.cells.labels import labels

_KEYWORDS = ("true", "false", "null", "inf", "nan")
"""Words that Hydra reads as values."""


def count(number: int | np.integer, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listing(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    return ", ".join(shortened(texts[:most])) + _more(len(texts) - most)


def quoted(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    return ", ".join(f"'{text}'" for text in shortened(texts[:most], 58)) + _more(len(texts) - most)


def _more(number: int) -> str:
    return f" and {number:,} more" if number > 0 else ""


def shortened(texts: list[str], most: int = 60) -> list[str]:
    """Each without its end, unless only their ends tell some apart."""
    plain = [shorten(text, most) for text in texts]
    if len(set(plain)) == len(set(texts)):
        return plain
    apart = labels(texts, most)
    return [apart[text] for text in texts]


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def rows(lines: np.ndarray | list[int]) -> str:
    return ("row " if len(lines) == 1 else "rows ") + listing(lines, 5)


def setting(key: str, value: str | Iterable[object]) -> str:
    """A `dataset.` setting, quoted so that it survives both a shell and Hydra's grammar."""
    if not isinstance(value, str):
        value = "[" + ",".join(_item(str(item)) for item in value) + "]"
    elif re.search(r"""[,\[\]{}$\\"']|^[\d.+-]""", value) or value.lower() in _KEYWORDS:
        value = _item(value)
    text = f"dataset.{key}={value}"
    if re.fullmatch(r"[\w.=,:/\[\]-]+", text):
        return text
    return "'" + text.replace("'", "'\\''") + "'"


def _item(text: str) -> str:
    is_word = re.fullmatch(r"[A-Za-z][\w .:/-]*", text, re.ASCII) and text.lower() not in _KEYWORDS
    if is_word or re.fullmatch(r"-?[1-9]\d*", text):
        return text
    # Backslashes are doubled only before what they could escape: a quote, or OmegaConf's ${.
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return '"' + re.sub(r'(\\*)("|$)', lambda m: 2 * m[1] + m[2].replace('"', '\\"'), text) + '"'


def p_value(value: float) -> str:
    """Three decimals. One just below 0.05 is rounded down, so that it never reads as 0.050."""
    return "<0.001" if value < 0.001 else f"{min(value, 0.049) if value < 0.05 else value:.3f}"


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {p_value(value)}"
