"""Put a workload's fields and constants' values into a command, each as one shell word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tuner.errors import InputError, refuse_typos
from tuner.records import Fields, Workload
from tuner.space.schema import PLACEHOLDER
from tuner.values import spelt

_PIECE = re.compile(rf"""{PLACEHOLDER}|\\[^{{]|\$\(|['"()`\n]|<<|(?<![^\s;&|(])#""", re.DOTALL)
_DELIMITER = re.compile(r"""-?[ \t]*(['"\\]?)(\w+)(?=.*^\t*\2$)""", re.DOTALL | re.MULTILINE)
_DOCUMENT, _VERBATIM = "<<", "<<'"
_CLOSERS = {'"': '"', "`": "`", "(": ")"}
_OF_AWK = ("print", "next", "exit", "getline")
_OF_HYPERFINE = re.compile(r"\s(?:-[LP]|--parameter-(?:list|scan))\s+([\w-]+)")
_PLAIN = re.compile(r"[\w@%+:,./-]+", re.ASCII)
# Any other text travels in a variable. A shell never runs what a variable holds.
_REFERENCES = {'"': "${%s}", _DOCUMENT: "${%s}", "'": "'\"${%s}\"'"}


class Filled(NamedTuple):
    command: str
    variables: dict[str, str]


def fields_of(workload: Workload, defaults: Fields) -> Fields:
    return {**defaults, **workload.platform, **workload.fields}


def fill(command: str, fields: Fields) -> Filled:
    """Braces that name no field stay, as `awk '{print}'` needs."""
    variables: dict[str, str] = {}
    quoting = _Quoting()

    def replaced(piece: re.Match[str]) -> str:
        if piece[1] not in fields:
            quoting.follow(piece)
            return piece[0]
        word = "" if (value := fields[piece[1]]) is None else spelt(value)
        verbatim = quoting.innermost == _VERBATIM
        if _PLAIN.fullmatch(word) and (verbatim or not _would_merge(piece)):
            return word
        if verbatim:
            raise InputError(
                f"{piece[0]} holds {word!r:.60}, which cannot be put into a quoted "
                "here-document; pass it as an argument"
            )
        variables[name := f"TUNER_FIELD_{len(variables) + 1}"] = word
        return _REFERENCES.get(quoting.innermost, '"${%s}"') % name

    return Filled(_PIECE.sub(replaced, command), variables)


def run_key(command: str, defaults: Fields, workload: Workload) -> tuple[str, ...]:
    """The filled command and then its variables: equal for workloads that run alike."""
    filled = fill(command, fields_of(workload, defaults))
    return filled.command, *filled.variables.values()


def names_in(command: str) -> list[str]:
    """Those in braces, less any that awk or hyperfine is meant to read."""
    foreign = {*_OF_AWK, *_OF_HYPERFINE.findall(command)}
    return [name for name in re.findall(PLACEHOLDER, command) if name not in foreign]


def check_fields(command: str, workloads: Sequence[Workload], defaults: Fields) -> None:
    every = [fields_of(workload, defaults) for workload in workloads]
    known = list(dict.fromkeys(name for fields in every for name in fields))
    named = re.findall(PLACEHOLDER, command)
    refuse_typos(names_in(command), known, "field")
    for workload, fields in zip(workloads, every, strict=True):
        for name in filter(known.__contains__, named):
            if name not in fields:
                raise InputError(f"it takes {{{name}}}, which the workload {workload.label} lacks")
            if "\0" in spelt(fields[name]):
                raise InputError(f"{{{name}}} holds a NUL character, which no command can take")
        fill(command, fields)


def _would_merge(field: re.Match[str]) -> bool:
    """As the end of a variable's name in `$DIR{n}`, or as a file's number in `{n}>out`."""
    before, after = field.string[: field.start()], field.string[field.end() :]
    return bool(re.search(r"\$\w+\Z", before)) or after.startswith(("<", ">"))


class _Quoting:
    """Follows a command as the shell reads it, piece by piece."""

    def __init__(self) -> None:
        self._open = ["("]  # quotes, brackets, a comment or a here-document
        self._documents: list[tuple[str, str]] = []  # each announced one's kind and last line

    @property
    def innermost(self) -> str:
        return self._open[-1]

    def follow(self, piece: re.Match[str]) -> None:
        text, within = piece[0], self.innermost
        if within == "'":
            if text.endswith("'"):  # a backslash means nothing there
                self._open.pop()
        elif text == "\n" and within != '"':
            self._start_line(piece.string[piece.end() :].partition("\n")[0])
        elif within in ("#", _VERBATIM):
            return
        elif text == _CLOSERS.get(within) and len(self._open) > 1:
            self._open.pop()
        elif text in ("$(", "`"):
            self._open.append(text[-1])
        elif within in ('"', _DOCUMENT):
            return
        elif text in ("'", '"', "(", "#"):
            self._open.append(text)
        elif found := text == "<<" and _DELIMITER.match(piece.string, piece.end()):
            self._documents.append((_VERBATIM if found[1] else _DOCUMENT, found[2]))

    def _start_line(self, line: str) -> None:
        if self.innermost == "#":
            self._open.pop()
        if self._documents and {_DOCUMENT, _VERBATIM}.isdisjoint(self._open):
            self._open.append(self._documents[0][0])
        if self.innermost in (_DOCUMENT, _VERBATIM) and line.lstrip("\t") == self._documents[0][1]:
            self._open.pop()
            self._documents.pop(0)
