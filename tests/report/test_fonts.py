"""These build a font of their own, so that they need none installed."""

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image

from nestling.report import fonts
from nestling.report.job_pictures import save_job_pictures
from nestling.report.page import picture


def square_font(path, characters):
    """Every character is a solid square, which no stand-in for a missing one is."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 1000), (1000, 1000), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "square"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "square"], (1000, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.fixture
def install(monkeypatch):
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])

    def install(*paths):
        fonts._fallbacks.cache_clear()
        monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(paths))

    yield install
    fonts._fallbacks.cache_clear()


def test_only_the_fonts_that_are_needed_are_used(install, tmp_path):
    (tmp_path / "damaged.ttf").write_text("no font")
    held = {"Han Serif": "健康", "Han Sans": "健康", "Hangul": "병", "Thai": "ก"}
    paths = [square_font(tmp_path / f"{name}.ttf", text) for name, text in held.items()]
    install(str(tmp_path / "damaged.ttf"), *paths)
    assert fonts._fallbacks(frozenset("étude 健康 병 あ")) == ["Han Sans", "Hangul"]
    assert fonts._fallbacks(frozenset("étude Ω")) == []


def test_pictures_draw_a_script_where_a_font_has_it(install, sweep, tmp_path, caplog, recwarn):
    data = sweep[0].data.model_copy(update={"classes": ("健康", "患病")})
    result = sweep[0].model_copy(update={"data": data, "optimistic": "leaks"})

    def solid_blocks_beside_the_matrix():
        save_job_pictures(result, tmp_path)
        is_black = np.array(Image.open(tmp_path / "confusion_matrix.png").convert("L")) < 20
        windows = np.lib.stride_tricks.sliding_window_view(is_black[:, :140], (10, 10))
        return windows.all(axis=(2, 3)).sum()

    def explored():
        return picture(lambda figure: figure.text(0.5, 0.5, "健康"), "", (1, 1), ["健康"])

    install()
    without = explored()
    assert solid_blocks_beside_the_matrix() == 0
    install(square_font(tmp_path / "Squares.ttf", "健康患病"))
    assert solid_blocks_beside_the_matrix() > 0 and explored() != without
    assert not caplog.records and not recwarn
