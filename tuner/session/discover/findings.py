"""What the experiments on one operator showed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tuner.records import Fields, Site

Outcome = Literal[
    "modelled",  # other values give other work, safely
    "device_only",  # they give other plans, whose work is not known
    "idle",  # they change no plan
    "refused",  # they change plans, and should not be tried
]


@dataclass(frozen=True)
class Finding:
    """One constant, with its twins, in one family of chips."""

    sites: tuple[Site, ...]
    current: int
    outcome: Outcome
    reason: str = ""
    values: Sequence[int] = ()  # each gives other plans than its neighbour
    safe: Sequence[int] = ()  # all that were tried, and did not fail

    @property
    def is_tunable(self) -> bool:
        return self.outcome in ("modelled", "device_only")


@dataclass(frozen=True)
class FamilyFindings:
    family: str
    socs: tuple[str, ...]
    chips: tuple[str, ...]
    host: frozenset[Path] | None = None  # its files, if it builds
    kernel: frozenset[Path] = frozenset()
    constants: Sequence[Finding] = ()
    workloads: Sequence[Fields] = ()
    failure: str | None = None  # why it has no plans


@dataclass(frozen=True)
class SizeFindings:
    """What a rule could go by."""

    by: str
    expressions: Mapping[Site, str | None]  # of those that can take one; None if it is unread


@dataclass(frozen=True)
class Findings:
    folder: Path
    families: Sequence[FamilyFindings] = ()
    socs: tuple[str, ...] = ()  # all that the operator is registered for
    failure: str | None = None  # why it has no plans on any
    read: Mapping[Path, str] = field(default_factory=dict)  # a digest of each file of its builds
    code: str = ""  # a digest of its cases, and of its sources less their numbers
    warnings: Sequence[str] = ()
    sizes: SizeFindings | None = None
