"""Find the comments that a new value would make untrue."""

import re
from pathlib import Path

from tuner.source import languages
from tuner.source.literals import Definition


def stating_old_value(file: Path, data: bytes, definition: Definition) -> list[int]:
    """The numbers of the comment lines, at or just above a definition, that state its value."""
    old = definition.literal
    assert old is not None
    spellings = [re.escape(data[old.start : old.end]), b"%d" % old.value]
    spellings += [f"{old.value:,}".replace(",", "[,'_]").encode(), b"0x0*%x" % abs(old.value)]
    for unit, letter in ((1024, b"K"), (1024**2, b"M")):
        if old.value and old.value % unit == 0:
            spellings.append(b"%d ?%si?B?\\b" % (old.value // unit, letter))
    stated = re.compile(rb"(?<![\w.])(?:%s)(?!\d|\.\d)" % b"|".join(spellings), re.IGNORECASE)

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
