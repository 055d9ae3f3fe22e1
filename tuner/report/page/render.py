"""Fill the page's templates within its budget of bytes. The page needs no network."""

import base64
import hashlib
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment
from markupsafe import Markup

from tuner.report import fonts, ranking, text
from tuner.report.night import MAX_IN_FULL, NightResult
from tuner.report.page import sections, table
from tuner.report.page.figures import Figures, draw_figures
from tuner.report.page.sections import Section
from tuner.report.ranking import Row
from tuner.report.templating import new_environment
from tuner.store.discoveries import Discovery
from tuner.store.results import StoredSpace, space_as_read

_MAX_CHARACTERS = 2_000
_MAX_SECTIONS = 50
# The page stays under 10 MB. What is left over is for its frame, its font and its captions.
_PAGE_BYTES, _TABLE_BYTES, _SECTIONS_BYTES = 9_000_000, 3_000_000, 2_500_000
_ROW_DETAIL = (30, 6, 0)  # how long a row's lists are: the first that fits its share


class Entry(NamedTuple):
    """An operator in the table."""

    row: Row
    anchor: str = ""
    command: str = ""  # that writes its own page
    unchanged: bool = False


def html_page(
    spaces: Iterable[StoredSpace],
    has_time: Callable[[], bool] = lambda: True,
    *,
    tonight: Sequence[NightResult] = (),
    discoveries: Mapping[str, Discovery] | None = None,
    folder: Path = Path(),
) -> bytes:
    """For a page in `folder`. Pictures are drawn while `has_time` says so.

    A library's runs would not fit in memory, so of `spaces` only the foremost are kept whole.
    """
    now, results = datetime.now(UTC), {result.space: result for result in tonight}
    entries, held, troubles = list[Entry](), list[Section](), Counter[str]()
    for number, space in enumerate(spaces, start=1):
        section, result = sections.section_of(space, number), results.get(space.name)
        if result and result.skipped:
            entries.append(Entry(result.row))
            continue
        row = result.row if result else table.stored_row(space)
        command = table.own_page_command(space) if space.run else ""
        entries.append(Entry(row, section.anchor, command, bool(result and result.unchanged)))
        troubles.update(section.trouble)
        held = sections.foremost([*held, section])[:_MAX_SECTIONS]

    environment = _environment(now, crowded=len(entries) > MAX_IN_FULL)
    shown, taken = _sections_that_fit(environment, held)
    ordered, ranked = sorted(shown, key=lambda s: s.urgency), _ranked(entries, discoveries or {})
    lines = _lines(environment, ranked, shown, folder)
    room = _PAGE_BYTES - taken - sum(map(_size, lines))
    script = files("tuner.report").joinpath("templates/table.js").read_text("utf-8")
    page = environment.get_template("page.html").render(
        now=now.isoformat(timespec="seconds"),
        rows=[entry.row for entry in ranked],
        lines=lines,
        troubles=troubles,
        sections=ordered,
        left_out=sum(bool(entry.anchor) for entry in entries) - len(shown),
        groups=sections.grouped(ordered),
        figures=draw_figures(shown, has_time, room, results),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    # page.css lists it first: as a mere fallback, Chromium leaves some text as boxes.
    face = fonts.font_face(page, "embedded")
    return page.replace("</style>", f"{face}</style>", 1).encode()


def _ranked(entries: Sequence[Entry], discoveries: Mapping[str, Discovery]) -> list[Entry]:
    whole = [*entries, *map(Entry, ranking.untuned([e.row for e in entries], discoveries))]
    whole = [e._replace(row=ranking.with_discovery(e.row, discoveries)) for e in whole]
    return sorted(whole, key=lambda entry: entry.row.rank)


def _sections_that_fit(
    environment: Environment, foremost: Sequence[Section]
) -> tuple[list[Section], int]:
    """With their bytes. A lone one always stays, as the other pages point to such a page."""
    card, details = (
        _macro(environment, "cards.html", "card"),
        _macro(environment, "space.html", "details"),
    )
    shown, taken = [], 0
    for section in foremost:
        parts = [details(section, Figures()), *(card(section, key) for key in section.groups)]
        if taken + (size := sum(map(_size, parts))) <= _SECTIONS_BYTES or len(foremost) == 1:
            shown.append(section)
            taken += size
    return shown, taken


def _lines(
    environment: Environment, entries: Sequence[Entry], shown: Sequence[Section], folder: Path
) -> list[Markup]:
    """A row may take an equal share of the room that those above it have left."""
    line = _macro(environment, "table.html", "line")
    cards = {section.anchor: f"{section.anchor}-{section.groups[0]}" for section in shown}
    lines, room = [], _TABLE_BYTES
    for done, entry in enumerate(entries):
        for most in _ROW_DETAIL:
            markup = line(entry, cards.get(entry.anchor), folder, most)
            if _size(markup) <= room / (len(entries) - done):
                break
        lines.append(markup)
        room -= _size(markup)
    return lines


def _size(markup: str) -> int:
    return len(markup.encode())


def _macro(environment: Environment, template: str, name: str) -> Callable[..., Markup]:
    macro: Callable[..., Markup] = getattr(environment.get_template(template).module, name)
    return macro


def _environment(now: datetime, crowded: bool) -> Environment:
    environment = new_environment(_finalize, html=True)
    environment.globals |= {
        "space_as_read": cache(space_as_read),
        "crowded": crowded,
        "page": sections,
        "link": table.link,
        "by_reason": table.by_reason,
        "own_page_command": table.own_page_command,
    }
    environment.filters |= {"days_old": partial(sections.days_old, now), "shell_word": shlex.quote}
    return environment


def _finalize(value: object) -> object:
    """Every value passes here on its way to being escaped."""
    if isinstance(value, Markup):
        return value
    return text.printable(str(value), _MAX_CHARACTERS)
