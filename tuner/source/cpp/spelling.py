"""Spell a new value so that a C++ compiler reads exactly that value."""

from dataclasses import dataclass

from tuner.source.cpp import integers
from tuner.source.cpp.expressions import Cast
from tuner.source.cpp.integers import IntegerType
from tuner.source.literals import Definition, Number, count_for, in_style


@dataclass(frozen=True)
class CppDefinition(Definition):
    types: tuple[IntegerType, ...] = ()  # declared or cast to: a value must fit them all
    arithmetic: IntegerType = integers.INT  # in which a product starts to be worked out
    suffix: str = ""
    cast: Cast | None = None  # around an operand, as in `size_t(4) * 1024`

    def misfit(self, value: int) -> str | None:
        for integer_type in self.types:
            if not integer_type.holds(value):
                name, low, high = integer_type
                return f"{value} does not fit {name}, which holds {low} to {high}"
        if value < 0 and "u" in self.suffix.lower():
            return f"{value} does not fit its suffix {self.suffix}, which is unsigned"
        return None

    def respell(self, data: bytes, new: int) -> tuple[Number, str]:
        assert self.literal is not None
        cast = self.cast if self.cast and self.cast.type.holds(new) else None
        # `4096 * 1024 * 1024` overflows int, whatever the variable's type.
        exact = self.arithmetic.holds(new) or len(self.factors) == (2 if cast else 1)
        if exact and cast is self.cast and (counted := count_for(self.factors, new)):
            count, value = counted
            if text := _in_style(data[count.start : count.end].decode("latin-1"), value):
                return count, text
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
