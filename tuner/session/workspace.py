"""Lay out a workspace, and list the spaces in one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files
from tuner.space.candidates import Candidates
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.space.workspace import OPS, space_file, space_files
from tuner.store.accepted import read_accepted
from tuner.store.shipped import SHIPPED


@dataclass(frozen=True)
class Listed:
    space: Space
    candidates: int | None  # None if there are too many to count
    accepted: Mapping[str, int] | None


def init(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files written, and those that were there already and stay as they are."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    patterns = ["ops/*/*", "search_spaces/*.toml", "results/.gitignore"]
    if not (folder / OPS).exists():
        # Ops that were tuned come with their records, or the guard would lose the first values.
        patterns.append("results/*/accepted.json")
    shipped = sorted(file for each in patterns for file in SHIPPED.glob(each) if file.is_file())
    targets = {folder / file.relative_to(SHIPPED): file for file in shipped}
    missing = {
        target: file.read_bytes() for target, file in targets.items() if not target.exists()
    }
    files.replace(missing)
    return list(missing), [target for target in targets if target not in missing]


def list_spaces(names: Sequence[str], results: Path) -> Iterator[tuple[str, Listed | InputError]]:
    """Each space under its name. One that does not load hides no other."""
    for file in map(space_file, names or space_files()):
        try:
            space = load_space(file)
            record = read_accepted(results, space.name)
            accepted = record.chosen if record else None
            yield space.name, Listed(space, Candidates(space).count, accepted)
        except InputError as error:
            yield file.stem, error
