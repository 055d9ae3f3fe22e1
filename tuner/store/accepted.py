"""The accepted record of a space: the values in force, and who chose them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tuner.records import Evidence
from tuner.store import documents


@dataclass(frozen=True)
class Accepted:
    space: str
    chosen: Mapping[str, int]
    original: Mapping[str, int]  # the values before the first tuning
    verdict: str
    evidence: Evidence
    backend: str
    socs: tuple[str, ...]
    speedup: float
    worst_ratio: float
    run: str
    date: str
    commit: str | None


def accepted_file(results: Path, space: str) -> Path:
    return results / space / "accepted.json"


def read_accepted(results: Path, space: str) -> Accepted | None:
    file = accepted_file(results, space)
    return documents.read(file, Accepted) if file.exists() else None


def original_values(record: Accepted | None, current: Mapping[str, int]) -> dict[str, int]:
    """What the guard holds against besides `current`. A hand edit starts afresh."""
    if record is None or any(record.chosen.get(key, now) != now for key, now in current.items()):
        return dict(current)
    return {key: record.original.get(key, now) for key, now in current.items()}
