"""Spell a new value so that a C++ compiler reads exactly that value."""

from dataclasses import dataclass

from tuner.source.cpp import integers
from tuner.source.cpp.integers import IntegerType
from tuner.source.literals import Definition, Number, count_for, in_style


@dataclass(frozen=True)
class CppDefinition(Definition):
    types: tuple[IntegerType, ...] = ()  # declared or cast to: a value must fit them all
    arithmetic: IntegerType = integers.INT  # in which a product starts to be worked out
    suffix: str = ""
    cast: tuple[str, str] = ("", "")

    def misfit(self, value: int) -> str | None:
        for each in self.types:
            if not each.holds(value):
                return f"{value} does not fit {each.name}, which holds {each.low} to {each.high}"
        if value < 0 and "u" in self.suffix.lower():
            return f"{value} does not fit its suffix {self.suffix}, which is unsigned"
        return None

    def respell(self, data: bytes, new: int) -> tuple[Number, str]:
        assert self.literal is not None
        alone = len(self.factors) == 1
        # `4096 * 1024 * 1024` overflows int, whatever the variable's type.
        exact = alone or (self.arithmetic.holds(new) and not any(self.cast))
        exact = exact or (new >= 0 and self._fits_cast(new))
        if exact and (counted := count_for(self.factors, new)):
            count, value = counted
            if text := _in_style(data[count.start : count.end].decode(), value):
                return count, text
        suffix = self.suffix or ("U" if new > integers.LONG.high else "")
        return self.literal, f"{self.cast[0]}{new}{suffix}{self.cast[1]}"

    def _fits_cast(self, new: int) -> bool:
        words = "".join(each if each.isalnum() or each == "_" else " " for each in self.cast[0])
        target = integers.integer_type(words.split(), {})
        return bool(target and target.holds(new) and (len(self.factors) == 2 or new < 2**31))


def _in_style(old: str, value: int) -> str | None:
    """None where the old style would mean another number, as `-0x80000000` does."""
    literal = integers.literal(old.lstrip("+-\\ \t\r\n"))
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
