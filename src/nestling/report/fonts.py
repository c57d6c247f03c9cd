"""Installed fonts for the scripts that Matplotlib's own lacks, such as Chinese."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

BASE = "sans-serif"


@contextmanager
def drawing(style: dict[Any, Any], texts: Iterable[str]) -> Iterator[None]:
    """Draw in a style, with fonts for every character of `texts` that some font has."""
    families: dict[Any, Any] = {"font.family": [BASE, *_fallbacks(frozenset("".join(texts)))]}
    with matplotlib.rc_context(style | families), warnings.catch_warnings():
        # With no such font, a page's tables still show the name, and a browser draws SVG text.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


@cache
def _fallbacks(characters: frozenset[str]) -> list[str]:
    base = FT2Font(font_manager.findfont(font_manager.FontProperties(family=[BASE])))
    lacking = {each for each in characters if each.isprintable()} - _held(base, characters)
    families = []
    # Matplotlib's own list of fonts is cached on disk, and misses any installed since.
    paths = sorted(font_manager.findSystemFonts()) if lacking else []
    for entry in sorted(_having(paths, lacking), key=_oddness):
        if held := _held(FT2Font(entry.fname), lacking):
            font_manager.fontManager.addfont(entry.fname)
            families.append(entry.name)
            lacking -= held
    return families


def _held(font: FT2Font, characters: Iterable[str]) -> set[str]:
    return {each for each in characters if font.get_char_index(ord(each))}


def _having(paths: list[str], characters: set[str]) -> list[font_manager.FontEntry]:
    """The fonts that have any of the characters. A last resort has a box for every one."""
    entries = []
    for path in paths:
        with suppress(OSError, RuntimeError, ValueError):  # It is damaged, or holds only bitmaps.
            if _held(font := FT2Font(path), characters):
                entries.append(font_manager.ttfFontProperty(font))
    return [each for each in entries if "LastResort" not in each.name.replace(" ", "")]


def _oddness(entry: font_manager.FontEntry) -> tuple[bool, ...]:
    """Upright, regular and without serifs comes first, to match the text around it."""
    return entry.style != "normal", entry.weight != 400, "Sans" not in entry.name
