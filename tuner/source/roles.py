"""Tell from the text of some files whether they use a name as an exponent, or as a switch."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tuner.source import edit

_NAME = rb"(?:\w+(?:::|\.))*([A-Za-z_]\w*)"
# A stream has no number before its `<<`, and a template no space before its `>>`.
_EXPONENT = re.compile(
    rb"(?:\b\d\w*[)}]?\s*(?:<<|\*\*)|\s>>|>>=|<<=)\s*(?:\(\s*(?:\d+\s*[-+]\s*)?)?" + _NAME
)
_CONDITION = re.compile(
    rb"(?:\b(?:el)?if(?:\s+constexpr)?\b|&&|\|\||\band\b|\bor\b)[ \t(!]*(?:not )?%s"
    rb"(?=[ \t]*(?:[):\r\n]|&&|\|\||/[/*]|(?:and|or|else)\b|[!=]= ?0\b))|=[ (]*%s[ )]*\?"
    % (_NAME, _NAME)
)
_NEARLY_A_COPY = re.compile(rb"\(?\s*%s\s*(?:[-+]\s*\d+\s*)?\)?" % _NAME)


def is_exponent(name: str, files: Sequence[Path]) -> bool:
    return _is_used(_EXPONENT, name, files)


def is_condition(name: str, files: Sequence[Path]) -> bool:
    return _is_used(_CONDITION, name, files)


def _is_used(use: re.Pattern[bytes], name: str, files: Sequence[Path]) -> bool:
    """So also if a copy of it is, as `A` is of `B` in `A = B - 2`."""
    names = [name]
    for each in names:  # which grows
        for file, data in _naming(each.encode(), files):
            if any(each.encode() in found.groups() for found in use.finditer(data)):
                return True
            for found in edit.definitions(file, data):
                source = found.span and _NEARLY_A_COPY.fullmatch(data, *found.span)
                if source and source[1] == each.encode() and found.name not in names:
                    names.append(found.name)
    return False


def _naming(name: bytes, files: Sequence[Path]) -> Iterator[tuple[Path, bytes]]:
    return ((file, data) for file in files if name in (data := edit.read(file)))
