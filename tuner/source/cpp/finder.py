"""Find a C++ file's definitions, and spell new values that a compiler reads exactly."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from tuner.source.cpp import integers
from tuner.source.cpp.declarations import Declaration, declarations, using_declarations
from tuner.source.cpp.expressions import Cast, Expression, evaluate
from tuner.source.cpp.integers import Aliases, IntegerType
from tuner.source.cpp.tokens import Tokens, decoded, end_of_string, is_name, tokenize
from tuner.source.literals import Definition, Span, count_for, in_style
from tuner.values import Value

_COMMENT = re.compile(rb"/[/*]")
_NOT_SOURCES = frozenset(["static_cast", "sizeof", "std", "true", "false", "nullptr"])


@dataclass(frozen=True)
class CppDefinition(Definition):
    types: tuple[IntegerType, ...] = ()  # declared or cast to: a value must fit them all
    arithmetic: IntegerType = integers.INT  # in which a product starts to be worked out
    suffix: str = ""
    cast: Cast | None = None  # around an operand, as in `size_t(4) * 1024`

    def misfit(self, value: Value) -> str | None:
        if isinstance(value, str):
            return super().misfit(value)
        if value % 1 and (len(self.types) > 1 or self.suffix or self.kind == "enumerator"):
            return f"{value} does not fit {self.types[0].name}"
        for integer_type in self.types:
            if not integer_type.holds(int(value)):
                name, low, high = integer_type
                return f"{value} does not fit {name}, which holds {low} to {high}"
        if value < 0 and "u" in self.suffix.lower():
            return f"{value} does not fit its suffix {self.suffix}, which is unsigned"
        return None

    def respell_integer(self, data: bytes, new: int) -> tuple[Span, str]:
        assert self.literal is not None
        cast = self.cast if self.cast and self.cast.type.holds(new) else None
        # `4096 * 1024 * 1024` overflows int, whatever the variable's type.
        exact = self.arithmetic.holds(new) or len(self.factors) == (2 if cast else 1)
        changed = self.power.changed_for(new) if self.power else count_for(self.factors, new)
        if exact and cast is self.cast and changed:
            part, value = changed
            if text := _in_style(data[part.start : part.end].decode("latin-1"), value):
                return Span(*part), text
        text = f"{new}{self.suffix or ('U' if new > integers.LONG.high else '')}"
        if cast:
            before, after = data[cast.whole[0] : cast.core[0]], data[cast.core[1] : cast.whole[1]]
            text = before.decode(errors="replace") + text + after.decode(errors="replace")
        return self.literal, text


def _in_style(old: str, value: int) -> str | None:
    """Spell `value` like `old`, or None if that would mean another number, as `-0x80000000`."""
    literal = integers.literal(old.replace("\\", " ").lstrip("+-").lstrip())
    assert literal is not None
    digits = literal.digits.replace("'", "_")
    if integers.is_octal(literal.digits):
        text = "0" + in_style(f"0o{digits[1:]}", abs(value))[2:]
    else:
        text = in_style(digits, abs(value))
    text = text.replace("_", "'") + literal.suffix
    written = integers.literal(text)
    if written is None or (value < 0 and not written.type.low):
        return None
    if text[0] != "0" and value > integers.LONG.high and "u" not in literal.suffix.lower():
        return None
    return "-" + text if value < 0 else text


def definitions(data: bytes) -> list[Definition]:
    """Every variable with an initialiser, macro, enumerator and `using`, in the file's order."""
    tokens = tokenize(data)
    by_offset: dict[int, Declaration] = {}
    owners: dict[int, int] = {}  # a value has one name, even where two readings of it differ
    for declaration in declarations(data):
        offset = declaration.tokens.start(declaration.name)
        value = (
            declaration.tokens.start(declaration.first)
            if declaration.first < declaration.stop
            else offset
        )
        if owners.setdefault(value, offset) == offset:
            by_offset.setdefault(offset, declaration)
    aliases = _aliases(tokens)
    names = {declaration.tokens.words[declaration.name] for declaration in by_offset.values()}
    by_offset |= {
        tokens.start(alias.name): alias
        for alias in using_declarations(tokens)
        if tokens.words[alias.name] not in names
    }
    newline = b"\n" if b"\n" in data else b"\r"
    counts = Counter(
        declaration.tokens.words[declaration.name] for declaration in by_offset.values()
    )
    known: dict[str, Value | None] = {}
    found: list[Definition] = []
    line, counted = 1, 0
    for offset, declaration in sorted(by_offset.items()):
        line, counted = line + data.count(newline, counted, offset), offset
        found.append(
            _define(data, declaration, line, known, aliases, found[-1] if found else None)
        )
        name = declaration.tokens.words[declaration.name]
        if declaration.kind != "variable" and counts[name] == 1:
            known[name] = found[-1].value
    return found


def integer(data: bytes, start: int, end: int) -> Definition | None:
    """The integer that a span of a file spells, as a definition with no name and no type."""
    tokens = Tokens(data[start:end].decode("latin-1"), start)
    found = _define(data, Declaration(tokens, 0, 0, tokens.count, "macro"), 0, {}, {}, None)
    return found if found.literal else None


def _define(
    data: bytes,
    declaration: Declaration,
    line: int,
    known: Mapping[str, Value | None],
    aliases: Aliases,
    previous: Definition | None,
) -> Definition:
    tokens, at, first, stop, kind, spelt = declaration
    name, words = decoded(tokens.words[at]), tokens.words[first:stop]
    declared = integers.integer_type(spelt, aliases)
    span, own_type = _span(data, declaration), integers.unaliased(spelt, aliases)

    def refused(obstacle: str, integer: bool, value: int | None = None) -> Definition:
        return Definition(
            name, line, None, (), obstacle, kind, value, integer, None, span, own_type
        )

    if kind == "alias":
        return refused("is a type", False)
    if kind == "enumerator" and not words:
        before, value = tokens.words[at - 1], None
        if before == "{":
            value = 0
        elif before == "," and previous and isinstance(previous.value, int):
            follows = previous.kind == "enumerator" and tokens.words[at - 2][0] != "#"
            value = previous.value + 1 if follows else None
        return refused("is an enumerator with no literal of its own", True, value)
    if "*" in spelt or integers.NOT_INTEGERS.intersection(own_type):
        return refused(_why_not_literal(words), False)
    constructed = kind in ("const", "variable") and tokens.words[first - 1] != "="
    maybe_a_class = "<" in spelt or (kind == "variable" and spelt != ("auto",))
    listed = kind != "macro" and not constructed and words[:1] == ["{"]
    if not declared and (listed or (constructed and maybe_a_class)):
        return refused("is not declared as a number", False)

    expression = evaluate(tokens, first, stop, known, aliases)
    if expression is None or expression.derived:
        value = expression.value if expression else None
        value = declared.wrap(value) if declared and value is not None else value
        integer = kind != "variable" and bool(expression or declared or kind == "enumerator")
        return refused(_why_not_literal(words), integer, value)
    value = declared.wrap(expression.value) if declared else expression.value
    if _COMMENT.search(data, *expression.core):
        return refused("has a comment inside its value", True, value)
    literals = [literal for word in words if (literal := integers.literal(word))]
    shifted = expression.power and _shifted(expression, literals[0].type)
    return CppDefinition(
        name,
        line,
        Span(*expression.core, value),
        expression.factors,
        kind=kind,
        value=value,
        integer=True,
        power=expression.power,
        span=span,
        type=own_type,
        types=_types(declared, spelt, expression),
        arithmetic=shifted or integers.common(*(literal.type for literal in literals[:2])),
        suffix=max(literals, key=lambda literal: (bool(literal.suffix), literal.type.high)).suffix,
        cast=None if expression.casts else expression.cast,
    )


def _span(data: bytes, declaration: Declaration) -> tuple[int, int] | None:
    tokens, name, first, stop, kind, _ = declaration
    stop = min(stop, tokens.count)
    if first >= stop:
        return (tokens.end(name),) * 2 if kind == "macro" else None
    if any(word[0] == "#" for word in tokens.words[first:stop]):
        return None
    is_string = tokens.words[stop - 1] in ('"', "'")
    end = end_of_string(data, tokens.start(stop - 1)) if is_string else tokens.end(stop - 1)
    return tokens.start(first), end


def _shifted(expression: Expression, literal: IntegerType) -> IntegerType:
    """The type of a shift is that of its left side alone."""
    cast = None if expression.casts else expression.cast
    known = cast and cast.type is not integers.ANY_LITERAL
    return integers.common(cast.type if cast and known else literal)


def _types(
    declared: integers.IntegerType | None, spelt: tuple[str, ...], expression: Expression
) -> tuple[integers.IntegerType, ...]:
    if declared is None and "auto" in spelt:
        declared = expression.type  # a larger value would change the variable's type
    return (*([declared] if declared else []), *expression.casts, integers.ANY_LITERAL)


def _why_not_literal(words: list[str]) -> str:
    if any(word[0] == "#" and len(word) > 1 for word in words):
        return "has a preprocessor line inside its value"
    names = [
        decoded(word)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if is_name(word)
        and following not in ("(", "::", "<", '"', "'")
        and word not in _NOT_SOURCES
        and not integers.built_in((word,))
        and word not in integers.NOT_INTEGERS
    ]
    if names:
        return f"is derived from {', '.join(list(dict.fromkeys(names))[:4])}"
    return "is not an integer literal"


def _aliases(tokens: Tokens) -> Aliases:
    """The file's own plain names for types. One with two meanings is left unknown."""
    words = tokens.words
    found: dict[str, tuple[str, ...]] = {}
    for at in tokens.matching("t(?=[as*=]{2,8};)"):
        stop = words.index(";", at)
        if words[at] == "typedef":
            name, meaning = words[stop - 1], words[at + 1 : stop - 1]
        elif words[at + 2] == "=":
            name, meaning = words[at + 1], words[at + 3 : stop]
        else:
            continue
        spelt = integers.unaliased(meaning, found)
        if found.setdefault(name, spelt[:16]) != spelt:
            found[name] = (name,)
    return {name: spelt for name, spelt in found.items() if not integers.integer_type([name], {})}
