"""What every back end provides. `tests/backends/test_contract.py` holds each one to it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

from tuner.records import (
    Candidate,
    Device,
    Evidence,
    Failure,
    L2State,
    Measurement,
    Timing,
    Workload,
)
from tuner.space.space import Space

Build = TypeVar("Build")


@dataclass(frozen=True)
class Capabilities:
    """What a kind of back end needs and does. No other package goes by a back end's name."""

    offline: bool = False  # it runs nothing on a device, so spaces can be tuned side by side
    analytic: bool = False  # its times follow from the op, so asking again costs nothing
    builds: bool = False  # it runs the space's commands in a copy of the source tree
    npus: bool = False  # its devices are those that npu-smi lists
    host: bool = False  # it times this very machine
    opaque: bool = False  # not all that its times depend on is known, so old ones prove nothing


@dataclass(frozen=True)
class BackendOptions:
    """What a back end is told besides its space."""

    seed: int = 0
    replay: Path | None = None
    outputs: tuple[Path, ...] = ()  # the folders that the command writes, which no build reads
    devices: tuple[Device, ...] = ()  # those that were found for it, if any were looked for
    results: Path | None = None  # where nights leave the calibrations that they refine


class BuildRequest(NamedTuple):
    """A candidate to build or to measure."""

    candidate: Candidate
    runtime_constants: tuple[str, ...] = ()  # those that its build reads at start-up
    clean: bool = False  # whether its build must owe nothing to an earlier one
    seconds: float = math.inf  # after which the work is cut
    layout: int = 0  # which of the ways to lay the code out in memory; 0 is the user's own
    timeout: float = math.inf  # for one run, if that is less than the space's
    probe: str | None = None  # a constant whose literal is spoilt, to see whether it is read
    workloads: tuple[Workload, ...] = ()  # unlisted ones, which take the place of the space's


class Suspect(NamedTuple):
    """A constant that may have no effect."""

    cause: str  # the likeliest, in words that hold if it has none
    hint: Literal["strong", "weak"] | None  # how far the files alone suggest it


class Host(NamedTuple):
    """Where a worker is."""

    folder: Path  # it holds what `pack` left, and is removed after the run
    environment: Mapping[str, str]  # the user's, without Ray's settings
    soc: str | None = None  # of the devices there


class Backend(ABC, Generic[Build]):
    """Builds and measures candidates. A candidate's failure is returned, never raised.

    A back end is pickled once for each worker. With devices, one worker of a machine builds, on
    several threads, and the others measure.
    """

    name: ClassVar[str]
    capabilities: ClassVar[Capabilities] = Capabilities()
    space: Space  # the one to tune
    evidence: Evidence
    exact: bool  # whether a second measurement always gives the same samples
    times_all = False  # whether a run times all workloads of its SoC, the rest as `others`
    l2: L2State | None = None  # in which its NPUs are timed; None if it times none
    times_host_code = False  # whether its times include the built code that reads the constants
    spare_builds = 0  # how many may be made while every device is measuring
    runtime_constants: tuple[str, ...] = ()  # those that a build could read at start-up
    run_constants: tuple[str, ...] = ()  # those that only a run is given, so that no build differs

    @abstractmethod
    def __init__(self, space: Space, options: BackendOptions) -> None:
        """Raises `InputError` if it cannot serve the space."""

    def __str__(self) -> str:
        return f"the {self.name} back end"

    def with_names(self, names: Sequence[str]) -> Self:
        """For a space that awaits the names of its workloads, which `cases` gives."""
        return self

    def devices(self) -> tuple[Device, ...]:
        """The devices to measure on. One worker owns each."""
        return ()

    def covers(self, candidate: Candidate) -> bool:
        """Whether it can measure the candidate. One that it cannot is invalid, and no trial."""
        return True

    def listed(self) -> Sequence[Candidate] | None:
        """The candidates that it covers, if it can list them without walking the space."""
        return None

    def new_run(self, workload: Workload) -> Hashable | None:
        """What would measure an unlisted workload. None unless that differs from the listed."""
        return None

    def facts(self) -> dict[str, str]:
        """What its times depend on besides the space's sources: a text or a digest by `Fact`."""
        return {}

    def files(self) -> dict[str, str]:
        """A digest for each other file of the tree that it builds."""
        return {}

    def toolchain(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The `facts` that belong to a machine. It is called on each."""
        return {}

    def skip_samples(self, taken: Iterable[Measurement]) -> None:
        """An earlier run took these, and they will stand in for its first measurements."""
        return

    def pack(self, folder: Path) -> None:
        """Put the files that workers need into an empty folder, once a run."""
        return

    def variables(self) -> Mapping[str, str]:
        """The environment variables that workers on other machines need."""
        return {}

    def set_up(self, host: Host) -> None:
        """Called in each worker first. Raises `TunerError` if its machine cannot serve."""
        return

    @abstractmethod
    def build(self, request: BuildRequest) -> Build | Failure:
        """Make what `measure` needs, once for all of a candidate's workloads, with no device."""

    @abstractmethod
    def measure(
        self, build: Build, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        """One or more samples on the workload with this index.

        The build may be of a candidate with other runtime constants."""

    def measure_many(
        self, build: Build, request: BuildRequest, workloads: Sequence[int], device: str | None
    ) -> Iterable[Timing | Failure]:
        """An outcome for each workload, in order. The caller stops at the first failure."""
        return (self.measure(build, request, workload, device) for workload in workloads)

    def cases(
        self, build: Build, request: BuildRequest, device: str | None
    ) -> Mapping[str, str | None] | Failure:
        """The names in one run's output, each with why it was skipped, if it was."""
        return {}

    def test(self, build: Build, request: BuildRequest, device: str | None) -> Failure | None:
        """Run the space's own test, on a build of confirmation.

        A probe's build passes instead if nothing has read the spoilt literal."""
        return None

    def suspects(self, keys: Sequence[str]) -> dict[str, Suspect]:
        """Those of these constants that a probe can settle. It is called where `pack` was."""
        return {}

    def is_scarce(self, build: Build) -> bool:
        """Whether the build holds something that the next one could use."""
        return False

    def discard(self, build: Build) -> None:
        """Free what `build` made."""
        return
