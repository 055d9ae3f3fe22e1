"""Every kind of picture, by name."""

from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.report.pictures.canvas import Canvas
from tuner.report.pictures.constants import constants
from tuner.report.pictures.curve import curve
from tuner.report.pictures.headroom import headroom
from tuner.report.pictures.history import history
from tuner.report.pictures.pair import pair as heat_map
from tuner.report.pictures.progress import progress
from tuner.report.style import styled
from tuner.store.stored import StoredSpace

KINDS = ("curve", "constants", "pair", "progress", "history", "headroom")


class Picture(NamedTuple):
    kind: str
    caption: str  # one plain sentence, which is also its alt text
    data: bytes
    size: tuple[int, int]  # in pixels


def draw(
    space: StoredSpace,
    kind: str,
    format: str = "png",
    dpi: int = 110,
    pair: tuple[str, str] | None = None,
) -> Picture | None:
    """None if nothing is stored that it could show. `pair` names the heat map's constants."""
    for what, word, known in (("picture", kind, KINDS), ("format", format, ("png", "svg"))):
        if word not in known:
            raise InputError(unknown(what, word, known))
    with styled():
        canvas = _canvas(space, kind, pair)
        return Picture(kind, canvas.caption, *canvas.encoded(format, dpi)) if canvas else None


def _canvas(space: StoredSpace, kind: str, pair: tuple[str, str] | None) -> Canvas | None:
    if kind == "history":
        return history(space.name, space.nights)
    if space.run is None:
        return None
    if kind == "curve":
        return curve(space.run.verdict)
    if kind == "pair":
        return heat_map(space.run, pair)
    return {"constants": constants, "progress": progress, "headroom": headroom}[kind](space.run)
