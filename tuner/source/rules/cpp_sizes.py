"""The names that an expression of C++ reads, and its type as far as tokens tell."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from tuner.source.cpp import integers
from tuner.source.cpp.scopes import Scopes
from tuner.source.cpp.tokens import CLOSERS, decoded, is_name, tokenize

SizeType = Literal["signed", "narrow", "wide", "float", "unknown"]
"""`narrow` and `wide` are unsigned, the second of 64 bits."""

_KEYWORDS = frozenset(["sizeof", "const", "true", "false", "and", "or", "not", "nullptr"])
_GIVING_WIDE = frozenset(["size", "length", "sizeof", "strlen", "GetDimNum"])
_BY_RANK: tuple[SizeType, ...] = ("float", "wide", "unknown", "narrow", "signed")


def size_names(expression: str) -> list[str] | None:
    """The variables that an expression reads. None if it is not one expression."""
    data = expression.encode()
    scopes = Scopes(tokens := tokenize(data))
    words, outer = tokens.words[: tokens.count], _outside_angles(scopes, 0, tokens.count)
    balanced = all(
        words.count(opener) == words.count(closer) for opener, closer in CLOSERS.items()
    )
    is_one = {",", "=", ")", "]", "}"}.isdisjoint(words[at] for at in outer) and ";" not in words
    if not (words and balanced and is_one) or re.search(r"[#\r\n]|/[/*]", expression):
        return None
    return [decoded(words[at]) for at in _roots(scopes, 0, tokens.count)]


def _outside_angles(scopes: Scopes, start: int, stop: int) -> list[int]:
    found, skipped = [], 0
    for at in scopes.outer(start, stop):
        skipped = max(skipped, _after_arguments(scopes, at))
        found += [at] if at >= skipped else []
    return found


def _after_arguments(scopes: Scopes, at: int) -> int:
    """The end of a call's template arguments, if they start at a token; or else 0."""
    end = scopes.tokens.after_angles(at) if scopes.words[at] == "<" else None
    return end if end and scopes.words[end] in ("(", "::", "{") else 0


def _roots(scopes: Scopes, start: int, stop: int) -> Iterator[int]:
    """The names that are neither members, functions, types nor qualified."""
    words, at = scopes.words, start
    while at < stop:
        word, is_type = words[at], words[at] in integers.NOT_INTEGERS
        if is_name(word) and words[at - 1] not in (".", "->", "::") and word not in _KEYWORDS:
            is_called = words[at + 1] in ("(", "::") or _after_arguments(scopes, at + 1)
            yield from () if is_called or is_type or integers.built_in((word,)) else [at]
        at = _after_arguments(scopes, at) or at + 1


def size_type(spelt: Sequence[str]) -> SizeType:
    if "*" in spelt or "<" in spelt:
        return "unknown"
    if (whole := integers.built_in(tuple(spelt))) is None:
        return "float" if {"float", "double"}.intersection(spelt) else "unknown"
    if whole.low or whole.high < 2**31:  # a shorter one is promoted to int
        return "signed"
    return "wide" if whole.high >= 2**32 else "narrow"


def type_of(
    scopes: Scopes, start: int, stop: int, declared: Callable[[str], Sequence[str]]
) -> SizeType:
    """That of the arithmetic between two tokens. `declared` gives a variable's."""
    words, found = scopes.words, set[SizeType](["signed"])
    for at, following in pairwise([*_outside_angles(scopes, start, stop), stop]):
        word, before = words[at], words[at - 1]
        is_call = before in (">", ")", "]") or (is_name(before) and before != "return")
        if word == "static_cast":
            found.add(size_type(words[at + 2 : following - 1]))
        elif word == "(" and not is_call:
            found.add(type_of(scopes, at + 1, scopes.opened[at].closer, declared))
        elif word[0].isdigit():
            literal = integers.literal(word)
            found.add(size_type(literal.type.name.split()) if literal else "float")
        elif word in _GIVING_WIDE and words[following] == "(":
            found.add("wide")
        elif is_name(word) and words[following] not in (".", "->", "::"):
            is_variable = size_type([word]) == "unknown" and before not in (".", "->")
            found.add(size_type(declared(word) if is_variable else [word]))
    return min(found, key=_BY_RANK.index)
