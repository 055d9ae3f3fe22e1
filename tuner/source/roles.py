"""Tell from a file's text which names it uses as exponents, and which as switches."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from tuner.source.literals import Definition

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


@dataclass
class Roles:
    _exponents: set[str] = field(default_factory=set)
    _conditions: set[str] = field(default_factory=set)
    _copies: dict[str, set[str]] = field(default_factory=dict)  # as `A` is of `B` in `A = B - 2`

    def add(self, data: bytes, definitions: Iterable[Definition]) -> None:
        self._exponents.update(name.decode() for name in _EXPONENT.findall(data))
        self._conditions.update(b"".join(names).decode() for names in _CONDITION.findall(data))
        for found in definitions:
            if found.span and (source := _NEARLY_A_COPY.fullmatch(data, *found.span)):
                self._copies.setdefault(source[1].decode(), set()).add(found.name)

    def is_exponent(self, name: str) -> bool:
        return not self._exponents.isdisjoint(self._with_copies(name))

    def is_condition(self, name: str) -> bool:
        return not self._conditions.isdisjoint(self._with_copies(name))

    def _with_copies(self, name: str) -> set[str]:
        found, new = set[str](), {name}
        while new:
            found |= new
            new = {copy for each in new for copy in self._copies.get(each, ())} - found
        return found
