"""Draw the page's pictures, the most useful first, while there is time."""

import base64
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from tuner.report.page.attention import Section
from tuner.store.stored import StoredSpace

_log = logging.getLogger(__name__)

# These cost as much as the other three, so only the spaces that come first get them.
_OF_THE_SEARCH = ("headroom", "progress", "pair")
_MAX_IN_FULL = 6


class Figure(NamedTuple):
    caption: str
    uri: Markup
    size: tuple[int, int]


@dataclass
class Figures:
    """Those of one space."""

    drawn: dict[str, Figure] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    late: bool = False
    in_full: bool = True


def draw_figures(sections: Sequence[Section], has_time: Callable[[], bool]) -> dict[str, Figures]:
    """By each section's anchor."""
    figures = {each.anchor: Figures() for each in sections}
    for each in [each for each in sections if each.space.run][_MAX_IN_FULL:]:
        figures[each.anchor].in_full = False
    wanted = [(s, kind) for s in sections for kind in _kinds(s.space, figures[s.anchor].in_full)]
    late = False
    for section, kind in sorted(wanted, key=lambda each: _rank(each[0].space, each[1])):
        own = figures[section.anchor]
        if late := late or not has_time():
            own.late = True
            continue
        try:
            if figure := _figure(section.space, kind):
                own.drawn[kind] = figure
        except Exception as error:  # the verdicts matter more than any picture
            own.failed[kind] = str(error) or type(error).__name__
            _log.warning("%s: the %s picture is left out: %s", section.space.name, kind, error)
    return figures


def _kinds(space: StoredSpace, in_full: bool) -> list[str]:
    kinds = ["curve", "constants", *_OF_THE_SEARCH * in_full] if space.run else []
    return kinds + ["history"] * (len(space.nights) > 1)


def _rank(space: StoredSpace, kind: str) -> tuple[int, int]:
    improved = space.run is not None and space.run.verdict.verdict == "improved"
    if kind == "curve":
        return (0, 0) if improved else (2, 0)
    if kind == "history":
        if space.nights[-1].step:
            return 1, 0
        return (1, 1) if any(each.step for each in space.nights) else (2, 0)
    return 3 + (kind in _OF_THE_SEARCH), 0


def _figure(space: StoredSpace, kind: str) -> Figure | None:
    from tuner.report.pictures.catalogue import draw  # a page with no time loads no Matplotlib

    if (picture := draw(space, kind)) is None:
        return None
    uri = Markup(f"data:image/png;base64,{base64.b64encode(picture.data).decode()}")
    return Figure(picture.caption, uri, picture.size)
