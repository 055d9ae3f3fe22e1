"""Draw the page's pictures, the most useful first, while there is time and room for them."""

import base64
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from tuner.report.page.sections import Section
from tuner.store.results import StoredSpace

# These cost as much as the other three, so only the spaces that come first get them.
_SEARCH_KINDS = ("headroom", "progress", "pair")
_MAX_SPACES_IN_FULL = 6
_MAX_SPACES = 20

_log = logging.getLogger(__name__)


class Figure(NamedTuple):
    caption: str
    uri: Markup
    size: tuple[int, int]


@dataclass
class Figures:
    """One space's pictures, by kind."""

    drawn: dict[str, Figure] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    late: bool = False  # time ran out before all were drawn
    in_full: bool = False


def draw_figures(
    foremost: Sequence[Section], has_time: Callable[[], bool], room: int
) -> dict[str, Figures]:
    """The pictures of each section, by its anchor. Together they take at most `room` bytes."""
    figures = {section.anchor: Figures() for section in foremost}
    pictured = [section for section in foremost if _kinds(section.space, ())][:_MAX_SPACES]
    for section in [section for section in pictured if section.space.run][:_MAX_SPACES_IN_FULL]:
        figures[section.anchor].in_full = True
    wanted = [
        (section, kind)
        for section in sorted(pictured, key=lambda section: section.urgency)
        for kind in _kinds(section.space, _SEARCH_KINDS * figures[section.anchor].in_full)
    ]
    late = False
    for section, kind in sorted(wanted, key=lambda item: _rank(item[0].space, item[1])):
        own = figures[section.anchor]
        if late := late or not has_time():
            own.late = True
            continue
        try:
            figure = _figure(section.space, kind) if room > 0 else None
        except Exception as error:  # the verdicts matter more than any picture
            own.failed[kind] = str(error) or type(error).__name__
            _log.warning("%s: the %s picture is left out: %s", section.space.name, kind, error)
            continue
        room -= len(figure.uri) if figure else 0
        if room <= 0:
            own.in_full = False
        elif figure:
            own.drawn[kind] = figure
    return figures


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

    if (picture := draw(space, kind)) is None:
        return None
    uri = Markup(f"data:image/png;base64,{base64.b64encode(picture.data).decode()}")
    return Figure(picture.caption, uri, picture.size)
