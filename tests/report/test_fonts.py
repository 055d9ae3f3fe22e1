"""Chinese is drawn in every format, whatever fonts the machine has."""

import base64
import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from fontTools.ttLib import TTFont

from tests.support import replay_space, tune
from tuner.report.page.render import html_page
from tuner.report.pictures.curve import draw_curve
from tuner.report.pictures.gallery import picture
from tuner.store.results import StoredSpace, read_run


@pytest.fixture
def named(folder):
    run = read_run(tune(replay_space([[10], [5]])).run)
    return lambda name: StoredSpace(
        name, replace(run, verdict=replace(run.verdict, space=name)), [], None
    )


def test_a_png_has_each_characters_own_glyph(named):
    one, other = (picture(named(name), "curve") for name in ("算子", "矩陣"))
    assert not (one.missing_glyphs or other.missing_glyphs)
    assert one.data != other.data  # boxes would be alike


def test_an_svg_has_outlines_and_still_the_text(named):
    root = ElementTree.fromstring(picture(named("算子"), "curve", "svg").data)
    glyphs = [path.get("id", "") for path in root.findall(".//{*}defs/{*}path")]
    assert len([name for name in glyphs if not name.startswith(("DejaVu", "m", "Last"))]) == 2
    [text] = [each for each in root.findall(".//{*}text") if "算子" in each.text]
    assert "opacity: 0" in text.get("style")


def test_a_page_holds_only_the_glyphs_that_it_needs(named):
    plain, chinese = (html_page([named(name)], lambda: False).decode() for name in ("x", "算子"))
    assert "@font-face" not in plain and len(chinese) < len(plain) + 10_000
    data = base64.b64decode(re.search(r"font/woff;base64,([^)]+)", chinese)[1])
    assert set(map(chr, TTFont(io.BytesIO(data)).getBestCmap())) == set("算子")


def test_a_runs_curve_names_a_glyph_that_no_font_has(named, caplog):
    draw_curve(named("算𓀀").run.verdict)
    assert "has 𓀀 (U+13000), so a PNG shows a box" in caplog.text and "算" not in caplog.text
