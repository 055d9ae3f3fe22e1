"""Fill the page's templates, and draw its pictures. The page needs no network and no script."""

import base64
import logging
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tuner.report import metrics, text
from tuner.report.page import sections
from tuner.report.page.sections import Section
from tuner.store.results import StoredSpace, space_as_read
from tuner.values import values_text

_MAX_CHARACTERS = 2_000

_log = logging.getLogger(__name__)

# These cost as much as the other three, so only the spaces that come first get them.
_SEARCH_KINDS = ("headroom", "progress", "pair")
_MAX_SPACES_IN_FULL = 6


def html_page(spaces: Sequence[StoredSpace], has_time: Callable[[], bool] = lambda: True) -> bytes:
    """Pictures are drawn while `has_time` says so, the most useful first."""
    now, ordered = datetime.now(UTC), sections.ordered_sections(spaces)
    environment = Environment(
        loader=PackageLoader("tuner.report"),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "space_as_read": space_as_read,
        "text": text,
        "metrics": metrics,
        "values_text": values_text,
        "page": sections,
    }
    environment.filters |= {
        "counted": text.counted,
        "days_old": partial(sections.days_old, now),
        "shell_word": shlex.quote,
        "value": text.value_text,
    }
    page = environment.get_template("page.html").render(
        now=now.isoformat(timespec="seconds"),
        sections=ordered,
        groups=sections.grouped(ordered),
        figures=draw_figures(ordered, has_time),
    )
    return page.encode()


def _finalize(value: object) -> object:
    """Every value passes here on its way to being escaped."""
    if isinstance(value, Markup):
        return value
    return text.printable(str(value), _MAX_CHARACTERS)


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
    in_full: bool = True


def draw_figures(ordered: Sequence[Section], has_time: Callable[[], bool]) -> dict[str, Figures]:
    """The pictures of each section, by its anchor."""
    figures = {section.anchor: Figures() for section in ordered}
    with_runs = [section for section in ordered if section.space.run]
    for section in with_runs[_MAX_SPACES_IN_FULL:]:
        figures[section.anchor].in_full = False
    wanted = [
        (section, kind)
        for section in ordered
        for kind in _kinds(section.space, figures[section.anchor].in_full)
    ]
    late = False
    for section, kind in sorted(wanted, key=lambda item: _rank(item[0].space, item[1])):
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
    kinds = ["curve", "constants"] if space.run else []
    if space.run and space.run.verdict.guarded_metrics:
        kinds.append("tradeoff")
    if space.run and in_full:
        kinds += _SEARCH_KINDS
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
