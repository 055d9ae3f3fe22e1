"""Draw pictures by kind, for one space or several, and say which had to be skipped."""

from collections.abc import Sequence
from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.report.pictures import ALL_KINDS, FORMATS, KINDS
from tuner.report.pictures.canvas import Canvas, NothingToDrawError
from tuner.report.pictures.constants import constants
from tuner.report.pictures.curve import curve
from tuner.report.pictures.headroom import headroom
from tuner.report.pictures.heat_map import heat_map
from tuner.report.pictures.history import history
from tuner.report.pictures.progress import progress
from tuner.report.pictures.style import styled, warn_of_boxes
from tuner.report.pictures.tradeoff import tradeoff
from tuner.report.text import counted
from tuner.store.results import StoredSpace

_OF_A_RUN = {
    "constants": constants,
    "progress": progress,
    "headroom": headroom,
    "tradeoff": tradeoff,
}


class Picture(NamedTuple):
    kind: str
    caption: str  # one plain sentence, which is also its alt text
    data: bytes
    size: tuple[int, int]  # in pixels
    evidence: str = ""
    missing_glyphs: str = ""  # the characters that a PNG shows as boxes


def draw(
    space: StoredSpace,
    kind: str,
    format: str = "png",
    dpi: int = 110,
    pair: tuple[str, str] | None = None,
) -> Picture | None:
    """None if nothing is stored to show. `pair` names the heat map's constants."""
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
    for what, word, known in (("picture", kind, ALL_KINDS), ("format", format, FORMATS)):
        if word not in known:
            raise InputError(unknown(what, word, known))
    with styled():
        canvas = canvas_of(space, kind, pair)
        data, size = canvas.encoded(format, dpi)
        missing_glyphs = canvas.missing_glyphs() if format == "png" else ""
        return Picture(kind, canvas.caption, data, size, canvas.evidence, missing_glyphs)


def canvas_of(space: StoredSpace, kind: str, pair: tuple[str, str] | None = None) -> Canvas:
    if kind == "history":
        return history(space.name, space.nights)
    if space.run is None:
        raise NothingToDrawError("no run with a verdict can be read")
    if kind == "curve":
        return curve(space.run.verdict)
    if space.run.verdict.verdict == "repaired":
        raise NothingToDrawError("its current constants fail, so no trial has a speedup over them")
    if kind == "pair":
        return heat_map(space.run, pair)
    return _OF_A_RUN[kind](space.run)


class SpacePictures(NamedTuple):
    space: StoredSpace
    pictures: list[Picture]
    skipped: dict[str, str]  # why, by kind


def gallery(
    spaces: Sequence[StoredSpace],
    kinds: Sequence[str],
    format: str,
    pair: tuple[str, str] | None,
    *,
    required_of_all: bool,
) -> list[SpacePictures]:
    """No `kinds` means all. A named kind must be drawn for some space, or for all if required."""
    constants = {name: None for s in spaces if s.run for name in s.run.verdict.current}
    for name in pair or ():
        if name not in constants:
            raise InputError(f"--pair: {unknown('constant', name, constants)}")
    named = [*dict.fromkeys([*kinds, "pair"] if pair else kinds)]
    drawn = [
        _drawn(space, named if kinds else _usual_kinds(space), format, pair) for space in spaces
    ]
    for kind in named:
        lacking = [result for result in drawn if kind in result.skipped]
        if len(lacking) == len(drawn) or (lacking and required_of_all):
            raise _refusal(lacking, kind, "")
    if not any(result.pictures for result in drawn):
        raise _refusal(drawn, KINDS[0], "there is nothing to draw; ")
    warn_of_boxes("".join(p.missing_glyphs for d in drawn for p in d.pictures))
    return drawn


def _usual_kinds(space: StoredSpace) -> Sequence[str]:
    """Most spaces have no metrics, and need not be told so."""
    return ALL_KINDS if space.run and space.run.verdict.guarded_metrics else KINDS


def _drawn(
    space: StoredSpace, kinds: Sequence[str], format: str, pair: tuple[str, str] | None
) -> SpacePictures:
    drawn = SpacePictures(space, [], {})
    for kind in kinds:
        try:
            drawn.pictures.append(picture(space, kind, format, pair=pair))
        except InputError as error:  # a damaged file costs only the pictures that need it
            drawn.skipped[kind] = str(error)
    return drawn


def _refusal(lacking: Sequence[SpacePictures], kind: str, start: str) -> InputError:
    space, _, skipped = lacking[0]
    more = f" (nor of {counted(len(lacking) - 1, 'other space')})" if len(lacking) > 1 else ""
    return InputError(f"{start}no {kind} picture of {space.name}{more}: {skipped[kind]}")
