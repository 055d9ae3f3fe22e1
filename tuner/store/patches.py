"""What the last night offered or wrote for a verdict, for a later report or a resumed night."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tuner.errors import InputError
from tuner.store import documents
from tuner.store.basis import StoredEdit
from tuner.verdict.writeback import Change, LeftBehind

_NAME, _APPLIED = "patches.json", "applied.json"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PatchNote:
    files: tuple[Path, ...] = ()  # stored from the run's folder, so that results can be moved
    changes_source: bool = False  # if not, the files only carry the record
    applied: bool = False
    withheld: str | None = None
    joined: tuple[str, ...] = ()  # the other spaces whose changes are in the same patch


@dataclass(frozen=True)
class AppliedOffer:
    """Once the sources are written, they no longer show what the patch was."""

    date: str
    edits: tuple[StoredEdit, ...]  # `before` is the whole file, with a character for each byte
    changes: tuple[Change, ...]
    left_behind: tuple[LeftBehind, ...]
    record: Path


def write_applied(run: Path, offer: AppliedOffer) -> None:
    with suppress(InputError, ValueError):  # only a resumed night would miss it
        documents.write(run / _APPLIED, offer)


def read_applied(run: Path) -> AppliedOffer | None:
    return documents.read_if_present(run / _APPLIED, AppliedOffer)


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
