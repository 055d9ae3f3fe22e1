"""Find variables with an initialiser, enumerators and macros, by the shape of their tokens."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tuner.errors import InputError
from tuner.source.cpp.tokens import (
    ATTRIBUTES,
    CLOSERS,
    MAX_NESTED,
    Tokens,
    TooDeep,
    decoded,
    is_name,
    tokenize,
)
from tuner.source.literals import Enumeration, Kind

# A macro needs no semicolon, so a statement may also follow a bracket.
_BEFORE_STATEMENT = r"(?:[;{}:)#]|f\()"
# Passes over assignments, calls, functions and variables with no initialiser.
_MAY_DECLARE = r"(?=[ades\[])(?!a[=.u]|[as&*<>,]*+(?:;|\([a)][^;{}=]{0,200}+[;{]))"
_MAX_READINGS = 16  # of one statement, which may seem to start again after a macro or an `#if`
_MAX_TYPE_WORDS = 32  # before a name; any that come earlier can only be macros
_CONSTANT = frozenset(["const", "constexpr", "constinit", "__constant__"])
_QUALIFIERS = _CONSTANT | {"static", "inline", "extern", "volatile", "mutable", "thread_local"}
_TAGS = frozenset(["struct", "class", "union", "enum"])
_NO_DECLARATION = frozenset(
    """return else do case goto new delete throw using typedef namespace operator concept
    public private protected virtual override noexcept requires try co_return co_yield
    if while for switch sizeof and or not""".split()  # noqa: SIM905
)


class Declaration(NamedTuple):
    """`name`, `first` and `stop` index `tokens`; the last two bound the value."""

    tokens: Tokens
    name: int
    first: int
    stop: int
    kind: Kind
    type: tuple[str, ...] = ()  # with `*` if it is a pointer or an array, `<` if a template's


_Read = tuple[list[Declaration], int]  # and the token where the reading stopped


def declarations(data: bytes) -> list[Declaration]:
    """List the declarations, in no order. Of duplicates, the first has the fuller type."""
    try:
        return list(_declarations(tokenize(data)))
    except TooDeep as error:
        raise InputError(f"line {len(data[: error.offset + 1].splitlines())}: {error}") from None


def using_declarations(tokens: Tokens) -> Iterator[Declaration]:
    """Each `using Name = type;`."""
    for sign in tokens.matching("ta=(?=[^;{}=]{1,200}+;)"):
        yield Declaration(tokens, sign - 1, sign + 1, tokens.words.index(";", sign), "alias")


def enumerations(data: bytes) -> Iterator[Enumeration]:
    tokens = tokenize(data)
    for at in tokens.matching("e"):
        if found := _enumerators(tokens, at)[0]:
            scoped = tokens.words[at + 1] in ("class", "struct")
            members = dict.fromkeys(decoded(tokens.words[member.name]) for member in found)
            yield Enumeration(decoded(tokens.words[at + 1 + scoped]), (*members,), scoped)


def _declarations(tokens: Tokens) -> Iterator[Declaration]:
    yield from _read_from(tokens.matching("e"), _enumerators, tokens)
    for at in tokens.matching("#"):
        if "define" in tokens.words[at]:
            yield from _macro(tokens.directive(at))
    befores = tokens.matching(_BEFORE_STATEMENT + _MAY_DECLARE)
    yield from _read_from([0, *(before + 1 for before in befores)], _variables, tokens)


def _read_from(
    starts: Iterable[int], read: Callable[[Tokens, int], _Read], tokens: Tokens
) -> Iterator[Declaration]:
    """Read from each start. Starts can nest, as in lambdas, so limits keep this linear."""
    stops: list[int] = []
    for start in starts:
        stops = [end for end in stops if end > start]
        if len(stops) >= MAX_NESTED:
            raise TooDeep("declarations", tokens.start(start))
        exhausted = stops and stops.count(stops[-1]) >= _MAX_READINGS
        found, stop = ([], stops[-1]) if exhausted else read(tokens, start)
        stops.append(stop)
        yield from found


def _macro(line: Tokens) -> Iterator[Declaration]:
    if line.words[1] != "define" or not is_name(line.words[2]):
        return
    takes_arguments = line.words[3] == "(" and line.start(3) == line.end(2)
    if not takes_arguments:
        yield Declaration(line, 2, 3, line.count, "macro")
    if "=" in line.words:
        if not takes_arguments:
            yield from _variables(line, 3)[0]
        yield from _declarations(line)


def _enumerators(tokens: Tokens, at: int) -> _Read:
    words, head = tokens.words, at
    while is_name(words[at]) or words[at] in (":", "::", "["):
        at = max(_after_attributes(tokens, at), at + 1)
    if words[at] != "{":
        return [], at
    heading = words[head:at]
    scoped = ("int",) if heading[1:2] in (["class"], ["struct"]) else ()
    base = tuple(heading[heading.index(":") + 1 :]) if ":" in heading else scoped
    base = base[-_MAX_TYPE_WORDS:]
    found, at = [], at + 1
    while words[at] not in ("}", ";", "{"):
        if not is_name(words[at]):
            at += 1
            continue
        name, at = at, _after_attributes(tokens, at + 1)
        if words[at] == "(":  # a macro that makes enumerators
            at = tokens.after_brackets(at)
            continue
        while is_name(words[at]):  # a macro for an attribute
            at = tokens.after_brackets(at + 1) if words[at + 1] == "(" else at + 1
        first = at + (words[at] == "=")
        at = after_value(tokens, first, listed=True) if first > at else at
        found.append(Declaration(tokens, name, first, at, "enumerator", base))
    return found, at


def _variables(tokens: Tokens, at: int) -> _Read:
    words = tokens.words
    names, marks, at = heading(tokens, at)
    if len(names) < 2 or words[at] not in ("=", "{", "(", ",", "["):
        return [], at
    name, spelt = names[-1], [words[index] for index in names[:-1]]
    if spelt[-1] in _TAGS or (words[at] == "{" and _TAGS.intersection(spelt)):
        return [], at
    base = tuple(word for word in spelt if word not in _QUALIFIERS)[-_MAX_TYPE_WORDS:]
    if not base or words[name] in _QUALIFIERS:
        return [], at
    kind: Kind = "const" if _CONSTANT.intersection(spelt) else "variable"
    found = []
    while True:
        while words[at] == "[":
            marks, at = ("*",), tokens.after_brackets(at)
        # In round brackets, anything but a number could be a function's parameters.
        if words[at] == "(" and not (words[at + 1][0].isdigit() or words[at + 1] in "-("):
            at = tokens.after_brackets(at)
        elif words[at] in ("=", "{", "("):
            first = at + (words[at] == "=")
            at = after_value(tokens, first) if first > at else tokens.after_brackets(at)
            found.append(Declaration(tokens, name, first, at, kind, base + marks))
        if words[at] != ",":
            # A parameter's default ends otherwise, and is no definition.
            return found if words[at] == ";" else [], at
        names, marks, at = heading(tokens, at + 1)
        if len(names) != 1:
            return [], at
        name = names[0]


def heading(tokens: Tokens, at: int) -> tuple[list[int], tuple[str, ...], int]:
    """Read up to a declarator. Return its unscoped names, the type's marks, and the end."""
    words = tokens.words
    names: list[int] = []
    marks: tuple[str, ...] = ()
    while True:
        word = words[at]
        if word in ATTRIBUTES or (word == "[" == words[at + 1]):
            at = max(_after_attributes(tokens, at), at + 1)
        elif is_name(word):
            if word in _NO_DECLARATION:
                return [], (), at
            name, at = at, at + 1
            if word == "decltype" and words[at] == "(":
                at = tokens.after_brackets(at)
            elif words[at] == "<":
                if (after := tokens.after_angles(at)) is None:
                    return [], (), at
                at = after
                if word != "template" and is_name(words[at]) and "<" not in marks:
                    marks += ("<",)
            if word != "template" and (words[at] != "::" or word in _QUALIFIERS):
                names.append(name)
        elif word in ("::", "*", "&", "&&", '"'):
            marks += ("*",) if word == "*" and "*" not in marks else ()
            at += 1
        else:
            return names, marks, at


def _after_attributes(tokens: Tokens, at: int) -> int:
    words = tokens.words
    while True:
        if words[at] in ATTRIBUTES and words[at + 1] == "(":
            at = tokens.after_brackets(at + 1)
        elif words[at] == "[" == words[at + 1]:
            at = tokens.after_brackets(at)
        else:
            return at


def after_value(tokens: Tokens, at: int, listed: bool = False) -> int:
    """Skip a value. A directive may end it: an `#if` branch's last enumerator needs no comma."""
    words, first = tokens.words, at
    while (word := words[at]) not in (",", ";", ")", "}"):
        if word in CLOSERS:
            at = tokens.after_brackets(at)
        elif word == "<" and is_name(words[at - 1]):
            at = tokens.after_angles(at) or at + 1
        elif listed and word[0] == "#":
            directive = at
            while words[at][0] == "#":
                at += 1
            if directive > first and (words[at] in (",", "}") or words[at + 1] == "="):
                return directive
        else:
            at += 1
    return at
