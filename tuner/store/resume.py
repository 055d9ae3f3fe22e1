"""The notes that `--resume` reads: which runs are superseded, and how far a night had come.

A command without `--resume` asks for new times, so no earlier run may be resumed after it. It
notes that for all its spaces at once, as it may be stopped before it reaches some of them.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.source.outline import digest
from tuner.store import documents
from tuner.store.runs import RunFolder, started_runs


@dataclass(frozen=True)
class Superseded:
    """Marks the runs that `--resume` must not use."""

    run: str  # and all before it


@dataclass(frozen=True)
class LeftPatch:
    """A patch that an unfinished night has written."""

    file: str  # its name in the night's folder
    repository: str | None
    top: Path
    sources: tuple[Path, ...]


@dataclass(frozen=True)
class Unfinished:
    """A night's progress. The file is deleted when the night ends."""

    started: str
    folder: str  # from the results, so that a copy of them never writes to the original
    # By space. While a night runs, it appends more of them to its `left_file`.
    patches: Mapping[str, tuple[LeftPatch, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Left:
    space: str
    patches: tuple[LeftPatch, ...]


def left_file(unfinished: Path) -> Path:
    """A line for each space, so that no space has to write all the others' again."""
    return unfinished.with_suffix(".jsonl")


def add_left(unfinished: Path, space: str, patches: tuple[LeftPatch, ...]) -> None:
    fields = documents.as_json(_Left(space, patches))
    with documents.writing(file := left_file(unfinished)), file.open("a") as stream:
        stream.write(f"\n{json.dumps(fields)}")  # the last line may be torn


def read_unfinished(file: Path) -> Unfinished:
    note, log = documents.read(file, Unfinished), left_file(file)
    patches = dict(note.patches)
    for line in textfile.read(log, limits.RECORD_BYTES).splitlines() if log.exists() else ():
        with suppress(InputError, ValueError):
            left = documents.adapter(_Left).validate_python(documents.fields_of(line))
            patches[left.space] = left.patches
    return replace(note, patches=patches)


def supersede(space_folder: Path, backend: str) -> None:
    """Make the space's runs so far unresumable on this back end."""
    with suppress(InputError, OSError):  # the space's run will meet the same trouble, and say so
        if runs := started_runs(space_folder):
            documents.write(_superseded_file(space_folder, backend), Superseded(runs[0].path.name))


def resumable_runs(space_folder: Path, backend: str) -> list[RunFolder]:
    """The runs that are not superseded, the newest first. They may be of any back end."""
    runs, file = started_runs(space_folder), _superseded_file(space_folder, backend)
    last = documents.read(file, Superseded).run if file.exists() else ""
    return [*takewhile(lambda run: run.path.name > last, runs)]


def unfinished_file(results: Path, names: Sequence[str]) -> Path:
    """Where the night on these spaces notes its progress."""
    return results / f".night-{digest(sorted(names))}.json"


def _superseded_file(space_folder: Path, backend: str) -> Path:
    return space_folder / f".superseded-{backend}.json"
