"""For a scan: read a definition as the kind that it seems, and tell if anyone would tune it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tuner.source import choices, languages, scalars
from tuner.source.cpp import integers
from tuner.source.literals import Definition, Enumeration
from tuner.source.strings import string_in

_WORD = re.compile(r"-{0,2}[A-Za-z][\w+=-]{0,23}")
_NO_SETTING = frozenset(
    """version author license path file filename dir url message msg error text prefix suffix
    env key label title doc magic id tag""".split()  # noqa: SIM905
)
_SENTINEL = frozenset(["count", "num", "end", "last", "sentinel"])


def words_of(name: str) -> set[str]:
    """`kMaxHashLog2` and `MAX_HASH_LOG2` have the same."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


def stem_of(name: str) -> str:
    """Normalise a name, so that `kTileRows` and `TILE_ROWS` are equal."""
    return (name[1:] if name[0] == "k" and name[1:2].isupper() else name).replace("_", "").lower()


def as_it_seems(file: Path, data: bytes, found: Definition) -> Definition:
    """`found` with a literal if it is a number, a bool, a string, a name or a type."""
    number = scalars.read(file, data, found)
    if number.literal or not found.span or found.kind == "enumerator":
        return number
    text = data[slice(*scalars.core(file, data, *found.span))].decode(errors="replace")
    is_simple = choices.NAME.fullmatch(text) or string_in(text) or _is_number_type(text)
    return choices.read(file, data, found, ()) if is_simple or found.kind == "alias" else found


def is_likely(file: Path, choice: choices.ChoiceDefinition, members: Sequence[str]) -> bool:
    """Most strings are messages, and most names are other variables."""
    name, text = choice.name, str(choice.value)
    if choice.string:
        is_setting = _NO_SETTING.isdisjoint(words_of(name)) and not name.startswith("__")
        names_itself = words_of(text) <= words_of(name)  # as a member of an enum does
        is_local = choice.kind == "assignment" and not choice.outermost
        return bool(is_setting and _WORD.fullmatch(text) and not (names_itself or is_local))
    if languages.is_python(file):
        is_constant = name.isupper() and choice.outermost
        return bool(members or (is_constant and ("." in text or text == "None")))
    if choice.kind in ("alias", "macro") and _is_number_type(text):
        return True
    if choice.kind == "alias" or integers.built_in(choice.type):
        return False
    return bool(
        members or ("::" in text and choice.kind != "variable" and "auto" not in choice.type)
    )


def members_beside(
    file: Path, choice: Definition, enums: Mapping[str, Sequence[tuple[Path, Enumeration]]]
) -> tuple[str, ...]:
    """If the value is an enumerator, all of its enum's, spelt alike. `enums` is by member."""
    *scopes, member = re.split(r"::|\.", text := str(choice.value))
    named = {*scopes[-1:], *choice.type}
    options = [
        (enum.name not in named, home != file, enum.members)
        for home, enum in enums.get(member, ())
        if enum.name in named or not enum.scoped
    ]
    if not options:
        return ()
    *members, last = min(options)[-1]
    if last == member or _SENTINEL.isdisjoint(words_of(last)):
        members.append(last)
    return tuple(text.removesuffix(member) + other for other in members)


def _is_number_type(text: str) -> bool:
    words = text.removeprefix("std::").split()
    known = (integers.built_in((word,)) or word in integers.NOT_INTEGERS for word in words)
    return bool(words) and all(known) and text not in ("void", "bool")
