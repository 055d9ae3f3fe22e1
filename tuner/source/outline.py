"""Tell whether a file's code has changed, whatever a write-back has done to it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError
from tuner.piecewise import is_rule
from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.literals import Span
from tuner.source.rules.written import stripped
from tuner.values import Value

_MAX_READ = 256 * 2**20  # a larger file is known by its size and its date


@dataclass(frozen=True)
class Outline:
    """A source file, but for its comments, its layout and the values that its space tunes."""

    digest: str  # of its code, with every integer constant and every tuned value blank
    values: Mapping[str, Value]  # of its other constants, unless 0; another space may tune them


@dataclass(frozen=True)
class Fingerprint:
    """What a verdict rests on."""

    space: Mapping[str, str]  # a digest for each key of its file
    files: Mapping[str, Outline]  # by their paths as the space spells them


def outline(
    file: Path, data: bytes, tuned: Sequence[Site], others: Sequence[Site] = ()
) -> Outline:
    """`others` are the sites that other spaces tune. Like any integer, each goes into `values`.

    A site may lie in another file: if this one reads it through a rule, that is no change of code.
    """
    held = _located(file, data, others, missing_ok=True)
    data = stripped(file, data, (*tuned, *others))
    own, theirs = _located(file, data, tuned), _located(file, data, others, missing_ok=True)
    integers = dict(_integers(file, data))
    blanks = dict.fromkeys(integers.values(), "0")
    values = {name: literal.value for name, literal in integers.items() if literal.value}
    for site, literal in {**theirs, **own}.items():
        overlapped = [span for span in blanks if span.overlaps(literal.start, literal.end)]
        if site.kind == "choice":
            blanks = {span: text for span, text in blanks.items() if span not in overlapped}
            blanks[literal] = " _" if literal.start == literal.end else "_"
        elif overlapped:
            continue
        else:
            blanks[literal] = "0"
        values[_name(site)] = literal.value
    values |= {_name(site): span.value for site, span in held.items() if is_rule(span.value)}
    code = languages.canonical(file, edit.splice(data, blanks.items()))
    tuned_names = _names(own, integers)
    return Outline(digest([*code]), {n: v for n, v in values.items() if n not in tuned_names})


def names(file: Path, data: bytes, sites: Iterable[Site]) -> set[str]:
    """The outline's names for those of the sites that lie in `file`."""
    return _names(_located(file, data, sites), dict(_integers(file, data)))


def digest(value: object) -> str:
    return bytes_digest(json.dumps(value, sort_keys=True, default=str).encode())


def bytes_digest(data: bytes) -> str:
    """As `file_digest` gives it for a file with these bytes."""
    return hashlib.sha256(data).hexdigest()[:16]


def file_digest(file: Path) -> str:
    try:
        if (status := file.stat()).st_size > _MAX_READ:
            return digest([status.st_size, status.st_mtime_ns])
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    except OSError as error:
        return digest(error.errno)


def _located(
    file: Path, data: bytes, sites: Iterable[Site], missing_ok: bool = False
) -> dict[Site, Span]:
    located = {}
    for site in (site for site in sites if site.file.resolve() == file.resolve()):
        with suppress(InputError) if missing_ok else nullcontext():
            located[site] = edit.locate(site, data)[1]
    return located


def _names(located: Mapping[Site, Span], integers: Mapping[str, Span]) -> set[str]:
    return {*map(_name, located)} | {
        name
        for name, span in integers.items()
        if any(span.overlaps(literal.start, literal.end) for literal in located.values())
    }


def _name(site: Site) -> str:
    name = f"the value at {' '.join(site.at.split())}" if site.at else site.name
    return _numbered(name, site.occurrence or 1)


def _numbered(name: str, occurrence: int) -> str:
    return f"{name} #{occurrence}" if occurrence > 1 else name


def _integers(file: Path, data: bytes) -> Iterator[tuple[str, Span]]:
    occurrences = Counter[str]()
    for definition in edit.definitions(file, data) if languages.is_code(file) else ():
        occurrences[definition.name] += 1
        if definition.literal:
            yield _numbered(definition.name, occurrences[definition.name]), definition.literal
