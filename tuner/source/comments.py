"""Find the comments that a new value makes untrue."""

import re
from pathlib import Path

from tuner.source import languages
from tuner.source.literals import Definition


def stale_lines(file: Path, data: bytes, definition: Definition) -> list[int]:
    """The numbers of the comment lines, at or just above a definition, that state its value."""
    old = definition.literal
    assert old is not None
    if old.start == old.end or isinstance(old.value, bool):  # "true" is seldom about the value
        return []
    spellings = [re.escape(data[old.start : old.end]), re.escape(str(old.value).encode())]
    if isinstance(old.value, int):
        spellings += _other_spellings(old.value)
    end_of_it = rb"(?!\w)" if isinstance(old.value, str) else rb"(?!\d|\.\d)"
    stated = re.compile(
        rb"(?<![\w.])(?:%s)%s" % (b"|".join(filter(None, spellings)), end_of_it), re.IGNORECASE
    )

    top = sum(map(len, data.splitlines(True)[: definition.line - 1]))
    newline = data.find(b"\n", old.end)
    bottom = newline if newline >= 0 else len(data)
    lines = set()
    for start, end in reversed(languages.comments(file, data)):
        if start > bottom:
            continue
        if end < top:
            line_start = data.rfind(b"\n", 0, start) + 1
            starts_line = not data[line_start:start].strip(b" \t\xef\xbb\xbf")
            if not starts_line or data[end:top].strip() or data.count(b"\n", end, top) > 1:
                break
            top = line_start
        lines |= {data.count(b"\n", 0, at.start()) + 1 for at in stated.finditer(data, start, end)}
    return sorted(lines)


def _other_spellings(value: int) -> list[bytes]:
    spellings = [f"{value:,}".replace(",", "[,'_]").encode(), b"0x0*%x" % abs(value)]
    for unit, letter in ((1024, b"K"), (1024**2, b"M")):
        if value and value % unit == 0:
            spellings.append(b"%d ?%si?B?\\b" % (value // unit, letter))
    return spellings
