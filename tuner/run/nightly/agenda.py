"""Load a night's spaces, and put them in the order in which they are served."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tuner.errors import InputError
from tuner.run.nightly.mishaps import MISHAPS, cause_of
from tuner.run.nightly.shares import Claim, claim
from tuner.run.nightly.watchdog import watchdog
from tuner.run.settings import Settings
from tuner.source.outline import digest
from tuner.space.fingerprint import fingerprint
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.space.workspace import space_file, space_files
from tuner.store.history import read_nights

_UNTIMED = ("model", "replay")


@dataclass(frozen=True)
class Due:
    """A space that loaded."""

    space: Space
    claim: Claim
    measuring: bool  # on this machine
    crowded: bool = False  # whether another space tunes one of its files


@dataclass(frozen=True)
class Broken:
    name: str
    cause: str


def agenda(names: Sequence[str | Path], settings: Settings) -> tuple[list[Due], list[Broken]]:
    """The favoured come first, and among equals the small: what they leave goes to the large."""
    loaded: dict[str, Due] = {}
    broken = []
    for name in dict.fromkeys(names or space_files()):
        try:
            with watchdog(0 if settings.time else math.inf):
                due = _due(space_file(name), settings)
            first = loaded.setdefault(due.space.name, due).space
            if not first.file.samefile(file := due.space.file):
                raise InputError(f"{file}: name: {first.file} is also named {first.name!r}")
        except MISHAPS as error:
            broken.append(Broken(Path(name).name.removesuffix(".toml"), cause_of(error, name)))
    users = Counter(file for each in loaded.values() for file in _files(each.space))
    every = [
        replace(each, crowded=any(users[file] > 1 for file in _files(each.space)))
        for each in loaded.values()
    ]
    return sorted(every, key=lambda each: (-each.claim.weight, each.space.combinations)), broken


def fingerprint_digest(space: Space) -> str:
    return digest(asdict(fingerprint(space)))


def _due(file: Path, settings: Settings) -> Due:
    space = load_space(file, settings.socs)
    nights = read_nights(settings.results, space.name)
    own = claim(nights, fingerprint_digest(space), space.named(space.current))
    measuring = settings.backend_or(space.backend) not in _UNTIMED and settings.address is None
    return Due(space, own, measuring)


def _files(space: Space) -> set[Path]:
    return {site.file.resolve() for site in space.sites}
