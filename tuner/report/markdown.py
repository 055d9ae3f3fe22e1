"""A night as the text of a pull request: what needs attention, the ranking, then the details."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Template

from tuner.report import ranking, text
from tuner.report.night import MAX_IN_FULL, NightResult
from tuner.report.templating import new_environment
from tuner.store.discoveries import Discovery

_MAX_CHARACTERS = 60_000  # GitHub takes 65,536 for a pull request
_MAX_VALUE_CHARACTERS = 600
_TRUNCATED = "\nThe rest is too long for a pull request; `report.html` has it.\n"
_CUT_POINT = "\f"  # no user's text holds one, as `printable` escapes it

_MARKUP = re.compile(
    r"""[^\w .,:;=+\-/()\[\]%'"?→]  # what is not known to be harmless
    | \b_ | _\b | \][(\[:] | ://  | www\. | :[\w+-]+: | GH-\d
    | ^[-+=\[] | ^\d+[.)](\ |$)     # these would start a block
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ACTIVE = re.compile(r"""[^\w .,:;=+\-/()%'"?]|\b_|_\b|:(?! )|(?<=www)\.""", re.IGNORECASE)


class Markdown(str):
    """Text that is escaped already."""


def night_markdown(
    started: str,
    entries: Sequence[NightResult],
    waiting: Sequence[str],
    discoveries: Mapping[str, Discovery] | None = None,
) -> str:
    """`waiting` names the spaces that are yet to be tuned."""
    ordered, to_come = sorted(entries, key=lambda entry: entry.row.rank), set(waiting)
    found = {name: each for name, each in (discoveries or {}).items() if name not in to_come}
    rows = ranking.ranked([entry.row for entry in ordered], found)
    chunks = _template().generate(
        started=started,
        entries=ordered,
        waiting=waiting,
        rows=rows,
        by_name={entry.space: entry for entry in ordered},
        compact=len(entries) + len(waiting) > MAX_IN_FULL,
        shared_files=_shared_files(ordered),
    )
    return _within_limit(chunks)


def escape(value: object) -> Markdown:
    """Any value as plain text: no markup, link, mention or emoji. Templates apply it to all."""
    if isinstance(value, Markdown):
        return value
    line = _one_line(value)
    return code(value) if _MARKUP.search(line) else Markdown(line)


def code(value: object) -> Markdown:
    """Backticks do not shield a table's bar, and a careless renderer lets HTML through them."""
    if not re.search(r"[`|<>&]|^$", line := _one_line(value)):
        return Markdown(f"`{line}`")
    return Markdown(f"<code>{_ACTIVE.sub(lambda found: f'&#{ord(found[0])};', line)}</code>")


def fenced(value: str, language: str) -> Markdown:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", value)), default=0))
    body = text.printable(value).rstrip("\n")
    return Markdown(f"{fence}{language}\n{body}\n{fence}")


def _one_line(value: object) -> str:
    return " ".join(text.printable(str(value), _MAX_VALUE_CHARACTERS).split())


@cache
def _template() -> Template:
    environment = new_environment(escape, html=False)
    environment.globals["cut_point"] = Markdown(_CUT_POINT)
    environment.filters |= {"code": code, "fenced": fenced}
    return environment.get_template("night.md.jinja")


def _shared_files(entries: Sequence[NightResult]) -> dict[Path, list[str]]:
    """The source files that the patches of several spaces edit, with those spaces."""
    spaces: dict[Path, list[str]] = {}
    for entry in entries:
        if not entry.applied:
            for file in (file for patch in entry.patches for file in patch.sources):
                spaces.setdefault(file, []).append(entry.space)
    return {file: names for file, names in spaces.items() if len(names) > 1}


def _within_limit(chunks: Iterable[str]) -> str:
    """Stop rendering at the size limit, and go back to the last cut point."""
    kept, length = list[str](), 0
    for chunk in chunks:
        if (length := length + len(chunk)) > _MAX_CHARACTERS:
            kept = ["".join(kept).rpartition(_CUT_POINT)[0], _TRUNCATED]
            break
        kept.append(chunk)
    return "".join(kept).replace(_CUT_POINT, "")
