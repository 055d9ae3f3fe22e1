"""Fill the page's templates. It needs no network and no script."""

import shlex
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tuner.report import summary
from tuner.report.as_read import space_as_read
from tuner.report.page import record, wording
from tuner.report.page.attention import grouped, sections
from tuner.report.page.figures import draw_figures
from tuner.report.printable import printable
from tuner.store.stored import StoredSpace

_MAX_CHARACTERS = 2_000


def html_page(spaces: Sequence[StoredSpace], has_time: Callable[[], bool] = lambda: True) -> bytes:
    """Pictures are drawn while `has_time` says so, the most useful first."""
    now, ordered = datetime.now(UTC), sections(spaces)
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "record": record,
        "space_as_read": space_as_read,
        "summary": summary,
        "wording": wording,
    }
    environment.filters |= {
        "counted": summary.counted,
        "days_old": partial(wording.days_old, now),
        "shell_word": shlex.quote,
    }
    page = environment.get_template("page.html").render(
        now=now.isoformat(timespec="seconds"),
        sections=ordered,
        groups=grouped(ordered),
        figures=draw_figures(ordered, has_time),
    )
    return page.encode()


def _printable(value: object) -> object:
    """Every value passes here on its way to being escaped."""
    if isinstance(value, Markup):
        return value
    return printable(str(value), _MAX_CHARACTERS)
