"""What writing a verdict back changes, in the sources and in their tests."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tuner.values import Value


@dataclass(frozen=True)
class Change:
    """One literal that a write-back sets."""

    file: Path
    line: int
    name: str
    old: Value
    new: Value


@dataclass(frozen=True)
class LeftBehind:
    """A site that a write-back did not write, the value that it should have, and why."""

    file: str
    name: str
    value: Value
    why: str


@dataclass(frozen=True)
class Applied:
    """What a write-back did for one space, or would do."""

    space: str
    changes: tuple[Change, ...]
    left_behind: tuple[LeftBehind, ...]
    diff: bytes
    record: Path


@dataclass(frozen=True)
class UpdatedExpectation:
    """A literal in a tiling test that only stated the old plan."""

    file: str
    line: int
    test: str
    old: str
    new: str


@dataclass(frozen=True)
class TilingTestResult:
    """How an operator's own tiling tests fare under the chosen candidate."""

    status: Literal["passed", "updated", "failed", "not_run", "none"]
    cases: int = 0  # that ran
    updates: tuple[UpdatedExpectation, ...] = ()
    reason: str | None = None  # with the file and the line, where one failed or was not run
