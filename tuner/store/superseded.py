"""A command without `--resume` asks for new times, so no earlier run may be resumed after it.

It notes that for all its spaces at once, as it may be stopped before it reaches some of them.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files
from tuner.store import documents
from tuner.store.runs import RunFolder, started_runs


@dataclass(frozen=True)
class Superseded:
    run: str  # and all before it


def supersede(space_folder: Path, backend: str) -> None:
    with suppress(InputError, OSError):  # the space's run will meet the same trouble, and say so
        if runs := started_runs(space_folder):
            note = documents.encode(Superseded(runs[0].path.name))
            files.replace({_file(space_folder, backend): note})


def resumable_runs(space_folder: Path, backend: str) -> list[RunFolder]:
    """The newest first. They may be of any back end."""
    runs, file = started_runs(space_folder), _file(space_folder, backend)
    last = documents.read(file, Superseded).run if file.exists() else ""
    return [*takewhile(lambda e: e.path.name != last and e.path.name[:15] >= last[:15], runs)]


def _file(space_folder: Path, backend: str) -> Path:
    return space_folder / f".superseded-{backend}.json"
