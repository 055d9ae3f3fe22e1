"""Put any text into Markdown so that it stays text: no markup, link, mention or emoji."""

import re
from collections.abc import Iterable, Sequence

from tuner.report.printable import printable

_MAX_CHARACTERS = 600
_MARKUP = re.compile(
    r"""[^\w .,:;=+\-/()\[\]%'"?]   # what is not known to be harmless
    | \b_ | _\b | \][(\[:] | ://  | www\. | :[\w+-]+: | GH-\d
    | ^[-+=\[] | ^\d+[.)](\ |$)     # these would start a block
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ACTIVE = re.compile(r"""[^\w .,:;=+\-/()%'"?]|\b_|_\b|:(?! )|(?<=www)\.""", re.IGNORECASE)


def text(value: str) -> str:
    line = _line(value)
    return code(value) if _MARKUP.search(line) else line


def code(value: str) -> str:
    """Backticks do not shield a table's bar, and a careless renderer lets HTML through them."""
    if not re.search(r"[`|<>&]|^$", line := _line(value)):
        return f"`{line}`"
    return f"<code>{_ACTIVE.sub(lambda found: f'&#{ord(found[0])};', line)}</code>"


def fenced(value: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", value)), default=0))
    return f"{fence}{language}\n{printable(value).rstrip(chr(10))}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _line(value: str) -> str:
    return " ".join(printable(value, _MAX_CHARACTERS).split())
