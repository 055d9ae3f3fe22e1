"""What every back end provides. `tests/backends/test_contract.py` holds each one to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from tuner.records import Candidate, Evidence, Failure, Timing, Workload

Build = TypeVar("Build")


@dataclass(frozen=True)
class Options:
    """What a back end is told besides its space."""

    seed: int = 0
    replay: Path | None = None


class Backend(Protocol[Build]):
    """It is pickled once for each worker. A candidate's trouble is returned, never raised."""

    name: str
    evidence: Evidence
    exact: bool  # whether a second measurement always gives the same samples

    def devices(self) -> tuple[str, ...]:
        """One worker owns each. A back end that needs none can have any number of workers."""

    def covers(self, candidate: Candidate) -> bool:
        """Whether it can measure the candidate. One that it cannot is invalid, and no trial."""

    def listed(self) -> Sequence[Candidate] | None:
        """The candidates that it covers, if it can list them without walking the space."""

    def build(self, candidate: Candidate) -> Build | Failure:
        """Make what `measure` needs, once for all of a candidate's workloads, with no device."""

    def measure(self, build: Build, workload: Workload, device: str | None) -> Timing | Failure:
        """Take one or more samples."""

    def discard(self, build: Build) -> None:
        """Free what `build` made."""
