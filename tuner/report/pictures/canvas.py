"""The frame of every picture: its title, evidence, legend, panels and notes.

Lengths are in inches, and font sizes in points. Margins are fixed and text is cut to fit, because
Matplotlib's constrained layout takes about a third longer to draw the curve that every run has.
"""

import io
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate
from math import ceil
from typing import Any, Literal
from unicodedata import east_asian_width

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from PIL import Image

from tuner.errors import InputError
from tuner.report.pictures.style import BLACK, DARK, has_glyph
from tuner.report.text import printable

WIDTH, LEFT, RIGHT = 8.5, 0.95, 0.35
ROOM = WIDTH - LEFT - RIGHT
_EDGE, _HEAD, _FOOT = 0.2, 0.68, 0.55
_SMALL, _LINE, _KEY_LINE = 8, 0.15, 0.18

Keys = Mapping[str, Artist]


class NothingToDrawError(InputError):
    """Nothing is stored that a picture could show. The message says why."""


def legend_key(
    colour: str, marker: str = "", line: Literal["", "-", "--", "-.", ":"] = "", **style: Any
) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle=line, **{"ms": 5, **style})


class Canvas:
    def __init__(
        self,
        height: float,
        *,
        space: str,
        title: str,
        subtitle: str,
        evidence: str,
        caption: str,
        keys: Keys,
        notes: Sequence[str] = (),
    ) -> None:
        """`height` is that of the panels together. Empty notes are skipped."""
        self.caption, self.evidence = _one_line(caption), evidence
        room = WIDTH - 2 * _EDGE
        lines = [line for note in notes if note for line in wrap(note, room, _SMALL, max_lines=3)]
        labels = [ellipsize(label, room - 1, _SMALL) for label in keys]
        columns = _columns(labels, room)
        self._top = _HEAD + _KEY_LINE * ceil(len(labels) / columns) + 0.12
        self._height = round(self._top + height + _FOOT + _LINE * len(lines) + 0.1, 1)
        self.figure = Figure(figsize=(WIDTH, self._height))

        badge = evidence.upper()
        spare = room - width(badge) - width(f": {title}", 12) - 0.4
        self._text(_EDGE, 0.33, f"{ellipsize(space, spare, 12)}: {title}", size=12)
        self._text(_EDGE, 0.56, _cut_short(subtitle, room), color=DARK)
        box = {"facecolor": "none", "edgecolor": BLACK, "linewidth": 0.8, "pad": 3}
        self._text(WIDTH - _EDGE - 0.05, 0.31, badge, ha="right", bbox=box)
        for number, line in enumerate(reversed(lines)):
            self._text(_EDGE, self._height - 0.14 - _LINE * number, line, size=_SMALL, color=DARK)
        if keys:
            self._legend([*keys.values()], labels, columns)

    def panel(
        self,
        top: float,
        height: float,
        left: float = LEFT,
        across: float = ROOM,
        *,
        x: str = "",
        y: str = "",
        slant: float = 0,
    ) -> Axes:
        """`top` is from the top of the panels. The label `x` makes room for a `slant` of ticks."""
        bottom = 1 - (self._top + top + height) / self._height
        axes = self.figure.add_axes((left / WIDTH, bottom, across / WIDTH, height / self._height))
        axes.set_xlabel(ellipsize(x, across + 0.1))
        axes.set_ylabel(ellipsize(y, height + 0.1))
        axes.xaxis.set_label_coords(0.5, -(0.26 + slant) / height)
        axes.yaxis.set_label_coords((_EDGE + 0.13 - left) / across, 0.5)
        return axes

    def encoded(self, format: str, dpi: int) -> tuple[bytes, tuple[int, int]]:
        """The file's bytes, and the size in pixels."""
        self.figure.set_dpi(dpi)
        agg = FigureCanvasAgg(self.figure)
        if format == "svg":
            from tuner.report.pictures.svg import svg_of  # a run's own curve needs none of it

            size = agg.get_width_height()
            return svg_of(self.figure), size
        pixels, size = agg.print_to_buffer()  # type: ignore[no-untyped-call]
        return _png(Image.frombytes("RGBA", size, pixels)), size

    def missing_glyphs(self) -> str:
        """The characters that no font has."""
        text = "".join(artist.get_text() for artist in self.figure.findobj(Text))
        return "".join(c for c in dict.fromkeys(text) if not (c.isascii() or has_glyph(c)))

    def _text(self, left: float, top: float, text: str, **style: Any) -> None:
        self.figure.text(left / WIDTH, 1 - top / self._height, text, **style)

    def _legend(self, handles: Sequence[Artist], labels: Sequence[str], columns: int) -> None:
        legend = self.figure.legend(
            handles,
            ["?"] * len(labels),  # a legend drops a label that starts with an underscore
            loc=(0, 0),
            ncols=columns,
            fontsize=_SMALL,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            columnspacing=1.5,
            handletextpad=0.5,
        )
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((_EDGE / WIDTH, 1 - _HEAD / self._height))
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)


def _png(image: Image.Image) -> bytes:
    """A PNG with a palette, which takes a third of the bytes."""
    small = image.convert("RGB").quantize(255, method=Image.Quantize.FASTOCTREE)
    # White gets a place of its own, or it would be averaged with the palest greys.
    small.putpalette([*(small.getpalette() or []), *[0] * 765][:765] + [255] * 3)
    small.paste(255, mask=image.convert("L").point(lambda level: 255 if level == 255 else 0, "1"))
    small.save(stream := io.BytesIO(), format="png")
    return stream.getvalue()


def _columns(labels: Sequence[str], room: float) -> int:
    """The fewest columns that give the fewest rows."""
    widths = np.array([width(label, _SMALL) + 4 * _SMALL / 72 for label in labels])
    for rows in range(1, len(labels)):
        columns = ceil(len(labels) / rows)
        if sum(column.max() for column in np.array_split(widths, columns)) <= room:
            return columns
    return 1


def width(text: str, size: float = 9) -> float:
    return sum(map(_ems, text)) * size / 72


def ellipsize(text: str, room: float, size: float = 9) -> str:
    """Cut out the middle, as long names tend to differ at their ends."""
    text = _one_line(text)
    if width(text, size) <= room:
        return text
    half = (room - width("…", size)) / 2
    head, tail = _fitting(text, half, size), _fitting(text[::-1], half, size)
    return f"{text[:head]}…{text[len(text) - tail :]}"


def _cut_short(text: str, room: float) -> str:
    """For a text whose start matters most."""
    text = _one_line(text)
    return text if width(text) <= room else f"{text[: _fitting(text, room - width('…'), 9)]}…"


def wrap(text: str, room: float, size: float, max_lines: int) -> list[str]:
    lines: list[str] = []
    rest = _one_line(text)
    while len(lines) < max_lines - 1 and (end := _fitting(rest, room, size)) < len(rest):
        end = rest.rfind(" ", end // 2, end) + 1 or end
        lines.append(rest[:end].rstrip())
        rest = rest[end:]
    return [*lines, ellipsize(rest, room, size)]


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def _fitting(text: str, room: float, size: float) -> int:
    return bisect_right([*accumulate(map(_ems, text))], room * 72 / size)


@cache
def _ems(character: str) -> float:
    if east_asian_width(character) in "WF":
        return 1.15  # of the box for a missing glyph, which is the wider
    font = FontProperties(family="DejaVu Sans", size=1)
    one, two = (
        text_to_path.get_text_width_height_descent(f"|{middle}|", font, ismath=False)[0]
        for middle in ("", character)
    )
    return 1.03 * (two - one)  # hinting widens small text
