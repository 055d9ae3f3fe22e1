"""A night's note of how far it has come. It is left over if the night is cut short."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tuner.source.outline import digest


@dataclass(frozen=True)
class LeftPatch:
    file: str  # its name in the night's folder
    repository: str | None
    top: Path
    sources: tuple[Path, ...]


@dataclass(frozen=True)
class Unfinished:
    started: str
    folder: str  # from the results, so that a copy of them never reaches the original
    patches: Mapping[str, tuple[LeftPatch, ...]] = field(default_factory=dict)  # by space


def unfinished_file(results: Path, names: Sequence[str]) -> Path:
    """Jobs on other spaces have notes of their own."""
    return results / f".night-{digest(sorted(names))}.json"
