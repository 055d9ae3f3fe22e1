"""Choose how each read of C++ goes through a rule, so that a compiler has no new warning."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tuner.errors import InputError
from tuner.source import languages
from tuner.source.cpp import integers
from tuner.source.cpp.scopes import CONTROLS, Scope, Scopes, scopes_of
from tuner.source.cpp.tokens import is_name, tokenize
from tuner.source.rules.cpp_places import Place
from tuner.source.rules.cpp_reads import Constant
from tuner.source.rules.cpp_sizes import SizeType, type_of
from tuner.source.rules.files import Files
from tuner.source.rules.parts import Read, line_start

_COMPARING = frozenset(["<", ">", "<=", ">=", "==", "!="])
_SEPARATING = frozenset(["&&", "||", "?", ":", ",", "=", ";", "return", "and", "or", "<<"])
_BRANCHING = CONTROLS | {"?", "&&", "||", "and", "or", "else", "do"}
_ON_DEVICE = {"__aicore__": "__aicore__", "__global__": "__device__", "__device__": "__device__"}
_CALL = re.compile(r"[\w>]\s*\(|\+\+|--")


class Form(NamedTuple):
    read: Read
    size: SizeType
    is_conditional: bool  # or else a call
    converted_to: str | None  # a type that the constant fits with no warning, as a call does not
    device: str  # the qualifier that a function needs to be called there
    held_at: int | None = None  # the offset of its statement, if a local before that holds it


def forms(
    constant: Constant, files: Files, reads: Sequence[Read], expression: str, pieces: int
) -> list[Form]:
    """`pieces` leaves out the last. A conditional works its size out once for each."""
    may_repeat = pieces == 1 or not _CALL.search(re.sub(r"static_cast<[^<>]*>", " *", expression))
    size, found = Scopes(tokenize(expression.encode())), []
    is_local = bool(constant.scope.function)
    in_c = is_c(constant) or any(
        s.kind == "namespace" and constant.scopes.words[s.opener - 1] == '"'
        for s in constant.scope.outwards()
    )
    for read in reads:
        scopes = scopes_of(files.read(read.file))
        at = scopes.tokens.at(read.start)
        place, function = Place(read.file, files, at), scopes.around[at].function
        assert function is not None
        heading = scopes.words[function.head : function.opener]
        device = next((own for word, own in _ON_DEVICE.items() if word in heading), "")
        where = f"{read.file}:{read.line}: {constant.definition.name} can have no rule"
        if is_local and not may_repeat:
            raise InputError(
                f"{where} of more than 2 pieces: it is local to a function, so `{expression}` "
                "would be worked out for each threshold; put that in a variable"
            )
        before = scopes.words[at - 2 : at]
        is_dependent = before[-1] in (".", "->") or before == [">", "::"]
        target = None if is_dependent else _converted_to(constant, place, at)
        is_conditional = is_local or bool(target and in_c and may_repeat)
        target = target if is_conditional or not in_c else None
        own = type_of(size, 0, size.tokens.count, place.type_of)
        found.append(Form(read, own, is_conditional, target, device))
        if "__aicore__" in (devices := {each.device for each in found}) and len(devices) > 1:
            raise InputError(f"{where}: both the host and the kernel read it")
    return found if is_c(constant) else _with_locals(found, files, expression)


def _with_locals(found: Sequence[Form], files: Files, expression: str) -> list[Form]:
    """In each function, the first statement that would call a rule twice gets a local instead."""
    statements: dict[tuple[Scope, int], list[Form]] = defaultdict(list)
    for form in (form for form in found if not (form.is_conditional or form.converted_to)):
        scopes = scopes_of(files.read(form.read.file))
        if scopes.words[(at := scopes.tokens.at(form.read.start)) - 1] not in (".", "->", "::"):
            while scopes.around[at].kind in ("(", "[", "list"):
                at = scopes.around[at].opener
            statements[scopes.around[at], scopes.statement[at]].append(form)
    held, functions = dict[Form, int](), set[Scope | None]()
    for (block, start), own in statements.items():
        file, data = own[0].read.file, files.read(own[0].read.file)
        scopes, place = scopes_of(data), Place(file, files, start)
        words, offset = scopes.words, scopes.tokens.start(start)
        # A condition before the first read may be what makes the size safe to work out.
        before = words[start : scopes.tokens.at(own[0].read.start)]
        is_plain = _BRANCHING.isdisjoint(before) and words[start - 1] in (";", "{", "}")
        is_plain &= all(words[n] != "," for n in scopes.outer(start, start + len(before)))
        has_jumps = "goto" in words or "switch" in words[block.head : block.opener]
        starts_line = not data[line_start(data, offset) : offset].strip()
        may_hold = is_plain and starts_line and not has_jumps and block.function not in functions
        if own[1:] and may_hold and not place.why_no_value(expression):
            functions.add(block.function)
            held |= dict.fromkeys(own, offset)
    return [form._replace(held_at=held.get(form)) for form in found]


def _converted_to(constant: Constant, place: Place, at: int) -> str | None:
    """The type of what it is compared with, or initialises, if that cannot hold its own."""
    scopes, words, own = place.scopes, place.scopes.words, _integer_type(constant)
    if own is None:
        return None
    scope, start = scopes.around[at], at
    while scope.kind == "(" and not is_name(words[scope.opener - 1]) and scope.parent:
        scope, start = scope.parent, scope.opener
    outer = scopes.outer(scopes.statement[start], scope.closer)
    first = max((n + 1 for n in outer if n < start and words[n] in _SEPARATING), default=outer[0])
    stop = min((n for n in outer if n > start and words[n] in _SEPARATING), default=scope.closer)
    if sign := next((n for n in outer if first <= n < stop and words[n] in _COMPARING), None):
        sides = (first, sign), (sign + 1, stop)
        return _compared_with(own, place, at, *(sides if at < sign else sides[::-1]))
    if (first, stop) != (at, at + 1) or not (scope.kind == "list" or words[at - 1] == "="):
        return None
    before = scopes.outer(scope.head, scope.opener) if scope.kind == "list" else [at - 2]
    name = next((words[n] for n in reversed(before) if is_name(words[n])), "")
    declared = next((each.type for each in scopes.locals_at(at) if words[each.at] == name), ())
    spelt = tuple(word for word in declared if word not in ("const", "volatile", "*"))
    whole = integers.built_in(spelt)
    is_narrower = whole and not (whole.holds(own.low) and whole.holds(own.high))
    return " ".join(spelt) if is_narrower else None


def _compared_with(
    own: integers.IntegerType, place: Place, at: int, mine: tuple[int, int], other: tuple[int, int]
) -> str | None:
    """The unsigned type to which a comparison converts a signed constant's side."""
    scopes, words = place.scopes, place.scopes.words
    side = type_of(
        scopes, *mine, lambda name: ["int"] if name == words[at] else place.type_of(name)
    )
    if not own.low or side != "signed" or "-" in words[slice(*mine)]:
        return None
    if (theirs := type_of(scopes, *other, place.type_of)) == "wide":
        return "size_t" if "size_t" in words else "unsigned long"
    return "unsigned" if theirs == "narrow" and own.high < 2**31 else None


def _integer_type(constant: Constant) -> integers.IntegerType | None:
    definition = constant.definition
    if not definition.integer or type(definition.value) is not int:
        return None
    return integers.built_in(definition.type) or literal_type(value_text(constant)) or integers.INT


def value_text(constant: Constant) -> str:
    assert constant.definition.span is not None
    return constant.data[slice(*constant.definition.span)].decode(errors="replace")


def literal_type(text: str) -> integers.IntegerType | None:
    """Of arithmetic on plain integers, with no `long long`, which `IntegerType` cannot tell."""
    words = re.findall(r"[\w.']+", text)
    literals = [found for word in words if (found := integers.literal(word))]
    is_plain = words and len(literals) == len(words) and not re.search("(?i)ll|z", text)
    return integers.common(*(literal.type for literal in literals)) if is_plain else None


def is_c(constant: Constant) -> bool:
    """A header with nothing of C++ in it may be included from C."""
    suffix = constant.file.suffix.lower()
    of_cpp = {"constexpr", "namespace", "class", "template", "::", "using", "auto"}
    is_plain = languages.is_header(constant.file) and of_cpp.isdisjoint(constant.scopes.words)
    return suffix in (".c", ".cl") or (suffix == ".h" and is_plain)
