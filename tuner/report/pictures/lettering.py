"""Make any text fit its place. Room is in inches, and sizes are in points."""

from bisect import bisect_right
from functools import cache
from itertools import accumulate
from unicodedata import east_asian_width

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path


def printable(text: str) -> str:
    """A control character is spelt out, as XML has no way to hold one."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def width(text: str, size: float = 9) -> float:
    return sum(map(_ems, text)) * size / 72


def fitted(text: str, room: float, size: float = 9) -> str:
    """The middle goes, as long names tend to differ at their ends."""
    text = printable(text)
    if width(text, size) <= room:
        return text
    half = (room - width("…", size)) / 2
    head, tail = _fitting(text, half, size), _fitting(text[::-1], half, size)
    return f"{text[:head]}…{text[len(text) - tail :]}"


def wrapped(text: str, room: float, size: float, most: int) -> list[str]:
    lines: list[str] = []
    rest = printable(text)
    while len(lines) < most - 1 and (end := _fitting(rest, room, size)) < len(rest):
        end = rest.rfind(" ", end // 2, end) + 1 or end
        lines.append(rest[:end].rstrip())
        rest = rest[end:]
    return [*lines, fitted(rest, room, size)]


def _fitting(text: str, room: float, size: float) -> int:
    return bisect_right([*accumulate(map(_ems, text))], room * 72 / size)


@cache
def _ems(character: str) -> float:
    if east_asian_width(character) in "WF":
        return 1.15  # of the box that stands in for it, which is wider than the glyph
    font = FontProperties(family="DejaVu Sans", size=1)
    one, two = (
        text_to_path.get_text_width_height_descent(f"|{each}|", font, ismath=False)[0]
        for each in ("", character)
    )
    return 1.03 * (two - one)  # hinting widens small text
