"""Draw the page's pictures, the most useful first, while there is time and room for them."""

import base64
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path

from tuner.report import pictures
from tuner.report.night import NightResult
from tuner.report.page.sections import Section
from tuner.store.pictures import Figure, read_pictures, write_pictures
from tuner.store.results import StoredSpace

# These cost as much as the other three, so only the spaces that come first get them.
_SEARCH_KINDS = ("headroom", "progress", "pair")
_MAX_SPACES_IN_FULL = 6
_MAX_SPACES = 20

_log = logging.getLogger(__name__)


@dataclass
class Figures:
    """One space's pictures, by kind."""

    drawn: dict[str, Figure] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    late: bool = False  # time ran out before all were drawn
    in_full: bool = False


def draw_figures(
    foremost: Sequence[Section],
    has_time: Callable[[], bool],
    room: int,
    tonight: Mapping[str, NightResult],
) -> dict[str, Figures]:
    """The pictures of each section, by its anchor. Together they take at most `room` bytes."""
    figures = {section.anchor: Figures() for section in foremost}
    pictured = [section for section in foremost if _kinds(section.space, ())][:_MAX_SPACES]
    for section in [section for section in pictured if section.space.run][:_MAX_SPACES_IN_FULL]:
        figures[section.anchor].in_full = True
    # Only a night keeps its pictures: `tuner report` writes nothing but its page.
    runs = {
        section.anchor: section.space.run.verdict.run
        for section in pictured
        if section.space.run and section.space.name in tonight
    }
    stored = {anchor: read_pictures(run, _version()) for anchor, run in runs.items()}
    known = {section.anchor: {**stored.get(section.anchor, {})} for section in pictured}
    wanted = [
        (section, kind)
        for section in sorted(pictured, key=lambda section: section.urgency)
        for kind in _kinds(section.space, _SEARCH_KINDS * figures[section.anchor].in_full)
        if not (kind == "history" and (last := tonight.get(section.space.name)) and last.unchanged)
    ]
    late = False
    for section, kind in sorted(wanted, key=lambda item: _rank(item[0].space, item[1])):
        own, drawn = figures[section.anchor], known[section.anchor]
        if kind not in drawn and room > 0:
            if late := late or not has_time():
                own.late = True
                continue
            try:
                drawn[kind] = _figure(section.space, kind)
            except Exception as error:  # the verdicts matter more than any picture
                own.failed[kind] = str(error) or type(error).__name__
                _log.warning("%s: the %s picture is left out: %s", section.space.name, kind, error)
        if figure := drawn.get(kind):
            room -= len(figure.png)
        if room <= 0:
            own.in_full = False
        elif figure:
            own.drawn[kind] = figure
    for anchor, run in runs.items():
        known[anchor].pop("history", None)  # it is the space's, and grows
        if known[anchor] != stored[anchor]:
            write_pictures(run, _version(), known[anchor])
    return figures


@cache
def _version() -> str:
    sources = sorted(Path(pictures.__file__).parent.glob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()


def _kinds(space: StoredSpace, of_search: Collection[str]) -> list[str]:
    kinds = ["curve", "constants"] if space.run else []
    if space.run and space.run.verdict.guarded_metrics:
        kinds.append("tradeoff")
    kinds += of_search
    if len(space.nights) > 1:
        kinds.append("history")
    return kinds


def _rank(space: StoredSpace, kind: str) -> tuple[int, int]:
    changes = space.run is not None and space.run.verdict.changes_constants
    if kind == "curve":
        return (0, 0) if changes else (2, 0)
    if kind == "history":
        if space.nights[-1].step:
            return 1, 0
        return (1, 1) if any(night.step for night in space.nights) else (2, 0)
    return (4, 0) if kind in _SEARCH_KINDS else (3, 0)


def _figure(space: StoredSpace, kind: str) -> Figure | None:
    from tuner.report.pictures.gallery import draw  # a page with no time loads no Matplotlib
    from tuner.report.pictures.style import warn_of_boxes

    if (picture := draw(space, kind)) is None:
        return None
    warn_of_boxes(picture.missing_glyphs * (kind == "curve"))  # once for a space
    return Figure(picture.caption, base64.b64encode(picture.data).decode(), picture.size)
