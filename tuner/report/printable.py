"""Make a user's text safe to show, whatever it holds."""

import re

from tuner.report.summary import counted

# Control characters, those that reorder the text around them, and those that UTF-8 lacks.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str, most: int | None = None) -> str:
    text = text.replace("\r\n", "\n")
    if most is not None and (more := len(text) - most) > 0:
        text = f"{text[:most]}… and {counted(more, 'more character')}"
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
