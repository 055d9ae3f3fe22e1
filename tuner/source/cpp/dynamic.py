"""The C++ that turns a compile-time constant into a value read at start-up."""

from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from tuner.source.cpp.declarations import Declaration, declarations
from tuner.source.cpp.tokens import Tokens, decoded, tokenize
from tuner.source.literals import Number

# It is C too. Without its variable it stops, or every candidate would seem to be the same.
_READER = r"""#ifndef READS_NAME
#define READS_NAME
#include <stdio.h>
#include <stdlib.h>
static inline long long read_NAME(void) {
    static long long value_NAME;
    static int has_NAME;
    if (!__atomic_load_n(&has_NAME, __ATOMIC_ACQUIRE)) {
        const char* text_NAME = getenv("NAME");
        if (!text_NAME) {
            fputs("error: NAME did not arrive, and `rebuild = false` needs it\n", stderr);
            abort();
        }
        __atomic_store_n(&value_NAME, atoll(text_NAME), __ATOMIC_RELAXED);
        __atomic_store_n(&has_NAME, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&value_NAME, __ATOMIC_RELAXED);
}
#endif
"""
_COMPILE_TIME = ("constexpr", "constinit")


def reader(variable: str) -> str:
    return _READER.replace("NAME", variable)


def value(data: bytes, name: str, literal: Number, variable: str, largest: int) -> str:
    """An expression of the constant's own type, or `std::min` and braces would refuse it."""
    own = next(
        each
        for each in declarations(tokenize(data))
        if each.tokens.start(each.name) < literal.start < each.tokens.end(max(each.stop - 1, 0))
    )
    old = data[literal.start : literal.end].decode(errors="replace")
    like = name if own.kind != "macro" and "auto" not in own.type else f"({old}) + {largest}"
    return f"((__typeof__({like}))read_{variable}())"


def requalified(
    contents: Mapping[Path, bytes], names: Set[str]
) -> Iterator[tuple[Path, tuple[Number, str]]]:
    """The named constants, and all that derive from them, can only be `const` now."""
    known, new = set[str](), set(names)
    while new:
        known |= new
        wanted, new = new, set()
        for file, data in contents.items():
            if not any(name.encode() in data for name in wanted):
                continue
            for each in declarations(tokenize(data)):
                own, *rest = map(decoded, each.tokens.words[each.name : each.stop])
                if each.kind in ("const", "macro") and not wanted.isdisjoint([own, *rest]):
                    new |= {own} - known
                    yield from ((file, piece) for piece in _as_const(each))


def _as_const(declaration: Declaration) -> Iterator[tuple[Number, str]]:
    if declaration.kind == "macro":
        return
    tokens = declaration.tokens
    start = _statement_start(tokens, declaration.name)
    heading = tokens.words[start : declaration.name]
    const = "" if "const" in heading else "const"
    for at, word in enumerate(heading, start):
        where = Number(tokens.start(at), tokens.end(at), 0)
        if word in _COMPILE_TIME:
            yield where, const
        elif word == "static" and "inline" not in heading and _in_class(tokens, start):
            yield where, "static inline"


def _statement_start(tokens: Tokens, at: int) -> int:
    while at and tokens.words[at - 1][0] not in ";{}#":
        at -= 1
    return at


def _in_class(tokens: Tokens, at: int) -> bool:
    depth = 0
    while at and depth >= 0:
        at -= 1
        depth += {"}": 1, "{": -1}.get(tokens.words[at], 0)
    heading = set(tokens.words[_statement_start(tokens, at) : at])
    return depth < 0 and "(" not in heading and bool(heading & {"class", "struct", "union"})
