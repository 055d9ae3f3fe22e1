"""The accepted record of a space: the values in force, and who chose them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tuner.records import Evidence
from tuner.source.outline import Fingerprint
from tuner.store import documents
from tuner.values import Value, Values


@dataclass(frozen=True)
class Renewal:
    """The latest run that kept the values after a change, or on better evidence."""

    evidence: Evidence
    backend: str
    socs: tuple[str, ...]
    run: str
    date: str
    commit: str | None


@dataclass(frozen=True)
class Accepted:
    space: str
    chosen: Values
    original: Values  # the values before the first tuning
    verdict: str
    evidence: Evidence
    backend: str
    socs: tuple[str, ...]
    speedup: float
    worst_ratio: float
    run: str
    date: str
    commit: str | None
    source_commits: Mapping[str, str] = field(default_factory=dict)
    renewed: Renewal | None = None
    left_behind: Values = field(default_factory=dict)  # what unwritten sites held
    fingerprint: Fingerprint | None = None

    @property
    def best_evidence(self) -> Evidence:
        if self.renewed and self.evidence == "modelled":
            return self.renewed.evidence
        return self.evidence


def accepted_file(results: Path, space: str) -> Path:
    return results / space / "accepted.json"


def is_accepted(results: Path, space: str) -> bool:
    return accepted_file(results, space).exists()


def read_accepted(results: Path, space: str) -> Accepted | None:
    return documents.read_if_present(accepted_file(results, space), Accepted)


def original_values(record: Accepted | None, current: Values) -> dict[str, Value]:
    """What the guard holds against besides `current`. A hand edit starts afresh.

    A value that the record left behind is no hand edit.
    """
    if record is None or any(
        now not in (record.chosen.get(key, now), record.left_behind.get(key))
        for key, now in current.items()
    ):
        return dict(current)
    return {key: record.original.get(key, now) for key, now in current.items()}
