"""What the last night offered for a run's verdict, so that a later report can link the patches."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

from tuner.errors import InputError
from tuner.store import documents

_NAME = "patches.json"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PatchNote:
    files: tuple[Path, ...] = ()  # stored from the run's folder, so that results can be moved
    changes_source: bool = False  # if not, the files only carry the record
    applied: bool = False
    withheld: str | None = None
    joined: tuple[str, ...] = ()  # the other spaces whose changes are in the same patch


def write_note(run: Path, note: PatchNote) -> None:
    """A failure costs a later report its links, which is not worth the night."""
    paths = tuple(Path(os.path.relpath(file.resolve(), run.resolve())) for file in note.files)
    try:
        documents.write(run / _NAME, replace(note, files=paths))
    except (InputError, ValueError) as error:
        _log.warning("a later report will not link the patches: %s", error)


def read_note(run: Path) -> PatchNote | None:
    if (note := documents.read_if_present(run / _NAME, PatchNote)) is None:
        return None
    paths = (Path(os.path.normpath(run.resolve() / file)) for file in note.files)
    return replace(note, files=tuple(paths))
