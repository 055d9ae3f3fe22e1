"""Replace files so that a reader, or a crash, sees each one either old or new."""

import contextlib
import glob
import os
import secrets
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from tuner.errors import InputError


def replace(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its target first, so that a full disk changes none of them."""
    stage(contents, drafts := drafts_for(contents))
    try:
        for file, draft in drafts.items():
            put_in_place(draft, file)
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}") from None
    finally:
        discard(drafts.values())


def put_out(file: Path, data: bytes) -> None:
    """Write a file that the user named. A pipe or /dev/null is written to, not replaced."""
    if file.is_char_device() or file.is_fifo():
        file.write_bytes(data)
    else:
        replace({file: data})


def drafts_for(files: Iterable[Path]) -> dict[Path, Path]:
    """Name a temporary draft beside each file. Links are resolved, so that they stay links."""
    targets = (file.resolve() for file in files)
    return {target: target.with_name(f".tuner-{secrets.token_hex(8)}") for target in targets}


def stage(contents: Mapping[Path, bytes], drafts: Mapping[Path, Path]) -> None:
    """Write every draft to disk, or on a failure none."""
    try:
        for file, data in contents.items():
            _refuse_installed(target := file.resolve())
            _stage(drafts[target], data, target)
    except BaseException as error:
        discard(drafts.values())
        if isinstance(error, OSError):
            raise InputError(f"{file}: cannot be written: {error.strerror}") from None
        raise


def put_in_place(draft: Path, file: Path) -> None:
    draft.replace(file)
    _drop_bytecode(file)


def discard(drafts: Iterable[Path]) -> None:
    for draft in drafts:
        with contextlib.suppress(OSError):
            draft.unlink()


def _refuse_installed(target: Path) -> None:
    if {"site-packages", "dist-packages"} & set(target.parts):
        raise InputError(
            f"{target}: it belongs to an installed package; "
            "`tuner init DIR` makes a workspace that is yours to edit"
        )


def _stage(draft: Path, data: bytes, target: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as stream:
        if target.exists():
            old = target.stat()
            with contextlib.suppress(PermissionError):  # only root may give a file away
                os.fchown(stream.fileno(), old.st_uid, old.st_gid)
            os.fchmod(stream.fileno(), stat.S_IMODE(old.st_mode))
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def _drop_bytecode(file: Path) -> None:
    """Delete the file's bytecode, which Python trusts while size and mtime are unchanged."""
    for cached in (file.parent / "__pycache__").glob(f"{glob.escape(file.stem)}.*.pyc"):
        with contextlib.suppress(OSError):
            cached.unlink()
