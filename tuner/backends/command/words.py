"""Put a workload's fields into a command, each as one shell word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tuner.errors import InputError, refuse_slips
from tuner.records import Fields, Workload
from tuner.space.workloads import spelt

_FIELD = r"(?<!\$)\{([\w-]+)\}"
_PIECE = re.compile(rf"""{_FIELD}|\\[^{{]|\$\(|['"()]""", re.DOTALL)
_PLAIN = re.compile(r"[\w@%+:,./-]+", re.ASCII)
# Any other text travels in a variable. A shell never runs what a variable holds.
_REFERENCES = {'"': "${%s}", "'": "'\"${%s}\"'", "(": '"${%s}"'}


class Filled(NamedTuple):
    command: str
    variables: dict[str, str]


def fields_of(workload: Workload, defaults: Fields) -> Fields:
    return {**defaults, **workload.platform, **workload.fields}


def fill(command: str, fields: Fields) -> Filled:
    """Braces that name no field stay, as `awk '{print}'` needs."""
    variables: dict[str, str] = {}
    within = ["("]  # the quotes and brackets that are open

    def replaced(piece: re.Match[str]) -> str:
        if piece[1] not in fields:
            return _track(piece[0], within)
        word = "" if (value := fields[piece[1]]) is None else spelt(value)
        if _PLAIN.fullmatch(word):
            return word
        variables[name := f"TUNER_FIELD_{len(variables) + 1}"] = word
        return _REFERENCES[within[-1]] % name

    return Filled(_PIECE.sub(replaced, command), variables)


def check_fields(command: str, workloads: Sequence[Workload], defaults: Fields) -> None:
    every = [fields_of(workload, defaults) for workload in workloads]
    known = list(dict.fromkeys(name for fields in every for name in fields))
    named = re.findall(_FIELD, command)
    refuse_slips(named, known, "field")
    for workload, fields in zip(workloads, every, strict=True):
        for name in filter(known.__contains__, named):
            if name not in fields:
                raise InputError(f"it takes {{{name}}}, which the workload {workload.label} lacks")
            if "\0" in spelt(fields[name]):
                raise InputError(f"{{{name}}} holds a NUL character, which no command can take")


def _track(piece: str, within: list[str]) -> str:
    if within[-1] == "'":
        if piece.endswith("'"):  # a backslash means nothing there
            within.pop()
    elif piece == "$(":
        within.append("(")
    elif within[-1] == '"':
        if piece == '"':
            within.pop()
    elif piece in _REFERENCES:
        within.append(piece)
    elif piece == ")" and len(within) > 1:
        within.pop()
    return piece
