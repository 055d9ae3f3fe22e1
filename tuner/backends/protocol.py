"""What every back end provides. `tests/backends/test_contract.py` holds each one to it."""

from typing import Protocol, TypeVar

from tuner.records import Candidate, Evidence, Failure, Timing, Workload

Build = TypeVar("Build")


class Backend(Protocol[Build]):
    """It is pickled once for each worker. A candidate's trouble is returned, never raised."""

    name: str
    evidence: Evidence
    exact: bool  # whether a second measurement always gives the same samples

    def devices(self) -> tuple[str, ...]:
        """One worker owns each. A back end that needs none can have any number of workers."""

    def build(self, candidate: Candidate) -> Build | Failure:
        """Make what `measure` needs, once for all of a candidate's workloads, with no device."""

    def measure(self, build: Build, workload: Workload, device: str | None) -> Timing | Failure:
        """Take one or more samples."""

    def discard(self, build: Build) -> None:
        """Free what `build` made."""
