"""C++'s integer types and literals, as on 64-bit Linux."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

_LITERAL = re.compile(r"(0x[\da-f']+|0b[01']+|\d[\d']*)(u?(?:ll?|z)?|(?:ll?|z)u)", re.IGNORECASE)
_SIZED = re.compile(r"_*(u?)(?:int(?:_least|_fast)?|[is]|(?<=u))(8|16|32|64|128)(?:_t)?")
_KEYWORD_BITS = {"char": 8, "short": 16, "long": 64, "int": 32, "signed": 32, "unsigned": 32}
_OTHERS = {
    **dict.fromkeys(("size_t", "uintptr_t", "uintmax_t", "ulong"), (64, False)),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t", "intmax_t", "off_t"), (64, True)),
    **dict.fromkeys(("uint", "char32_t"), (32, False)),
    **dict.fromkeys(("ushort", "char16_t"), (16, False)),
    **dict.fromkeys(("uchar", "char8_t", "byte"), (8, False)),
    "wchar_t": (32, True),
}
NOT_INTEGERS = frozenset(
    ["float", "double", "bool", "half", "__half", "float16_t", "float32_t", "bfloat16_t", "void"]
)


class IntegerType(NamedTuple):
    name: str
    low: int
    high: int

    def holds(self, value: int) -> bool:
        return self.low <= value <= self.high

    def wrap(self, value: int) -> int:
        return (value - self.low) % (self.high - self.low + 1) + self.low


def _sized(name: str, bits: int, signed: bool) -> IntegerType:
    low = -(1 << bits - 1) if signed else 0
    return IntegerType(name, low, low + (1 << bits) - 1)


INT, UNSIGNED = _sized("int", 32, True), _sized("unsigned", 32, False)
LONG, UNSIGNED_LONG = _sized("long", 64, True), _sized("unsigned long", 64, False)
ANY_LITERAL = IntegerType("an integer literal", -LONG.high, UNSIGNED_LONG.high)
Aliases = Mapping[str, tuple[str, ...]]


def integer_type(words: Sequence[str], aliases: Aliases) -> IntegerType | None:
    """The type that a declaration's words name, if it is known to be an integer type."""
    return built_in(unaliased(words, aliases))


def unaliased(words: Sequence[str], aliases: Aliases) -> tuple[str, ...]:
    if aliases.keys().isdisjoint(words):
        return tuple(words)
    return tuple(part for word in words for part in aliases.get(word, (word,)))


@lru_cache(maxsize=4096)
def built_in(words: tuple[str, ...]) -> IntegerType | None:
    if NOT_INTEGERS.intersection(words):
        return None
    for word in words:
        if sized := _SIZED.fullmatch(word):
            return _sized(word, int(sized[2]), not sized[1] and "unsigned" not in words)
        if word in _OTHERS:
            return _sized(word, *_OTHERS[word])
    keywords = [word for word in words if word in _KEYWORD_BITS]
    if keywords == ["char"]:
        return IntegerType("char", -128, 127)
    bits = next((bits for word, bits in _KEYWORD_BITS.items() if word in keywords), 0)
    return _sized(" ".join(keywords), bits, "unsigned" not in keywords) if bits else None


class Literal(NamedTuple):
    value: int
    digits: str
    suffix: str
    type: IntegerType


@lru_cache(maxsize=4096)
def literal(token: str) -> Literal | None:
    if not (found := _LITERAL.fullmatch(token)):
        return None
    digits, suffix = found[1].replace("'", ""), found[2].lower()
    try:
        value = int(digits, 8 if is_octal(digits) else 0)
    except ValueError:
        return None
    types = [INT, UNSIGNED, LONG, UNSIGNED_LONG][2 if suffix.strip("u") else 0 :]
    if "u" in suffix:
        types = [option for option in types if not option.low]
    elif digits[0] != "0":
        types = [option for option in types if option is not UNSIGNED]
    fitting = next((option for option in types if option.holds(value)), None)
    return Literal(value, found[1], found[2], fitting) if fitting else None


def is_octal(digits: str) -> bool:
    return digits[0] == "0" and digits[1:].replace("'", "").isdigit()


def common(*types: IntegerType) -> IntegerType:
    """The type in which arithmetic on operands of these types is done."""
    return max(INT, *types, key=lambda operand: operand.high)
