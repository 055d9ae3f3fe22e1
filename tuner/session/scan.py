"""Scan files and folders for constants, and draft a space from them."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files
from tuner.source import tree
from tuner.source.scan import ScannedConstant, scan_files

_log = logging.getLogger(__name__)


def scan(paths: Sequence[Path]) -> list[ScannedConstant]:
    """A file that cannot be read costs a warning, unless it is the only one."""
    by_target: dict[str, Path] = {}
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            raise InputError(f"{path}: no such file or folder")
        for file in tree.source_files(path) if path.is_dir() else [path]:
            target = os.path.realpath(file)
            if target not in by_target or by_target[target].is_symlink():
                by_target[target] = file
    found, errors = scan_files(by_target.values())
    if errors and len(by_target) == 1:
        raise errors[0]
    for error in errors:
        _log.warning("%s", error)
    return found


def draft_space(paths: Sequence[Path], names: Sequence[str], out: Path | None) -> str:
    from tuner.space.draft import draft  # a plain scan need not wait for pydantic

    if out and out.exists():
        raise InputError(f"{out}: it exists already, and a draft overwrites nothing")
    text = draft(scan(paths), names, out.parent if out else None)
    if out:
        files.replace({out: os.fsencode(text)})
    return text
