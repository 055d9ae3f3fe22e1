"""Draw what was asked of several spaces, and say what had to be skipped."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.report.pictures.catalogue import Picture, picture
from tuner.report.pictures.kinds import KINDS
from tuner.report.summary import counted
from tuner.store.stored import StoredSpace

_log = logging.getLogger(__name__)


class Drawn(NamedTuple):
    space: StoredSpace
    pictures: list[Picture]
    skipped: dict[str, str]  # why, by kind


def gallery(
    spaces: Sequence[StoredSpace],
    kinds: Sequence[str],
    format: str,
    pair: tuple[str, str] | None,
    *,
    each_must: bool,
) -> list[Drawn]:
    """No kinds means all. A named one must come of some space, or with `each_must` of each."""
    constants = {name: None for s in spaces if s.run for name in s.run.verdict.current}
    for name in pair or ():
        if name not in constants:
            raise InputError(f"--pair: {unknown('constant', name, constants)}")
    named = [*dict.fromkeys([*kinds, *["pair"] * bool(pair)])]
    drawn = [_drawn(space, named if kinds else KINDS, format, pair) for space in spaces]
    for kind in named:
        lacking = [each for each in drawn if kind in each.skipped]
        if len(lacking) == len(drawn) or (lacking and each_must):
            raise _refusal(lacking, kind, "")
    if not any(each.pictures for each in drawn):
        raise _refusal(drawn, KINDS[0], "there is nothing to draw; ")
    if boxed := "".join(dict.fromkeys("".join(p.boxed for d in drawn for p in d.pictures))):
        _log.warning(
            "no installed font has %s, so a PNG shows boxes; install one, such as Noto Sans CJK "
            "for Chinese, or write SVG",
            boxed[:12] + "…" * (len(boxed) > 12),
        )
    return drawn


def _drawn(
    space: StoredSpace, kinds: Sequence[str], format: str, pair: tuple[str, str] | None
) -> Drawn:
    drawn = Drawn(space, [], {})
    for kind in kinds:
        try:
            drawn.pictures.append(picture(space, kind, format, pair=pair))
        except InputError as error:  # a damaged file costs only the pictures that need it
            drawn.skipped[kind] = str(error)
    return drawn


def _refusal(lacking: Sequence[Drawn], kind: str, start: str) -> InputError:
    space, _, skipped = lacking[0]
    more = f" (nor of {counted(len(lacking) - 1, 'other space')})" * (len(lacking) > 1)
    return InputError(f"{start}no {kind} picture of {space.name}{more}: {skipped[kind]}")
