"""Make constants loose: read from the environment at start-up. It is only for a private copy."""

import codecs
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.cpp import dynamic
from tuner.source.literals import Definition, Number


class RuntimeConstant(NamedTuple):
    """A constant that the program reads from an environment variable at start-up."""

    site: Site
    variable: str
    ends: tuple[int, int]  # of its range


def read_at_runtime(
    contents: Mapping[Path, bytes], constants: Sequence[RuntimeConstant]
) -> dict[Path, bytes]:
    """Return the files that change when the constants are read from the environment.

    `contents` must also hold the files that may derive other constants from them.
    """
    pieces: dict[Path, list[tuple[Number, str]]] = defaultdict(list)
    readers: dict[Path, str] = defaultdict(str)
    for site, variable, ends in constants:
        definition, literal = edit.locate(site, data := contents[site.file])
        where = f"{site.file}:{definition.line}: {site.name}"
        if languages.is_python(site.file):
            value = f"int(__import__('os').environ['{variable}'])"
        elif definition.kind == "enumerator":
            raise InputError(f"{where} is an enumerator")
        elif misfit := next(filter(None, map(definition.misfit, ends)), None):
            raise InputError(f"{where}: {misfit}")  # read at start-up, it would wrap silently
        else:
            spelt = [_spelt(data, definition, literal, end) for end in ends]
            value = dynamic.value(data, site.name, literal, variable, spelt)
            readers[site.file] += dynamic.reader(variable)
        pieces[site.file].append((literal, value))

    cpp = {file: data for file, data in contents.items() if languages.is_cpp(file)}
    for file, piece in dynamic.requalified(cpp, {constant.site.name for constant in constants}):
        pieces[file].append(piece)
    for file, text in readers.items():
        start = len(codecs.BOM_UTF8) if contents[file].startswith(codecs.BOM_UTF8) else 0
        pieces[file].append((Number(start, start, 0), f"{text}#line 1\n"))
    return {file: edit.splice(contents[file], set(edits)) for file, edits in pieces.items()}


def _spelt(data: bytes, definition: Definition, literal: Number, value: int) -> str:
    """The literal's text as a build with `value` written into the source would have it."""
    piece, text = definition.respell(data, value)
    before, after = data[literal.start : piece.start], data[piece.end : literal.end]
    return before.decode(errors="replace") + text + after.decode(errors="replace")
