"""What every back end provides. `tests/backends/test_contract.py` holds each one to it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from tuner.op.variant import Tiling, Variant
from tuner.records import Candidate, Device, Evidence, Failure, Measurement, Timing, Workload
from tuner.space.space import Space

Build = TypeVar("Build")
FARTHEST_US = 1e30  # ratios of times beyond it could overflow


@dataclass(frozen=True)
class Options:
    """What a back end is told besides its space."""

    seed: int = 0
    replay: Path | None = None
    results: Path | None = None
    devices: tuple[Device, ...] = ()  # those that were found for it, if any were looked for


class BuildRequest(NamedTuple):
    """A candidate to build or to measure."""

    candidate: Candidate
    loose: tuple[str, ...] = ()  # the constants that its build reads at start-up
    afresh: bool = False  # whether its build must owe nothing to an earlier one
    seconds: float = math.inf  # after which the work is cut


class Host(NamedTuple):
    """Where a worker is."""

    folder: Path  # it holds what `pack` left, and is removed after the run
    environment: Mapping[str, str]  # the user's, without Ray's settings
    soc: str | None = None  # of the devices there


class Backend(ABC, Generic[Build]):
    """It is pickled once for each worker. A candidate's trouble is returned, never raised.

    With devices, one worker of a machine builds, on several threads, and the others measure.
    """

    name: str
    space: Space  # the one to tune
    evidence: Evidence
    exact: bool  # whether a second measurement always gives the same samples
    spare_builds = 0  # how many may be made while every device is measuring
    loose: tuple[str, ...] = ()  # the constants that a build could read at start-up

    def devices(self) -> tuple[Device, ...]:
        """One worker owns each. A back end that needs none can have any number of workers."""
        return ()

    def covers(self, candidate: Candidate) -> bool:
        """Whether it can measure the candidate. One that it cannot is invalid, and no trial."""
        return True

    def listed(self) -> Sequence[Candidate] | None:
        """The candidates that it covers, if it can list them without walking the space."""
        return None

    def grounds(self) -> dict[str, str]:
        """What its times rest on besides the space's sources: a text or a digest for each thing,
        under the words that a message calls it by."""
        return {}

    def files(self) -> dict[str, str]:
        """A digest for each other file of the tree that it builds."""
        return {}

    def toolchain(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The `grounds` that belong to a machine. It is called on each."""
        return {}

    def recall(self, taken: Iterable[Measurement]) -> None:
        """An earlier run took these, and they will stand in for its first measurements."""
        return

    def pack(self, folder: Path) -> None:
        """Put the files that workers need into an empty folder, once a run."""
        return

    def variables(self) -> Mapping[str, str]:
        """Those of this process that workers on other machines need."""
        return {}

    def settle(self, place: Host) -> None:
        """Called in each worker first. Raises `TunerError` if its machine cannot serve."""
        return

    @abstractmethod
    def build(self, order: BuildRequest) -> Build | Failure:
        """Make what `measure` needs, once for all of a candidate's workloads, with no device."""

    @abstractmethod
    def measure(
        self, build: Build, order: BuildRequest, workload: Workload, device: str | None
    ) -> Timing | Failure:
        """Take one or more samples. The build may be of a candidate with other loose values."""

    def time_of(self, variant: Variant, tiling: Tiling, workload: Workload) -> float | None:
        """The one sample that `measure` would give, if it follows from the op alone.

        A worker then need not plan twice. It may raise the op's `InputError`.
        """
        return None

    def test(self, build: Build, order: BuildRequest, device: str | None) -> Failure | None:
        """Run the space's own test, on a build of confirmation."""
        return None

    def is_scarce(self, build: Build) -> bool:
        """Whether the build holds something that the next one could use."""
        return False

    def discard(self, build: Build) -> None:
        """Free what `build` made."""
        return
