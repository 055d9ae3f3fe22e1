"""Find a value by `at`: a piece of its file's text, with `{}` where the value stands."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import languages, scalars, strings
from tuner.values import Kind

HOLE, ANY = "{}", "{*}"

_TOKEN = re.compile(r"(\s*)(\{\*?\}|[\w\x80-\xff]+|\S)", re.ASCII)
_BLANK = r"(?:\s|\\\r?\n)"
_DIGITS = r"\d(?:[_']?\d)*"
_INTEGER = rf"[-+]?(?:0[xX](?:[_']?[\da-fA-F])+|0[bBoO]{_DIGITS}|{_DIGITS})[uUlLzZ]{{0,3}}"
_FLOAT = (
    r"[-+]?(?:0[xX][\da-fA-F.]+[pP][-+]?\d+|"
    rf"(?:{_DIGITS}(?:\.(?!\.)(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?\d+)?)[fFlL]?"
)
_TIMES = r"[ \t]*(?:\*\*?|<<)[ \t]*"
_TERM = rf"(?:{_INTEGER}|\(\s*{_INTEGER}(?:{_TIMES}{_INTEGER}){{1,4}}\s*\))"
_NUMBER = rf"{_FLOAT}|{_INTEGER}"
_ARITHMETIC = rf"{_TERM}(?:{_TIMES}{_TERM}){{0,4}}(?!\.(?!\.))|{_NUMBER}"
_BOOL = "|".join(scalars.BOOLS)
_NESTED = r"\((?:[^()\n]|\([^()\n]*+\))*+\)|\[[^\[\]\n]*+\]|<(?:[^<>;\n]|<[^<>;\n]*+>)*+>"
_LETTER = rf""" ?:: ?|[^\s,;=()\[\]{{}}<>"'\\]|{_NESTED}|\$\{{\w+\}}"""
_WORD = rf"(?:{strings.PATTERN}|(?:-[-\w]+=)?(?>{_LETTER}){{1,200}}(?<![:.]))"
_WORDS = rf"{_WORD}(?:[ \t]+{_WORD}){{0,4}}?"
_END_OF_NUMBER, _END_OF_WORD = r"(?!\w|\.\d)", r"(?![\w+]|[-.:/=]+\w)"
_OPERATORS = frozenset("+-*/%")


class Match(NamedTuple):
    """Each part as its first byte and the one after its last."""

    value: tuple[int, int]
    whole: tuple[int, int]
    skipped: tuple[tuple[int, int], ...]  # what each `{*}` stands for


def matches(site: Site, data: bytes) -> list[Match]:
    """The places of a site's piece, in the order of the file.

    Those in comments do not count. Nor do those in strings, if the code has any.
    """
    assert site.at is not None
    return _matches(site.file, data, site.at, site.kind, site.choices)


def split_at_values(piece: str, choices: Iterable[str]) -> list[str]:
    """Text and values in turn. A value is a number, a bool, one of the `choices`, or `{*}`."""
    unquoted = {string.content if (string := strings.string_in(c)) else c for c in choices}
    words = sorted(unquoted - {""}, key=len, reverse=True)
    listed = "|".join([*map(re.escape, words), _BOOL])
    return re.split(rf"({re.escape(ANY)}|(?<!\w)(?:{listed})(?!\w)|{_ARITHMETIC})", piece)


def why_no_match(site: Site, data: bytes) -> str:
    assert site.at is not None
    text = data.decode("latin-1")
    for found in _search(text, site.at, None, (), whole_words=False):
        return f"`at` matches only in a comment, on line {languages.line_at(data, found.value[0])}"
    if site.at.count(HOLE) > 1:
        return (
            f"`at` matches nowhere. One {HOLE} is the value, and any other is taken as text; "
            f"write {ANY} for a value to pass over"
        )
    if any(_search(text.lower(), site.at.lower(), None, (), whole_words=False)):
        return "`at` matches nowhere; it would in another letter case"
    return f"`at` matches nowhere: the file has no {' '.join(site.at.split())!r:.200}"


@lru_cache(maxsize=256)
def _matches(
    file: Path, data: bytes, piece: str, kind: Kind | None, choices: tuple[str, ...]
) -> list[Match]:
    """Those of the strictest reading that has any."""
    if HOLE not in piece:
        raise InputError(f"`at` needs {HOLE} where the value stands")
    comments, masked = languages.comments(file, data), languages.without_comments(file, data)
    texts = dict.fromkeys(source.decode("latin-1") for source in (data, masked))
    for sought in dict.fromkeys([kind, None]):
        for whole_words in (True, False):
            every = (m for t in texts for m in _search(t, piece, sought, choices, whole_words))
            if by_start := {found.value[0]: found for found in _outside(comments, every)}:
                found = sorted(by_start.values())
                return (found[1:] and _outside(languages.strings(file, data), found)) or found
    return []


def _outside(spans: Sequence[tuple[int, int]], found: Iterable[Match]) -> list[Match]:
    """A piece that spells the start of a comment or a string does mean it."""

    def is_inside(match: Match) -> bool:
        before = bisect_left(spans, match.whole[:1])
        return before > 0 and match.value[0] < spans[before - 1][1]

    return [match for match in found if not is_inside(match)]


def _search(
    text: str, piece: str, kind: Kind | None, choices: Sequence[str], whole_words: bool
) -> Iterator[Match]:
    """Each `{}` in turn is the value, and the others are text. Matches may overlap."""
    tokens = _TOKEN.findall(_latin(piece))
    for hole in (n for n, (_, token) in enumerate(tokens) if token == HOLE):
        pattern, at = re.compile(_pattern(tokens, hole, kind, choices, whole_words), re.ASCII), 0
        while at <= len(text) and (found := pattern.search(text, at)):
            value, groups = found.span("value"), range(1, pattern.groups + 1)
            skipped = (found.span(n) for n in groups if n != pattern.groupindex["value"])
            yield Match(value, found.span(), tuple(skipped))
            at = max(found.start() + 1, value[1] if hole == 0 else 0)


def _pattern(
    tokens: Sequence[tuple[str, str]],
    hole: int,
    kind: Kind | None,
    choices: Sequence[str],
    whole_words: bool,
) -> str:
    """Spacing counts only between two words. A value may be a part of one, as in `{}L`."""
    words = [n == hole or token == ANY or _is_word(token) for n, (_, token) in enumerate(tokens)]
    parts = [r"(?<![\w.])" if hole == 0 else r"(?<!\w)" if words[0] and whole_words else ""]
    for n, (space, token) in enumerate(tokens):
        between_words = n and words[n - 1] and words[n]
        if n and (space or not between_words):
            gap = f"{_BLANK}*+"
            if n == hole:
                # After `X =` and the line's end, a last value is empty unless it is indented.
                indented = "" if tokens[n + 1 :] or "\n" in space else r"(?<=[ \t])"
                gap = rf"(?:[ \t]*+|{gap}{indented})"
            parts.append(f"(?={_BLANK}){gap}" if between_words else gap)
        if n == hole:
            parts.append(_value(tokens, hole, kind, choices))
        elif token == ANY:
            # Atomic, or a piece with many would be tried in every combination.
            is_last = n + 1 in (hole, len(tokens)) or tokens[n + 1][1] == ANY
            end = _END_OF_WORD if is_last else f"(?={_BLANK}*+{re.escape(tokens[n + 1][1])})"
            parts.append(f"(?>({_ARITHMETIC}|{_WORD}){end})")
        else:
            parts.append(re.escape(token))
    return "".join(parts) + (r"(?!\w)" if words[-1] and whole_words else "")


def _value(
    tokens: Sequence[tuple[str, str]], hole: int, kind: Kind | None, choices: Sequence[str]
) -> str:
    before = tokens[hole - 1][1] if hole else ""
    space, after = tokens[hole + 1] if hole + 1 < len(tokens) else (" ", "")
    closed = bool(before and after)
    if kind == "bool":
        options, end = f"{_BOOL}|[01]", _END_OF_NUMBER
    elif kind in ("int", "float"):
        # In `n / 4 * 2`, the piece `n / {}` means the 4.
        operand = not closed and not _OPERATORS.isdisjoint([before, after])
        options, end = _NUMBER if operand else _ARITHMETIC, _END_OF_NUMBER
    elif before == after and before in ("'", '"'):
        options, end = rf"(?:[^{before}\\\n]|\\.)*+", ""
    else:
        listed = [_spaced(choice) for choice in sorted(choices, key=len, reverse=True) if choice]
        following = re.escape(after or "\n")
        empty = [rf"(?![^\s,;)\]}}>])|(?={following})"] if "" in choices else []
        options = "|".join([*listed, *empty, _WORDS if closed else _WORD])
        end = _END_OF_WORD
    return f"(?P<value>{options}){end if space else ''}"


def _spaced(choice: str) -> str:
    tokens = _TOKEN.findall(_latin(choice))
    return r"[ \t]*".join(re.escape(token) for _, token in tokens)


def _latin(text: str) -> str:
    """One character for each byte, so that a match's offsets are those of the file."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def _is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"
