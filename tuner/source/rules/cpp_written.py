"""Find the parts of a rule that C++ or C holds, however they are laid out."""

import re
from collections.abc import Iterator
from pathlib import Path

from tuner.source.cpp.scopes import Scope, Scopes, scopes_of
from tuner.source.literals import Definition
from tuner.source.rules import parts
from tuner.source.rules.cpp_contexts import first_qualifier
from tuner.source.rules.cpp_reads import constant_at
from tuner.source.rules.names import Names
from tuner.source.rules.parts import Mangled, Replacement, Use


def uses(data: bytes, names: Names, pieces: int) -> Iterator[Use]:
    scopes = scopes_of(data)
    functions, first = names.functions, names.threshold(0)
    for at, word in enumerate(scopes.words):
        if (word in functions or word == first) and (around := scopes.around[at].function):
            if around.names[-1:] and around.names[-1] in functions:
                continue
            if word == first and scopes.around[at].kind == "(":
                yield _conditional(scopes, data, at, names, pieces)
            elif word != first and (brackets := _arguments(scopes, at)):
                yield from _call(scopes, data, at, brackets, names)


def _call(scopes: Scopes, data: bytes, at: int, brackets: Scope, names: Names) -> Iterator[Use]:
    """With the reads of a local that holds its result."""
    tokens, words, last = scopes.tokens, scopes.words, brackets.closer
    size = data[tokens.end(brackets.opener) : tokens.start(last)].decode(errors="replace")
    local = names.variable(words[at].islower())
    if words[at - 4 : at] != ["const", "auto", local, "="] or words[last + 1] != ";":
        yield Use(tokens.start(at), tokens.end(last), names.constant, size)
        return
    rest = data[tokens.end(last + 1) :]
    yield Use(tokens.start(at - 4), len(data) - len(rest.lstrip()), "", size)
    for later in (n for n in range(last, scopes.around[at].closer) if words[n] == local):
        yield Use(tokens.start(later), tokens.end(later), names.constant, None)


def _arguments(scopes: Scopes, at: int) -> Scope | None:
    after = scopes.tokens.after_angles(at + 1) if scopes.words[at + 1] == "<" else at + 1
    return scopes.opened.get(after or at)


def _conditional(scopes: Scopes, data: bytes, at: int, names: Names, pieces: int) -> Use:
    tokens, words, brackets = scopes.tokens, scopes.words, scopes.around[at]
    first = first_qualifier(scopes, at)
    size, prefix = words[brackets.opener + 1 : first - 1], words[first:at]
    expected, before = [], ["+", *prefix] if words[at + 2] == "+" else prefix
    for n in range(pieces):
        expected += [*size, "<=", *prefix, names.threshold(n), "?", *before, names.value(n), ":"]
    if words[brackets.opener : brackets.closer] != ["(", *expected, *before, names.constant]:
        raise Mangled(
            tokens.start(at), "this no longer only compares the size with each threshold"
        )
    last = brackets.closer - 1
    plain = data[tokens.start(last - len(prefix)) : tokens.end(last)].decode(errors="replace")
    text = data[tokens.end(brackets.opener) : tokens.start(first - 1)].decode(errors="replace")
    return Use(tokens.start(brackets.opener), tokens.end(brackets.closer), plain, text)


def function_removal(file: Path, data: bytes, names: Names, pieces: int) -> Replacement | None:
    scopes = scopes_of(data)
    tokens, words, functions = scopes.tokens, scopes.words, names.functions
    own = (s for s in scopes.opened.values() if s.kind == "function" and s.names[-1] in functions)
    if (scope := next(own, None)) is None or scope.parameters is None:
        return None
    size, expected = words[scope.parameters.closer - 1], []
    for n in range(pieces):
        expected += ["if", "(", size, "<=", names.threshold(n), ")", "return", names.value(n), ";"]
    body = [word for word in words[scope.opener : scope.closer] if word not in ("{", "}", "else")]
    if body != [*expected, "return", names.constant, ";"]:
        cause = f"{scope.names[-1]} no longer only compares the size with each threshold"
        raise Mangled(tokens.start(scope.head), cause)
    span, _ = parts.removal(file, data, tokens.start(scope.head), tokens.end(scope.closer))
    blank = re.search(rb"(?:\r\n?|\n)\Z", data[: span.start])  # the line that sets it apart
    is_whole = data[span.start : span.start + 1] in b"\r\n"
    return parts.replacing(blank.start() if blank and is_whole else span.start, span.end)


def statement_span(file: Path, data: bytes, definition: Definition) -> tuple[int, int]:
    assert definition.span is not None
    *_, scopes, at, _ = constant_at(file, data, definition)
    tokens = scopes.tokens
    if scopes.words[at][0] == "#":
        return tokens.start(at), tokens.start(at) + len(scopes.words[at].rstrip())
    first = scopes.statement[at]
    if sum(each.statement == first for each in scopes.declared(scopes.around[at])) != 1:
        raise Mangled(
            definition.span[0], f"{definition.name} no longer has a statement of its own"
        )
    return tokens.start(first), tokens.end(scopes.end_of_statement(at))
