"""The value of integer arithmetic, and where its literals are."""

import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tuner.source.cpp import integers
from tuner.source.cpp.integers import Aliases, IntegerType
from tuner.source.cpp.tokens import CLOSERS, Tokens, is_name
from tuner.source.literals import Factor, Power


def _divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "|": (1, operator.or_),
    "^": (2, operator.xor),
    "&": (3, operator.and_),
    "<<": (4, operator.lshift),
    ">>": (4, operator.rshift),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda left, right: left - right * _divide(left, right)),
}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": int, "~": operator.invert}
_MAX_TOKENS = 200  # which also bounds the recursion


class Cast(NamedTuple):
    type: IntegerType
    whole: tuple[int, int]
    core: tuple[int, int]


class Expression(NamedTuple):
    value: int
    type: IntegerType
    core: tuple[int, int]  # the bytes inside any brackets and casts around the whole
    factors: tuple[Factor, ...] = ()
    casts: tuple[IntegerType, ...] = ()  # around the whole
    cast: Cast | None = None  # the first, also if it is around one operand only
    derived: bool = False
    power: Power | None = None


class _NoValue(Exception):
    pass


def evaluate(
    tokens: Tokens, first: int, stop: int, known: Mapping[str, object], aliases: Aliases
) -> Expression | None:
    if not 0 < stop - first <= _MAX_TOKENS:
        return None
    parser = _Parser(tokens, first, known, aliases)
    try:
        found = parser.binary(1)
    except _NoValue:
        return None
    return found if parser.at == stop else None


class _Parser:
    def __init__(
        self, tokens: Tokens, at: int, known: Mapping[str, object], aliases: Aliases
    ) -> None:
        self.tokens, self.words, self.at = tokens, tokens.words, at
        self.known, self.aliases = known, aliases

    def binary(self, min_precedence: int) -> Expression:
        first, left = self.at, self.operand()
        while True:
            sign, width = self.words[self.at], 1
            if sign == ">" == self.words[self.at + 1]:
                sign, width = ">>", 2
            if sign not in _BINARY or _BINARY[sign][0] < min_precedence:
                return left
            self.at += width
            right, shift = self.binary(_BINARY[sign][0] + 1), sign in ("<<", ">>")
            if (shift and not 0 <= right.value < 128) or (sign in "/%" and not right.value):
                raise _NoValue
            kind = integers.common(left.type, left.type if shift else right.type)
            value = _BINARY[sign][1](left.value, right.value)
            product = sign == "*" and left.factors and right.factors
            derived = left.derived or right.derived
            plain = sign == "<<" and len(left.factors) == len(right.factors) == 1
            left = Expression(
                value if derived else kind.wrap(value),
                kind,
                self.span(first),
                left.factors + right.factors if product else (),
                cast=left.cast or right.cast,
                derived=derived,
                power=Power(left.factors[0], 2, right.factors[0]) if plain else None,
            )

    def operand(self) -> Expression:
        first, word = self.at, self.words[self.at]
        if literal := integers.literal(word):
            self.at += 1
            span = self.span(first)
            return Expression(literal.value, literal.type, span, (Factor(*span, literal.value),))
        if word in _UNARY:
            self.at += 1
            inner = self.operand()
            kind, span = integers.common(inner.type), self.span(first)
            value = kind.wrap(_UNARY[word](inner.value))
            plain = word != "~" and self.at == first + 2 and not inner.derived
            factors = (Factor(*span, value),) if plain else ()
            return Expression(value, kind, span, factors, (), inner.cast, inner.derived)
        if word in ("(", "{"):
            if word == "(" and (target := self.type_before(first + 1, ")")):
                return self.cast(first, target, self.operand())
            return self.bracketed()
        if word == "static_cast" and self.words[first + 1] == "<":
            if target := self.type_before(first + 2, ">"):
                return self.cast(first, target, self.bracketed())
            raise _NoValue
        return self.named()

    def named(self) -> Expression:
        first = self.at
        while is_name(self.words[self.at]) and self.words[self.at + 1] == "::":
            self.at += 2
        name = self.words[self.at]
        if not is_name(name):
            raise _NoValue
        self.at += 1
        if self.words[self.at] in ("(", "{"):
            spelt = name.removesuffix("_C").lower() if name.endswith("_C") else name  # UINT64_C
            if target := integers.integer_type([spelt], self.aliases):
                return self.cast(first, target, self.bracketed())
        elif self.at == first + 1 and isinstance(value := self.known.get(name), int):
            return Expression(value, integers.LONG, self.span(first), derived=True)
        raise _NoValue

    def bracketed(self) -> Expression:
        closer = CLOSERS.get(self.words[self.at])
        if closer is None:
            raise _NoValue
        self.at += 1
        inner = self.binary(1)
        if self.words[self.at] != closer:
            raise _NoValue
        self.at += 1
        return inner

    def type_before(self, first: int, closer: str) -> IntegerType | None:
        """If a cast's type starts at `first`, move past its `closer`."""
        stop = first
        while is_name(self.words[stop]) or self.words[stop] == "::":
            stop += 1
        words = self.words[first:stop]
        if not words or self.words[stop] != closer or integers.NOT_INTEGERS.intersection(words):
            return None
        target = integers.integer_type(words, self.aliases)
        if not target and (closer == ">" or self.words[stop + 1][0].isdigit()):
            target = integers.ANY_LITERAL  # a type from another file
        if target:
            self.at = stop + 1
        return target

    def cast(self, first: int, target: IntegerType, inner: Expression) -> Expression:
        return inner._replace(
            value=target.wrap(inner.value),
            type=inner.type if target is integers.ANY_LITERAL else target,
            casts=(*inner.casts, target),
            cast=Cast(target, self.span(first), inner.core),
        )

    def span(self, first: int) -> tuple[int, int]:
        return self.tokens.start(first), self.tokens.end(self.at - 1)
