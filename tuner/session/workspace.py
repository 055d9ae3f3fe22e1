"""The jobs of `tuner init`, `list` and `scan`: lay out a workspace, and list or draft spaces."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError, TunerError
from tuner.io import files
from tuner.source import tree
from tuner.source.scan import ScannedConstant, scan_files
from tuner.space.candidates import Candidates
from tuner.space.draft import draft
from tuner.space.load import load_space, loadable_files
from tuner.space.space import Space
from tuner.space.workspace import OPS, SHIPPED, space_file
from tuner.store.accepted import read_accepted
from tuner.values import Values

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listed:
    """A space as `tuner list` shows it."""

    space: Space
    candidates: int | None  # None if there are too many to count
    accepted: Values | None


def init(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the shipped workspace. Returns the files written, and those that were there already."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    patterns = ["ops/*/*", "ops/*/op_*/*", "search_spaces/*.toml", "results/.gitignore"]
    if not (folder / OPS).exists():
        # Ops that were tuned come with their records, or the guard would lose the first values.
        patterns.append("results/*/accepted.json")
    shipped = sorted(
        file for pattern in patterns for file in SHIPPED.glob(pattern) if file.is_file()
    )
    targets = {folder / file.relative_to(SHIPPED): file for file in shipped}
    missing = {
        target: file.read_bytes() for target, file in targets.items() if not target.exists()
    }
    files.replace(missing)
    return list(missing), [target for target in targets if target not in missing]


def list_spaces(names: Sequence[str], results: Path) -> Iterator[tuple[str, Listed | TunerError]]:
    """Each space under its name. One that does not load hides no other."""
    for file in map(space_file, names or loadable_files()):
        try:
            space = load_space(file)
            record = read_accepted(results, space.name)
            accepted = record.chosen if record else None
            yield space.name, Listed(space, Candidates(space).count, accepted)
        except TunerError as error:
            yield file.stem, error


def scan(paths: Sequence[Path]) -> list[ScannedConstant]:
    """Find the constants in files. An unreadable file is a warning, unless it is the only one."""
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
    if out and out.exists():
        raise InputError(f"{out}: it exists already, and a draft overwrites nothing")
    text = draft(scan(paths), names, out.parent if out else None)
    if out:
        files.replace({out: os.fsencode(text)})
    return text
