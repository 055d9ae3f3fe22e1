"""Tell a `const` that holds a run-time value, such as a loop's end, from a constant."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tuner.source.cpp.tokens import Tokens, decoded, is_name, tokenize
from tuner.source.literals import Definition

_NO_FUNCTION = ("while", "constexpr")
_OF_CONSTANTS = frozenset(["constexpr", "constinit", "static"])
_MAX_WORDS = 200  # that are read on each side of a name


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
