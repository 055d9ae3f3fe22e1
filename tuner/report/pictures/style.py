"""The colours, fonts and Matplotlib settings of every picture."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

from tuner.report import fonts

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK = COLOURS
DARK, GREY = "#444444", "#8C8C8C"
MARKERS = "osD^vPX"

_CJK_FAMILIES = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",  # the first face in Noto's collections; it has the Chinese glyphs too
    "Noto Sans SC",
    "Source Han Sans SC",
    "Source Han Sans CN",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Microsoft YaHei",
    "SimHei",
    "Droid Sans Fallback",
)
_CJK_FILES = re.compile("NotoSans(CJK|SC)|SourceHanSans|wqy|msyh|simhei|DroidSansFallback", re.I)
_MAX_NAMED = 12

_log = logging.getLogger(__name__)


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save within this, so that no matplotlibrc changes a picture."""
    # Missing glyphs are reported once, by `warn_of_boxes`.
    with matplotlib.rc_context(), warnings.catch_warnings(action="ignore", category=UserWarning):
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "text.parse_math": False,  # a `$` in a user's text is not mathematics
                "font.family": [*_families(), "sans-serif"],
                "font.size": 9,
                "svg.fonttype": "none",  # text stays text
                "svg.hashsalt": "tuner",  # else its ids are random
                "axes.titley": 1,  # finding a place for a title costs a drawing
                "axes.edgecolor": GREY,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.axisbelow": True,
                "axes.grid": True,
                "grid.color": "#ECECEC",
                "xtick.major.size": 0,
                "ytick.major.size": 0,
                "hatch.linewidth": 0.6,
            }
        )
        yield


@cache
def has_glyph(character: str) -> bool:
    """Whether a PNG can show the character. An SVG leaves that to its viewer."""
    files = (font_manager.findfont(font_manager.FontProperties(family=[f])) for f in _families())
    return any(font_manager.get_font(file).get_char_index(ord(character)) for file in files)


def warn_of_boxes(missing: str) -> None:
    if missing := "".join(dict.fromkeys(missing)):
        named = ", ".join(f"{each} (U+{ord(each):04X})" for each in missing[:_MAX_NAMED])
        _log.warning(
            "no font of the pictures has %s, so a PNG shows a box there; "
            "`tuner plot --format svg` leaves it to the viewer's fonts",
            named + ("…" if missing[_MAX_NAMED:] else ""),
        )


def _families() -> list[str]:
    return ["DejaVu Sans", *_cjk_families()]


@cache
def _cjk_families() -> list[str]:
    """The system's first, and then ours. Naming a missing one would log a line for each text."""
    manager = font_manager.fontManager
    if not any(font.name in _CJK_FAMILIES for font in manager.ttflist):
        # Matplotlib lists the fonts once, and misses any that was installed since.
        for file in sorted(font_manager.findSystemFonts(font_manager.X11FontDirectories)):
            if _CJK_FILES.search(Path(file).name):
                with suppress(OSError, RuntimeError):
                    manager.addfont(file)
    known = {font.name for font in manager.ttflist}
    if fonts.FAMILY not in known:
        manager.addfont(fonts.FILE)
    return [*dict.fromkeys([*[each for each in _CJK_FAMILIES if each in known][:1], fonts.FAMILY])]
