"""What the code around a token of C++ does with it: needs it at compile time, or changes it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tuner.source import languages
from tuner.source.cpp.declarations import after_value
from tuner.source.cpp.scopes import CONTROLS, Scope, Scopes
from tuner.source.cpp.tokens import ATTRIBUTES, TooDeep, decoded, is_name
from tuner.source.rules.parts import Mutation

_ASSIGNING = frozenset("= += -= *= /= %= &= |= ^= <<= ++ --".split())  # noqa: SIM905
_ARGUMENTS = {
    **dict.fromkeys(["static_assert", "_Static_assert"], "a static_assert"),
    **dict.fromkeys([*ATTRIBUTES, "__launch_bounds__"], "an attribute"),
    **dict.fromkeys(["asm", "__asm__", "volatile", "__volatile__"], "assembly"),
    "decltype": "a decltype",
    "constexpr": "an `if constexpr`",
}
_IMMEDIATES = ("__builtin_prefetch", "_mm_prefetch", "__builtin_assume_aligned")
_STATEMENTS = {"case": "a case label", "using": "a `using`", "typedef": "a typedef"}
_ONCE = ("static", "thread_local")
_UNSUPPORTED = ("constexpr", "consteval", "__simt_vf__", "__simd_vf__", "__simt_callee__")
_KEEPING_REFERENCES = ("minmax", "tie", "forward_as_tuple", "cref", "ref", "addressof")
_RESIZING = re.compile(
    r"(?:push|pop|emplace)(?:_back|_front)?|insert|erase|clear|resize|assign|append|swap"
)
_NO_QUALIFIERS = frozenset(
    "return case else do using throw sizeof co_return co_yield co_await "  # noqa: SIM905
    "and or not xor compl bitand bitor not_eq and_eq or_eq xor_eq".split()
)
_AFTER_WHOLE = (",", ")", ";", ":")  # and not after an operand
_MAX_DERIVED = 8  # constants, each from the last


def why_fixed(scopes: Scopes, at: int, data: bytes, depth: int = 0) -> str | None:
    """Why the value at a token cannot differ from one call to the next."""
    words = scopes.words
    if words[at - 1] == "&" and _is_unary(scopes, at - 1):
        return "its address is taken"
    if words[first_qualifier(scopes, at) - 1] == "using":
        return "a `using` declares it here; write its full name at each read instead"
    for scope, inner in _levels(scopes, at):
        if what := _compile_time(scopes, scope, inner):
            return f"it is in {what}, which needs a compile-time value"
        if scope.kind in ("function", "lambda", "block"):
            break
    if (function := scopes.around[at].function) is None:
        if scopes.around[at].kind == "(" and "=" in words[scopes.statement[at] : at]:
            return "it is in a default argument, where the size is not known"
        return "it is read outside any function's body"
    if word := next(
        (w for w in words[function.head : function.opener] if w in _UNSUPPORTED), None
    ):
        return f"it is read in a {word} function"
    declared = (
        each for each in scopes.declared(scope) if each.statement == scopes.statement[inner]
    )
    for own in (each for each in declared if each.at < at):
        name = words[own.at]
        if {"constexpr", "constinit"}.intersection(own.type):
            return f"it is in the constexpr {name}; if that can be const, make it so"
        if any(word in own.type for word in _ONCE):
            return f"it is in the static {name}, which is worked out only once"
        is_constant = "const" in own.type and at < after_value(scopes.tokens, own.at)
        for later in range(at + 1, scope.closer) if is_constant and depth < _MAX_DERIVED else ():
            if words[later] == name and words[later - 1] not in (".", "->", "::", "&"):
                cause = why_fixed(scopes, later, data, depth + 1)
                if cause and ("compile-time" in cause or "constexpr" in cause):
                    line = languages.line_at(data, scopes.tokens.start(later))
                    return f"it is in {name}, and line {line} needs that at compile time"
    return None


def why_referenced(scopes: Scopes, at: int) -> str | None:
    """Why a reference to the variable at a token may outlive the temporary that a rule gives."""
    words, is_argument = scopes.words, False
    if words[at + 1] not in _AFTER_WHOLE:
        return None
    for scope, inner in _levels(scopes, at):
        start = scopes.statement[inner]
        own = (each for each in scopes.declared(scope) if each.statement == start)
        last = max((each for each in own if each.at < inner), default=None, key=lambda d: d.at)
        is_declaration = scope.kind != "(" or words[scope.opener - 1] in CONTROLS
        spelt = (*last.type, words[last.at - 1]) if last and is_declaration else ()
        if last and is_argument and _is_reference(spelt):
            return f"the reference {words[last.at]} may refer to it; make that a value"
        if scope.kind in ("function", "lambda", "block"):
            returns = "return" in words[start:inner] and _returns_reference(scopes, scope)
            return "a reference to it may be returned" if returns else None
        if scope.kind == "[":
            return None
        if scope.kind == "(" and not is_declaration:
            callee = _before_arguments(scopes, scope.opener - 1)
            if words[callee] in _KEEPING_REFERENCES:
                return f"{words[callee]} keeps a reference to it"
            if words[scope.closer + 1] not in _AFTER_WHOLE:
                return None
            first = first_qualifier(scopes, callee) - 1
            if is_name(words[callee]) and words[first] == "&" and _is_unary(scopes, first):
                return f"the address of what {words[callee]} returns may be its own"
            is_argument |= is_name(words[callee]) and not (last and last.at == callee)
    return None


def _is_reference(spelt: Sequence[str]) -> bool:
    return not {"&", "&&", "decltype"}.isdisjoint(spelt)


def _returns_reference(scopes: Scopes, block: Scope) -> bool:
    own = next(scope for scope in block.outwards() if scope.kind in ("function", "lambda"))
    heading = [scopes.words[at] for at in scopes.outer(own.head, own.opener)]
    if "->" in heading:
        return _is_reference(heading[heading.index("->") :])
    return own.kind == "function" and _is_reference(heading[: heading.index("(")])


def is_assigned(scopes: Scopes, at: int) -> bool:
    words = scopes.words
    shifts = words[at + 1 : at + 3] == [">", ">="]
    return words[at + 1] in _ASSIGNING or words[at - 1] in ("++", "--") or shifts


def mutation_at(scopes: Scopes, at: int, line: int, any_time: bool) -> Mutation | None:
    """Of the variable at a token, or of a member or an element of it."""
    words, last, element = scopes.words, at, None
    while words[last + 1] in (".", "->", "["):
        if words[last + 1] == "[":
            element, last = element or last + 2, scopes.opened[last + 1].closer
        elif words[last + 3] == "(" and _RESIZING.fullmatch(words[last + 2]):
            break
        else:
            last += 2
    what, end = decoded("".join(words[at : element or last + 1])), after_value(scopes.tokens, last)
    if words[at - 2 : at] == ["(", "*"] and words[last + 1] == ")":
        last += 1
    if words[last + 1] in (".", "->", "++", "--") or words[at - 1] in ("++", "--"):
        return Mutation(what, line, at, max(end, last + 2), any_time)
    sets = words[last + 1] == "=" and last > at
    return Mutation(what, line, end, end, any_time, sets) if is_assigned(scopes, last) else None


def _before_arguments(scopes: Scopes, at: int) -> int:
    """The name before the template arguments that end at a token, or else that token."""
    if scopes.words[at] != ">":
        return at
    earlier = reversed(scopes.outer(scopes.statement[at], at))
    openers = (n for n in earlier if scopes.words[n] == "<")
    with suppress(TooDeep):
        return next((n - 1 for n in openers if scopes.tokens.after_angles(n) == at + 1), at)
    return at


def qualifier(scopes: Scopes, at: int) -> int | None:
    """Where the `A` of `A::` or `A<B>::` is, before the name at a token."""
    words, tokens = scopes.words, scopes.tokens
    if words[at - 1] != "::":
        return None
    before = _before_arguments(scopes, at - 2)
    if not is_name(words[before]) or words[before] in _NO_QUALIFIERS:
        return None
    if words[at - 2] == ">":  # `a < b && n > ::K` has the tokens of a template
        is_variable = any(words[each.at] == words[before] for each in scopes.locals_at(at))
        if is_variable or tokens.end(at - 2) < tokens.start(at - 1):
            return None
    return before


def first_qualifier(scopes: Scopes, at: int) -> int:
    """Where `A::B::` or `::` starts, before the name at a token."""
    while (before := qualifier(scopes, at)) is not None:
        at = before
    return at - (scopes.words[at - 1] == "::")


def _levels(scopes: Scopes, at: int) -> Iterator[tuple[Scope, int]]:
    """Each scope around a token, with the token or the bracket that stands for it there."""
    for scope in scopes.around[at].outwards():
        yield scope, at
        at = scope.opener


def _is_unary(scopes: Scopes, at: int) -> bool:
    before = scopes.words[at - 1]
    return before == "return" or not (is_name(before) or before[0].isdigit() or before in ")]")


def _compile_time(scopes: Scopes, scope: Scope, at: int) -> str | None:
    words, start = scopes.words, scopes.statement[at]
    if scope.kind == "enum":
        return "an enum"
    if scope.kind == "[" and _is_bound(scopes, scope):
        return "an array's size"
    if scope.kind == "(":
        callee = words[scope.opener - 1]
        if callee in _IMMEDIATES and any(words[n] == "," for n in scopes.outer(start, at)):
            return f"an argument of {callee}"
        if callee in _ARGUMENTS:
            return _ARGUMENTS[callee]
    if words[start] in _STATEMENTS:
        return _STATEMENTS[words[start]]
    if scope.kind == "class" and words[at - 1] == ":":
        return "a bit-field's width"
    opening = (n for n in scopes.outer(start, at) if words[n] == "<")
    return "a template argument" if any(_encloses(scopes, n, at) for n in opening) else None


def _is_bound(scopes: Scopes, brackets: Scope) -> bool:
    assert brackets.parent is not None
    at = brackets.opener - 1
    while scopes.words[at] == "]" and scopes.around[at - 1].kind == "[":
        at = scopes.around[at - 1].opener - 1
    is_call = brackets.parent.kind == "(" and brackets.function
    return not is_call and any(each.at == at for each in scopes.declared(brackets.parent))


def _encloses(scopes: Scopes, opener: int, at: int) -> bool:
    """Whether a `<` starts template arguments that hold a token."""
    words, end = scopes.words, None
    with suppress(TooDeep):
        end = scopes.tokens.after_angles(opener)
    if end is None or end <= at or not is_name(name := words[opener - 1]):
        return False
    if words[end] == "::" or "template" in words[opener - 2 : opener]:
        return True
    is_variable = any(words[each.at] == name for each in scopes.locals_at(opener))
    inner = [words[n] for n in scopes.outer(opener, end)]
    compares = {"&&", "||", "and", "or", "?", "<<"}.intersection(inner) and words[end] != "("
    return not (is_variable or compares or words[end][0].isdigit())
