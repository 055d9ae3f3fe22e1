"""Load a night's spaces, and put them in the order in which they are served."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tuner.run.nightly.mishaps import MISHAPS, cause_of
from tuner.run.nightly.shares import Claim, claim
from tuner.run.nightly.watchdog import limit_to_load, watchdog
from tuner.session.settings import Settings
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
    found, broken = [], []
    for name in dict.fromkeys(names or space_files()):
        try:
            with watchdog(limit_to_load(settings.time or math.inf)):
                found.append(_due(space_file(name), settings))
        except MISHAPS as error:
            broken.append((Path(name), cause_of(error, name)))
    loaded: dict[str, Due] = {}
    # A copy that kept its original's name must not take its place.
    for due in sorted(found, key=lambda each: each.space.file.stem != each.space.name):
        first = loaded.setdefault(due.space.name, due).space
        if not first.file.samefile(file := due.space.file):
            broken.append((file, f"{file}: name: {first.file} is also named {first.name!r}"))
    users = Counter(file for each in loaded.values() for file in _files(each.space))
    every = [
        replace(each, crowded=any(users[file] > 1 for file in _files(each.space)))
        for each in loaded.values()
    ]
    every.sort(key=lambda each: (-each.claim.weight, each.space.combinations))
    return every, [Broken(_name_of(file, loaded), cause) for file, cause in broken]


def _name_of(broken: Path, taken: Collection[str]) -> str:
    stem = broken.name.removesuffix(".toml")
    return str(broken) if stem in taken else stem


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
