"""Tell whether a file's code has changed, whatever a write-back has done to it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.literals import Number

_MAX_READ = 256 * 2**20  # a larger file is known by its size and its date


@dataclass(frozen=True)
class Outline:
    """A source file, but for its comments, its layout and the values that its space tunes."""

    digest: str  # of its code, with every constant's value blank
    values: Mapping[str, int]  # of its other constants, unless 0; another space may tune them


@dataclass(frozen=True)
class Fingerprint:
    """What a verdict rests on."""

    space: Mapping[str, str]  # a digest for each key of its file
    files: Mapping[str, Outline]  # by their paths as the space spells them


def outline(file: Path, data: bytes, tuned: Iterable[Site]) -> Outline:
    every, own = dict(_literals(file, data)), names(file, data, tuned)
    blank = edit.splice(data, {(literal, "0") for literal in every.values()})
    values = {
        name: literal.value for name, literal in every.items() if literal.value and name not in own
    }
    return Outline(digest([*languages.canonical(file, blank)]), values)


def names(file: Path, data: bytes, sites: Iterable[Site]) -> set[str]:
    """The outline's names for those of the sites that lie in `file`."""
    here = (site for site in sites if site.file.resolve() == file.resolve())
    literals = {edit.locate(site, data)[1] for site in here}
    return {name for name, literal in _literals(file, data) if literal in literals}


def digest(value: object) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def file_digest(file: Path) -> str:
    try:
        if (status := file.stat()).st_size > _MAX_READ:
            return digest([status.st_size, status.st_mtime_ns])
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    except OSError as error:
        return digest(error.errno)


def _literals(file: Path, data: bytes) -> Iterator[tuple[str, Number]]:
    occurrences = Counter[str]()
    for definition in edit.definitions(file, data):
        occurrences[definition.name] += 1
        if definition.literal:
            suffix = (
                f" #{occurrences[definition.name]}" if occurrences[definition.name] > 1 else ""
            )
            yield definition.name + suffix, definition.literal
