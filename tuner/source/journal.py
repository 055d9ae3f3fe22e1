"""Change several files together: a journal lets the next command finish what a crash cut short."""

import fcntl
import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, TunerError
from tuner.io import files, limits, textfile

FORMAT = 1
JOURNAL = Path(".tuner-journal.json")
_INTENT = Path(".tuner-intent.json")

_log = logging.getLogger(__name__)
_holds_lock = ContextVar("holds_lock", default=False)


class _Replacement(NamedTuple):
    file: str
    draft: str  # the name of its new bytes, beside it
    before: str | None
    after: str | None


def replace_together(contents: Mapping[Path, bytes]) -> None:
    """Replace all the files, or leave a journal from which the next command can finish.

    An intent file first lists the drafts. Renaming it to the journal, once every draft is on disk,
    is the commit point.
    """
    if not contents or (len(contents) == 1 and not os.access(".", os.W_OK)):
        files.replace(contents)
        return
    with lock():
        _finish_earlier()
        drafts, new = files.drafts_for(contents), {f.resolve(): b for f, b in contents.items()}
        try:
            # Relative paths, so that a copy of the workspace never reaches the original.
            entries = [
                _Replacement(_from_here(file), draft.name, _digest(file), _sha(new[file]))
                for file, draft in drafts.items()
            ]
            document = {"format": FORMAT, "files": [entry._asdict() for entry in entries]}
            files.stage({JOURNAL: json.dumps(document).encode()}, {JOURNAL.resolve(): _INTENT})
            files.stage(contents, drafts)
            _INTENT.rename(JOURNAL)
        except (InputError, OSError):
            files.discard([*drafts.values(), _INTENT])
            raise
        _finish(entries)


def recover() -> None:
    if os.path.lexists(JOURNAL) or os.path.lexists(_INTENT):
        with lock():
            _finish_earlier()


@contextmanager
def lock() -> Iterator[None]:
    """Lock the working folder against other commands' edits and recovery. Reentrant."""
    if _holds_lock.get():
        yield
        return
    folder, token = os.open(".", os.O_RDONLY), _holds_lock.set(True)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        _holds_lock.reset(token)
        os.close(folder)


def _finish_earlier() -> None:
    if _INTENT.exists():  # no file has changed yet
        with suppress(InputError):  # if it is torn, no draft was begun
            files.discard(Path(entry.file).with_name(entry.draft) for entry in _read(_INTENT))
        files.discard([_INTENT])
    if JOURNAL.exists() and (written := _finish(_read(JOURNAL))):
        _log.warning("completed an edit that was cut short: %s", ", ".join(written))


def _finish(entries: list[_Replacement]) -> list[str]:
    written = []
    for entry in entries:
        file = Path(entry.file)
        draft = file.with_name(entry.draft)
        try:
            now = _digest(file)
            if now == entry.before and draft.exists() and _digest(draft) == entry.after:
                files.put_in_place(draft, file)
                written.append(entry.file)
            elif now != entry.after:
                _log.warning(
                    "%s: it or its draft has changed since an edit was cut short, so it stays as "
                    "it is; `tuner apply` gives it the accepted values",
                    file,
                )
        except OSError as error:
            raise TunerError(
                f"{file}: cannot be written: {error.strerror}; the next command will complete "
                f"this edit, unless you delete {JOURNAL}"
            ) from None
        files.discard([draft])
    JOURNAL.unlink()
    return written


def _read(file: Path) -> list[_Replacement]:
    advice = "delete it, and run `tuner apply`"
    try:
        document = textfile.json_of(textfile.text_of(textfile.read(file, limits.RECORD_BYTES)))
        textfile.check_format(document["format"], FORMAT)
        entries = [_Replacement(**fields) for fields in document["files"]]
        if all(Path(e.file).name and re.fullmatch(r"\.tuner-[0-9a-f]+", e.draft) for e in entries):
            return entries
    except textfile.OtherFormat as error:
        raise InputError(f"{file}: {error}; use that version, or {advice}") from None
    except (InputError, KeyError, TypeError):
        pass
    raise InputError(f"{file}: not a journal that can be read; {advice}")


def _from_here(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def _digest(file: Path) -> str | None:
    return _sha(file.read_bytes()) if file.exists() else None


def _sha(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
