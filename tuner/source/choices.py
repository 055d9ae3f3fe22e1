"""Read a value as one of a space's choices, and write another as it is spelt."""

import builtins
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tuner.source import languages, python, scalars
from tuner.source.cpp import integers
from tuner.source.literals import Definition, Span
from tuner.source.strings import String, string_in
from tuner.values import Value, spelt

NAME = re.compile(r"(?:::)?[^\W\d]\w*(?:(?: ?:: ?|\.)[^\W\d]\w*)*")
NOTHING = ("None", "nullptr", "null", "NULL")
_IN_PYTHON = {"true": "True", "false": "False"}
_IN_CPP = {"True": "true", "False": "false"}
_IN_JSON = _IN_CPP | {"None": "null"}
_JSON_VALUE = re.compile(r'true|false|null|-?\d+(\.\d+)?([eE][-+]?\d+)?|["\[{].*')
_ARITHMETIC = re.compile(r"[\w)]\s*(?:[-+*/%|&^?]|<<)+\s*[\w(]")
_WORD = re.compile(r"([^\W\d]\w*)[-\w ]*")
_CALL = re.compile(r"[\w>]\s*\(")
_SPACING = re.compile(r"(?:\s|\\\r?\n)+")


@dataclass(frozen=True)
class ChoiceDefinition(Definition):
    file: Path = Path()
    string: String | None = None  # the literal that it is now
    quoted: bool = False  # whether the space's choices spell their own quotes
    only_words: bool = False  # whether none of them is a number
    json_value: bool = False  # as opposed to a part of one, such as a word in a string
    bare: frozenset[str] = frozenset()  # the choices that are never strings
    strings: frozenset[str] = frozenset()  # those that can be nothing else

    def misfit(self, value: Value) -> str | None:
        if not languages.is_cpp(self.file):
            return None
        text = self._text(spelt(value))
        string, whole = string_in(text), integers.built_in(self.type)
        if string and string.closer == "'":
            return None if len(string.content) == 1 else f"{value} is not one character"
        if {"*", "<"}.intersection(self.type):
            return None
        if string and (whole or integers.NOT_INTEGERS.intersection(self.type)):
            return f"{value} is a string, and does not fit {' '.join(self.type)}"
        number = number_in(text)
        if whole and number is not None and (number % 1 or not whole.holds(int(number))):
            return f"{value} does not fit {whole.name}"
        return None

    def doubt(self, value: Value) -> str | None:
        if self.string and not self.quoted and value in NOTHING and value not in self.bare:
            return (
                f"{value} is written as a string; to write it bare, give the others their quotes"
            )
        is_number = not self.string and number_in(spelt(self.value)) is not None
        if is_number and self.only_words and value not in self.strings:
            return f"it is a number now, and {value} is written as it is spelt"
        return None

    def respell(self, data: bytes, new: Value) -> tuple[Span, str]:
        assert self.literal is not None
        start, end, _ = self.literal
        touches_name = start == end and self.kind == "macro"
        return self.literal, (" " if touches_name else "") + self._text(spelt(new))

    def _text(self, choice: str) -> str:
        given = string_in(choice)
        if self.string and choice not in self.bare and (given or not self.quoted):
            return self.string.holding(given.content if given else choice)
        text = _keywords(self.file).get(choice, choice)
        needs_quotes = choice in self.strings or (
            self.json_value and not _JSON_VALUE.fullmatch(text)
        )
        return String("").holding(text) if needs_quotes else text


def read(
    file: Path, data: bytes, found: Definition, choices: Sequence[str], bare: Sequence[str] = ()
) -> Definition:
    """`found` with its value as the space spells it, if that is among the `choices`."""
    if not found.span:
        return found
    inner = scalars.core(file, data, *found.span)
    whole, core = (_choice(file, data, found, span, choices, bare) for span in (found.span, inner))
    if listed := next((option for option in (whole, core) if option.value in choices), None):
        return listed
    text = data[slice(*inner)].decode(errors="replace")
    if core.string or NAME.fullmatch(text) or number_in(text) is not None:
        return core
    if found.kind in ("alias", "piece") or found.literal:
        return whole
    if text.startswith(('"', "'", 'f"', "f'")):
        return replace(found, obstacle="is not one plain string")
    is_call = found.kind != "macro" and _CALL.search(text) and not any(map(_CALL.search, choices))
    return found if is_call or _ARITHMETIC.search(text) else whole


def number_in(text: str) -> float | None:
    literal = integers.literal(text.removeprefix("-").replace("_", ""))
    if literal and text[0] != "_":
        return -literal.value if text[0] == "-" else literal.value
    return scalars.float_in(text)


def _choice(
    file: Path,
    data: bytes,
    found: Definition,
    span: tuple[int, int],
    choices: Sequence[str],
    bare: Sequence[str],
) -> ChoiceDefinition:
    text = data[slice(*span)].decode(errors="replace")
    string = string_in(text, is_code=languages.is_code(file))
    quoted = any(map(string_in, choices))
    if string and not quoted:
        value = string.content
    else:
        text = String("").holding(string.content) if string else _SPACING.sub(" ", text)
        alike = (choice for choice in choices if _meaning(file, choice) == _meaning(file, text))
        value = text if text in choices else next(alike, text)
    fields = found.holding(Span(*span, value))
    only_words = all(number_in(c) is None and c not in NOTHING for c in choices)
    json_value = languages.is_json(file) and bool(_JSON_VALUE.fullmatch(text))
    in_python = languages.is_python(file)
    is_literal = text in ("None", *_IN_CPP) or number_in(text) is not None
    may_be_strings = (
        in_python and is_literal and not quoted and languages.is_in_code(file, data, span[0])
    )
    return ChoiceDefinition(
        **fields,
        file=file,
        string=string,
        quoted=quoted,
        only_words=only_words,
        json_value=json_value,
        bare=frozenset([*bare, *["None"] * in_python]),
        strings=frozenset(_unknown_words(data, choices) if may_be_strings else ()),
    )


def _unknown_words(data: bytes, choices: Sequence[str]) -> Iterator[str]:
    """Those that Python could not read as they are spelt, as its file has no such name."""
    known = python.uses(data).mentions.keys() | {*dir(builtins), *_IN_PYTHON}
    for choice in () if b"import *" in data else choices:
        if (word := _WORD.fullmatch(choice)) and word[1] not in known:
            yield choice


def _meaning(file: Path, text: str) -> Hashable:
    """The same for two spellings of one value."""
    if string := string_in(text):
        return (string.content,)
    number = number_in(text)
    return _SPACING.sub("", _keywords(file).get(text, text)) if number is None else number


def _keywords(file: Path) -> dict[str, str]:
    """How a file spells what a twin's language, or TOML's `true`, spells otherwise."""
    if languages.is_python(file):
        return _IN_PYTHON
    return _IN_JSON if languages.is_json(file) else _IN_CPP if languages.is_cpp(file) else {}
