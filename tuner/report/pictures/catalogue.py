"""Every kind of picture, by name."""

from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.report.pictures.canvas import Canvas, NothingToDrawError
from tuner.report.pictures.constants import constants
from tuner.report.pictures.curve import curve
from tuner.report.pictures.headroom import headroom
from tuner.report.pictures.history import history
from tuner.report.pictures.kinds import FORMATS, KINDS
from tuner.report.pictures.pair import pair as heat_map
from tuner.report.pictures.progress import progress
from tuner.report.style import styled
from tuner.store.stored import StoredSpace

__all__ = ["KINDS", "Picture", "canvas_of", "draw", "picture"]


class Picture(NamedTuple):
    kind: str
    caption: str  # one plain sentence, which is also its alt text
    data: bytes
    size: tuple[int, int]  # in pixels
    evidence: str = ""
    boxed: str = ""  # the characters that a PNG shows as boxes, as no font here has them


def draw(
    space: StoredSpace,
    kind: str,
    format: str = "png",
    dpi: int = 110,
    pair: tuple[str, str] | None = None,
) -> Picture | None:
    """None if nothing is stored that it could show. `pair` names the heat map's constants."""
    try:
        return picture(space, kind, format, dpi, pair)
    except NothingToDrawError:
        return None


def picture(
    space: StoredSpace,
    kind: str,
    format: str = "png",
    dpi: int = 110,
    pair: tuple[str, str] | None = None,
) -> Picture:
    """As `draw`, but an error says why there is none."""
    for what, word, known in (("picture", kind, KINDS), ("format", format, FORMATS)):
        if word not in known:
            raise InputError(unknown(what, word, known))
    with styled():
        canvas = canvas_of(space, kind, pair)
        data, size = canvas.encoded(format, dpi)
        boxed = canvas.boxed() if format == "png" else ""
        return Picture(kind, canvas.caption, data, size, canvas.evidence, boxed)


def canvas_of(space: StoredSpace, kind: str, pair: tuple[str, str] | None = None) -> Canvas:
    if kind == "history":
        return history(space.name, space.nights)
    if space.run is None:
        raise NothingToDrawError("no run with a verdict can be read")
    if kind == "curve":
        return curve(space.run.verdict)
    if kind == "pair":
        return heat_map(space.run, pair)
    return {"constants": constants, "progress": progress, "headroom": headroom}[kind](space.run)
