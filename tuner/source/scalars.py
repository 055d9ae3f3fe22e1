"""Read floats and bools, and spell new ones in the form of the old."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from math import isfinite
from pathlib import Path

from tuner.source import languages
from tuner.source.cpp import integers
from tuner.source.literals import Definition, Span
from tuner.values import Value, spelt

_PAIRS = [("false", "true"), ("off", "on"), ("no", "yes")]
BOOLS = {
    case(word): (case(pair[0]), case(pair[1]))
    for pair in _PAIRS
    for word in pair
    for case in (str.lower, str.title, str.upper)
}
"""For each word, how false and true are spelt beside it."""

_FLOAT = re.compile(
    r"[-+]?(?=\.?\d)(?P<whole>[\d_']*)(?P<point>\.(?P<fraction>[\d_']*))?"
    r"(?:(?P<e>e)(?P<sign>[-+]?)(?P<exponent>\d+))?(?P<suffix>(?:b?f(?:16|32|64)?|[lh])?)",
    re.IGNORECASE,
)
_HEX_FLOAT = re.compile(r"([-+]?0x\.?[\da-f]+\.?[\da-f]*p[-+]?\d+)([fl]?)", re.IGNORECASE)
_DIGIT = re.compile(r"[-+(\s]*\d")
_DECIMAL = re.compile(r"[1-9][0-9]{0,18}")
_SINGLE, _HALF = (1e-45, 3.4028235e38), (6e-8, 65504.0)
_RANGES = {
    **dict.fromkeys(["float", "float32_t", "bfloat16_t"], _SINGLE),
    **dict.fromkeys(["half", "__half", "float16_t"], _HALF),
}
_MAX_ZEROS = 15  # more are written as an exponent
_TYPE = (
    rb"(?:\w+(?:::|\.))*"
    rb"(?:(?i:\w*(?:float|double|half|bool|real|scalar)\w*)|T|str|string(?:_view)?|constexpr)"
)
_CAST = re.compile(rb"\(\s*%s\s*\)\s*(.+)" % _TYPE, re.DOTALL)
_BRACKETS = re.compile(
    rb"(?:%s|static_cast\s*<\s*%s\s*>)?\s*([({])\s*(.*\S)\s*[)}]" % (_TYPE, _TYPE), re.DOTALL
)


@dataclass(frozen=True)
class BoolDefinition(Definition):
    words: tuple[str, str] = ("0", "1")

    def misfit(self, value: Value) -> str | None:
        return None if value in (0, 1) else f"{value} is neither true nor false"

    def respell(self, data: bytes, new: Value) -> tuple[Span, str]:
        assert self.literal is not None
        return self.literal, self.words[bool(new)]


@dataclass(frozen=True)
class FloatDefinition(Definition):
    form: str = ""  # the literal that a new one is spelt like
    ranged: str = ""  # the narrow type that its declaration or its suffix gives it

    def misfit(self, value: Value) -> str | None:
        if isinstance(value, str | bool):
            return f"{spelt(value)} is not a number"
        if (whole := integers.built_in(self.type)) and (value % 1 or not whole.holds(int(value))):
            return f"{value} does not fit {whole.name}"
        least, most = _RANGES.get(self.ranged, (0, 1.7e308))
        fits = not value or least <= abs(value) <= most
        return None if fits else f"{value} does not fit {self.ranged or 'a float'}"

    def respell(self, data: bytes, new: Value) -> tuple[Span, str]:
        assert self.literal is not None
        return self.literal, _float_like(self.form, float(new))


def read(file: Path, data: bytes, found: Definition) -> Definition:
    """`found` with the literal of the number or the bool that it holds, if it holds one."""
    if found.literal or not found.span or {"*", "<"}.intersection(found.type):
        return found
    start, end = core(file, data, *found.span)
    text = data[start:end].decode("latin-1")
    if text in BOOLS or ("bool" in found.type and text in ("0", "1")):
        words = BOOLS.get(text, ("0", "1"))
        return BoolDefinition(**found.holding(Span(start, end, text == words[1])), words=words)

    value, form = _quotient(file, text) or (float_in(text), text)
    is_float = "bool" not in found.type and integers.NOT_INTEGERS.intersection(found.type)
    untyped = languages.is_python(file) or found.kind == "piece"
    maybe_whole = value is None and (is_float or untyped) and _DIGIT.match(text)
    if maybe_whole and (whole := languages.integer(file, data, start, end)):
        assert isinstance(whole.value, int)
        if untyped:
            return replace(
                whole, name=found.name, line=found.line, kind=found.kind, outermost=found.outermost
            )
        value = float(whole.value)
    if value is None:
        return found
    narrow = (word for word in found.type if word in _RANGES and languages.is_cpp(file))
    ranged = next(narrow, "float" if form[-1] in "fF" else "")
    return FloatDefinition(**found.holding(Span(start, end, value)), form=form, ranged=ranged)


def core(file: Path, data: bytes, start: int, end: int) -> tuple[int, int]:
    """The span inside any brackets and casts around a value."""
    while True:
        if inner := _CAST.fullmatch(data, start, end):
            start, end = inner.span(1)
        elif (inner := _BRACKETS.fullmatch(data, start, end)) and (
            inner[1] == b"(" or languages.is_cpp(file)
        ):
            start, end = inner.span(2)
        else:
            return start, end


def float_in(text: str) -> float | None:
    """The value of a float's literal. It is read as a double, so what is written reads back."""
    if found := _HEX_FLOAT.fullmatch(text):
        with suppress(OverflowError):
            return float.fromhex(found[1])
    found = _FLOAT.fullmatch(text)
    if not (found and (found["point"] or found["e"] or "f" in found["suffix"].lower())):
        return None
    value = float(re.sub("[_']", "", text[: found.start("suffix")]))
    return value if isfinite(value) else None


def _quotient(file: Path, text: str) -> tuple[float, str] | None:
    """The value of one such as `3.0f / 4`, and the side whose form a single literal keeps."""
    sides = [side.strip() for side in text.split("/")]
    numbers = [float(side) if _DECIMAL.fullmatch(side) else float_in(side) for side in sides]
    floats = [side for side in sides if not side.isdecimal()]
    match numbers:
        case [float(above), float(below)] if below and (floats or languages.is_python(file)):
            return above / below, next(iter(floats), "0.0")
    return None


def _float_like(old: str, new: float) -> str:
    if found := _HEX_FLOAT.fullmatch(old):
        return re.sub(r"\.?0*p", "p", new.hex()) + found[2]
    form = _FLOAT.fullmatch(old if float_in(old) is not None else "0.0")
    assert form is not None
    number, exponent = Decimal(repr(abs(new))).normalize(), ""
    if form["e"] or abs(number.adjusted()) > _MAX_ZEROS:
        power, written = number.adjusted(), form["exponent"] or ""
        # YAML takes a float only with a point and a signed exponent.
        plus = form["sign"] == "+" or (form["point"] and form["sign"] != "")
        digits = str(abs(power)).zfill(len(written) if written.startswith("0") else 0)
        exponent = (form["e"] or "e") + ("-" if power < 0 else "+" if plus else "") + digits
        number = number.scaleb(-power)
    whole, _, fraction = f"{number:f}".partition(".")
    before = form["fraction"] or ""
    fraction = fraction.ljust(len(before) if before.endswith("0") else len(before[:1]), "0")
    if not (form["point"] or exponent):
        fraction = fraction or "0"
    if whole == "0" and fraction and not form["whole"]:
        whole = ""
    point = "." if fraction or form["point"] else ""
    return f"{'-' if new < 0 else ''}{whole}{point}{fraction}{exponent}{form['suffix']}"
