"""What a C++ file does with names: reads, assigns or pins them, or computes them as it runs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from tuner.source.cpp import integers
from tuner.source.cpp.expressions import evaluate
from tuner.source.cpp.tokens import CLOSERS, Tokens, decoded, is_name, tokenize
from tuner.source.literals import Definition, Pin, Uses

_ASSERTS = ("static_assert", "_Static_assert")
_WORD = re.compile(r"[A-Za-z_]\w*")
_NO_READ = re.compile(r"#\s*(?:ifndef|undef|include)\b")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<](?:[^">\n]*/)?([^">\n]+)')

_NO_FUNCTION = ("while", "constexpr")
_OF_CONSTANTS = frozenset(["constexpr", "constinit", "static"])
_MAX_WORDS = 200  # that are read on each side of a name


def uses(data: bytes) -> Uses:
    tokens = tokenize(data)
    words = tokens.words
    mentions = Counter(words)
    for directive in [word for word in mentions if word[0] == "#"]:
        times = mentions.pop(directive)
        if not _NO_READ.match(directive):
            mentions.update(_WORD.findall(directive) * times)
    pins: list[Pin] = []
    if any(keyword in mentions for keyword in _ASSERTS):
        line, counted, stop = 1, 0, 0
        for at in [at for at, word in enumerate(words) if word in _ASSERTS]:
            if words[at + 1] == "(" and at >= stop:
                stop = tokens.after_brackets(at + 1) - 1
                mentions.subtract(words[at:stop])
                line += data.count(b"\n", counted, counted := tokens.start(at))
                condition = _split(tokens, at + 2, stop, (",",))[0]
                pins += _pins(tokens, *condition, line)
    if not data.isascii():
        mentions = Counter({decoded(word): times for word, times in mentions.items()})
    signs = tokens.matching("[=u]")
    # A member of the same name is another variable.
    assigned = Counter(words[at - 1] for at in signs if words[at - 2] not in (".", "->"))
    assigned.update(words[at + 1] for at in signs if words[at] in ("++", "--"))
    includes = frozenset(header.decode(errors="replace") for header in _INCLUDE.findall(data))
    return Uses(mentions, assigned, tuple(pins), includes)


def literal_offsets(data: bytes, value: int) -> list[int]:
    tokens = tokenize(data)
    found = ((at, integers.literal(word)) for at, word in enumerate(tokens.words))
    return [tokens.start(at) for at, literal in found if literal and literal.value == value]


def _pins(tokens: Tokens, first: int, stop: int, line: int) -> Iterator[Pin]:
    """Yield a pin for each `NAME == …` that must hold. `NAME % 32 == 0` is not one."""
    conditions = [(first, stop)]
    while conditions:
        first, stop = _unbracketed(tokens, *conditions.pop())
        if len(_split(tokens, first, stop, ("||", "or", "?"))) > 1:
            continue
        if len(parts := _split(tokens, first, stop, ("&&", "and"))) > 1:
            conditions += reversed(parts)
        elif len(sides := _split(tokens, first, stop, ("==",))) == 2:
            for one, other in (sides, sides[::-1]):
                if name := _name(tokens, *one):
                    value = evaluate(tokens, *other, {}, {})
                    yield Pin(name, line, value.value if value else None, _name(tokens, *other))


def _name(tokens: Tokens, first: int, stop: int) -> str | None:
    words = tokens.words[slice(*_unbracketed(tokens, first, stop))]
    plain = words and all(is_name(word) or word == "::" for word in words)
    return decoded(words[-1]) if plain else None


def _unbracketed(tokens: Tokens, first: int, stop: int) -> tuple[int, int]:
    while first < stop and tokens.words[first] == "(" and tokens.after_brackets(first) == stop:
        first, stop = first + 1, stop - 1
    return first, stop


def _split(tokens: Tokens, at: int, stop: int, signs: tuple[str, ...]) -> list[tuple[int, int]]:
    parts, first = [], at
    while at < stop:
        if tokens.words[at] in signs:
            parts.append((first, at))
            first = at + 1
        at = tokens.after_brackets(at) if tokens.words[at] in CLOSERS else at + 1
    return [*parts, (first, stop)]


def computed_consts(data: bytes, definitions: Sequence[Definition]) -> set[tuple[str, int]]:
    """The name and line of each `const` that is computed from a parameter or a variable.

    An uncertain case counts as a constant, since one derived from another file's must be listed.
    """
    unknown = {d.name for d in definitions if d.kind == "const" and d.integer and d.value is None}
    if not unknown:
        return set()
    tokens = tokenize(data)
    words = tokens.words
    varying = {*_parameters(tokens), *(d.name for d in definitions if d.kind == "variable")}
    varying -= {d.name for d in definitions if d.kind != "variable" and d.value is not None}
    found = set()
    line, counted = 1, 0
    for at in tokens.matching("a(?==)"):
        name = decoded(words[at])
        local = name in unknown and _OF_CONSTANTS.isdisjoint(
            islice(_heading(words, at), _MAX_WORDS)
        )
        if local and not varying.isdisjoint(islice(_value(words, at + 2), _MAX_WORDS)):
            line, counted = line + data.count(b"\n", counted, tokens.start(at)), tokens.start(at)
            found.add((name, line))
            varying.add(name)
    return found


def _parameters(tokens: Tokens) -> Iterator[str]:
    words = tokens.words
    for start in tokens.matching(r"a\((?=[^(){};]++\)a*+\{)"):
        if words[start - 1] not in _NO_FUNCTION:
            for at in range(start + 2, words.index(")", start)):
                typed = is_name(words[at - 1]) or words[at - 1] in ("*", "&", "&&", ">")
                if typed and is_name(words[at]) and words[at + 1] in (",", ")", "=", "["):
                    yield words[at]


def _heading(words: Sequence[str], at: int) -> Iterator[str]:
    while at and words[at := at - 1][0] not in ";{}#":
        yield words[at]


def _value(words: Sequence[str], at: int) -> Iterator[str]:
    """Yield an initialiser's words, except members, which only share a variable's name."""
    depth = 0
    while words[at] != ";" and (depth > 0 or words[at] not in (",", ")")):
        depth += (words[at] in "([{") - (words[at] in ")]}")
        if words[at - 1] not in ("::", ".", "->"):
            yield words[at]
        at += 1
