"""The numbers, strings and lists of a test file, and how each is rewritten in its own style."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from math import isclose

from tuner.source.cpp import finder
from tuner.source.literals import Span
from tuner.source.strings import String, string_in
from tuner.writeback.expectations.syntax import Range, Syntax

Expected = int | float | str | tuple[int, ...]

_FLOAT = re.compile(r"(-?\d+\.\d*)([fF]?)")
_LIST = re.compile(r"\{\s*(-?\d+\s*,?\s*)*+\}")
_WORDS = re.compile(r"-?[\w.]+|.", re.DOTALL)
_OPERATORS = ("*", "+", "-", "/", "<<")


@dataclass(frozen=True)
class Literal:
    syntax: Syntax
    tokens: Range
    value: Expected = field(compare=False)

    @property
    def place(self) -> str:
        return f"{self.syntax.file}:{self.syntax.line(self.tokens.first)}"

    def read(self, printed: str) -> Expected | None:
        """A value of its own kind, from what an assertion printed."""
        if isinstance(self.value, str):
            return printed
        if isinstance(self.value, tuple):
            is_list = _LIST.fullmatch(printed)
            return tuple(map(int, re.findall(r"-?\d+", printed))) if is_list else None
        try:
            return type(self.value)(printed)
        except ValueError:
            return None

    def pieces(self, new: Expected) -> list[tuple[Span, str]] | None:
        """The smallest replacements that give it another value. None if it cannot hold that."""
        syntax, (first, stop) = self.syntax, self.tokens
        whole = Span(*_bytes(syntax, self.tokens), "")
        if isinstance(new, str):
            return _string_pieces(syntax, self.tokens, new)
        if isinstance(new, float):
            suffix = syntax.words[stop - 1].lstrip("0123456789.")
            return [(whole, f"{new!r}{suffix}")]
        if isinstance(new, int):
            found = finder.integer(syntax.data, whole.start, whole.end)
            return [found.respell(syntax.data, new)] if found and not found.misfit(new) else None
        items = syntax.items(first)
        pieces = []
        for item, value in zip(items, new, strict=False):
            if (old := _number(syntax, item)) != value and old is not None:
                if (own := Literal(syntax, item, old).pieces(value)) is None:
                    return None
                pieces += own
        spans = [_bytes(syntax, item) for item in items]
        if len(new) != len(items):
            gap = syntax.data[spans[0][1] : spans[1][0]] if len(items) > 1 else b", "
            comma = "," if gap == b"," else ", "
            start = spans[min(len(new), len(items)) - 1][1] if new else spans[0][0]
            more = "".join(f"{comma}{value}" for value in new[len(items) :])
            pieces.append((Span(start, spans[-1][1], ""), more))
        return pieces


def same(one: Expected | None, other: Expected | None) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=1e-6)  # a float is printed with few digits
    return one == other


def spelt(value: Expected) -> str:
    return f"{{{', '.join(map(str, value))}}}" if isinstance(value, tuple) else str(value)


def literals(syntax: Syntax) -> Iterator[Literal]:
    """A product such as `16 * 1024` is one, and so are strings that follow each other."""
    words, taken = syntax.words, 0
    for index, word in enumerate(words):
        if index < taken:
            continue
        if word[0].isdigit():
            first = index - (words[index - 1] == "-" and words[index - 2] in "({,=")
            taken = index + 1
            while words[taken] in _OPERATORS and words[taken + 1][0].isdigit():
                taken += 2
            if (number := _number(syntax, Range(first, taken))) is not None:
                yield Literal(syntax, Range(first, taken), number)
        elif word == '"' or words[index : index + 2] == ["R", '"']:
            taken = index
            while words[taken] == '"' or words[taken : taken + 2] == ["R", '"']:
                taken += 1
            if parts := _strings(syntax, Range(index, taken)):
                text = "".join(string.content for _, string in parts)
                yield Literal(syntax, Range(index, taken), text)
        elif word == "{" and index not in syntax.blocks and words[index + 1][0] in "-0123456789":
            numbers = [_number(syntax, item) for item in syntax.items(index)]
            if len(whole := tuple(n for n in numbers if isinstance(n, int))) == len(numbers):
                yield Literal(syntax, Range(index, syntax.partner[index] + 1), whole)


def _bytes(syntax: Syntax, tokens: Range) -> tuple[int, int]:
    return syntax.spans[tokens.first][0], syntax.spans[tokens.stop - 1][1]


def _number(syntax: Syntax, tokens: Range) -> int | float | None:
    text = "".join(syntax.words[slice(*tokens)])
    if re.fullmatch(r"0|[1-9]\d{0,18}", text):  # most are, and the finder is slower
        return int(text)
    if decimal := _FLOAT.fullmatch(text):
        return float(decimal[1])
    found = finder.integer(syntax.data, *_bytes(syntax, tokens))
    return found.value if found and isinstance(found.value, int) else None


def _strings(syntax: Syntax, tokens: Range) -> list[tuple[Span, String]]:
    parts = []
    for index in (index for index in range(*tokens) if syntax.words[index] == '"'):
        start, end = syntax.spans[index]
        start -= syntax.words[index - 1] == "R"
        text = re.sub(r"\\\r?\n", "", syntax.data[start:end].decode(errors="replace"))
        if (string := string_in(text)) is None:
            return []
        parts.append((Span(start, end, string.content), string))
    return parts


def _string_pieces(syntax: Syntax, tokens: Range, new: str) -> list[tuple[Span, str]]:
    """Each line keeps its count of words, so only the lines with a new word change."""
    parts, words = _strings(syntax, tokens), _WORDS.findall(new)
    old = "".join(string.content for _, string in parts)
    ends = accumulate(len(string.content) for _, string in parts[:-1])
    cuts = [0, *(len(_WORDS.findall(old[:end])) for end in ends), len(words)]
    pieces, end = [], None
    for (span, string), (first, stop) in zip(parts, pairwise(cuts), strict=True):
        text = "".join(words[first:stop])
        if not text and string.content and end:
            pieces.append((Span(end, span.end, ""), ""))
        elif text != string.content:
            pieces.append((span, string.holding(text)))
        end = span.end
    return pieces
