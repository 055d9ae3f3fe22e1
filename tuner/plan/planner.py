"""What every kind of op provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from tuner.ascend.launch import Launch
from tuner.errors import InputError, TunerError
from tuner.piecewise import pieces_of
from tuner.plan.tiling_bytes import TilingBytes
from tuner.plan.tiling_tests import TilingTests
from tuner.records import Failure, Fields, Plans, Site, Work, Workload
from tuner.socs import is_of_chip, socs_of_chip, socs_of_chips
from tuner.source import edit
from tuner.values import Value, kind_of

Values = Mapping[Site, Value]
"""The constants to replace. The others keep the values that the source has."""

LOAD_SECONDS = 60.0
UNASKED = Failure("cut", "was not asked")


class Refusal(InputError):
    """The tiling function refuses an input, as its C++ would."""


class OpCrash(TunerError):
    """The op's code ended its process, or had to be stopped."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    def __str__(self) -> str:
        return self.failure.cause


class Tiling(NamedTuple):
    """One workload's plan, in full."""

    fields: Fields  # as they read in JSON
    inputs: Fields  # the workload's fields that the op reads, with their defaults
    unsafe: str | None
    work: Work | None  # if it was asked for
    uncounted: str | None = None  # why neither its work nor its safety is known
    queue_depths: tuple[int, ...] | None = None  # where its kernel was counted
    warning: str | None = None

    @property
    def has_lone_tile(self) -> bool:
        """Its busiest core makes too few transfers for each queue to have a second.

        A scalar input takes a transfer of its own, and is then read in the UB.
        """
        if not (self.work and self.queue_depths):
            return False
        for_scalars = min(self.work.scalar_accesses, len(self.queue_depths) * 2)
        return self.work.transfers - for_scalars < 2 * len(self.queue_depths)


Job = tuple[Values, Sequence[Workload]]


class Effort(NamedTuple):
    """What a compiled op has been asked for, whether or not the cache on disk had it."""

    builds: int = 0
    counts: int = 0  # runs of its kernel
    plans: int = 0


class Scaling(NamedTuple):
    """One way to make a workload larger or smaller: a length, with all that has to follow it."""

    length: int  # as the workload has it
    at: Callable[[int], Fields]  # the workload with another, from 1


class Signature(Protocol):
    """The fields that an op takes from a workload, or from a platform."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def numeric(self) -> Collection[str]: ...

    @property
    def defaults(self) -> Fields: ...

    def check(self, fields: Fields) -> Fields:
        """`fields` with lists as tuples. Those that the op does not declare pass through."""

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """Fields as they are typed on a command line: a list is `64,64` or `[64,64]`."""


class Planner(ABC):
    """An op as it was when loaded, so that a later edit cannot affect a run. Picklable.

    Whatever the op's code does costs one call: it cannot end or hang the caller's process.
    """

    folder: Path
    sources: Mapping[Path, bytes]
    kernel_name: str | None  # the operator's name in a profile
    workload: Signature
    platform: Signature
    chips: Sequence[str] = ()  # those that it is registered for, if it says
    is_compiled = True

    @property
    def socs(self) -> Sequence[str]:
        """One for each number of cores that its chips are sold with."""
        return socs_of_chips(self.chips)

    @property
    def unknown_chips(self) -> Sequence[str]:
        return [chip for chip in self.chips if not socs_of_chip(chip)]

    def unregistered(self, soc: str) -> str | None:
        """In words, if the op states its chips and this SoC is of none."""
        unknown = tuple(chip.lower() for chip in self.unknown_chips)
        if not self.chips or soc.lower().startswith(unknown):
            return None
        if any(is_of_chip(soc, chip) for chip in self.chips):
            return None
        return f"{self.kernel_key} is registered for {', '.join(self.chips)}, not for {soc}"

    @abstractmethod
    def tiling_files(self, workloads: Sequence[Workload]) -> Sequence[Path]:
        """Where a constant is, unless its space names a file. `sources` has them afterwards."""

    @abstractmethod
    def plans(self, values: Values, workloads: Sequence[Workload]) -> Plans | Failure:
        """Keys that are equal for equal plans. One plan that is refused or unsafe fails all."""

    @abstractmethod
    def plan_batch(
        self, batch: Sequence[Values], workloads: Sequence[Workload]
    ) -> Sequence[Plans | Failure] | None:
        """The `plans` of several candidates in one call. None if they must be asked one by one."""

    @abstractmethod
    def tiling_batch(
        self, jobs: Sequence[Job], work: bool, safety: bool
    ) -> list[list[Tiling | Failure]]:
        """One for each workload of each job. Without `safety`, an op may skip a costly check.

        A crash costs one workload. After a timeout, the job's others may be `cut`.
        """

    @abstractmethod
    def workload_of(self, launch: Launch) -> Fields | None:
        """The fields of a profiled launch. None if the op has no way to tell."""

    @abstractmethod
    def with_timeout(self, workloads: Sequence[Workload], deadline: float = math.inf) -> Self:
        """One that stops a candidate which takes far longer than the source's own values do.

        Raises `OpCrash` if those cannot be planned. Past the `deadline`, on the monotonic clock,
        an op that is slow or loops raises `OutOfTime`.
        """

    def tilings(
        self, values: Values, workloads: Sequence[Workload], indices: Sequence[int], work: bool
    ) -> list[Tiling | Failure]:
        """One for each of the workloads with these indices."""
        chosen = [workloads[index] for index in indices]
        return self.tiling_batch([(values, chosen)], work, safety=True)[0]

    def op_of(self, fields: Fields) -> "Planner":
        """The one op whose workload this is, of the several that a space may have."""
        return self

    def name_in_label(self, fields: Fields) -> str | None:
        """What tells a workload's op from the others, if there are any."""
        return None

    def runs_on(self, fields: Fields, soc: str) -> bool:
        """False for a SoC that is only for the other ops."""
        return True

    def serves(self, fields: Fields, soc: str) -> bool:
        """Whether the op is built for a workload's dtypes on one of its `socs`."""
        return True

    def generated_workloads(self, soc: str | None, platform: Fields) -> Sequence[Fields]:
        """Inputs of many sizes, for a space that lists none. Empty if the op cannot tell."""
        return []

    def scalings(self, workload: Workload) -> Sequence[Scaling]:
        """The likeliest first. The op may still refuse some lengths."""
        return []

    def in_other_dtypes(self, workload: Workload) -> Sequence[Fields]:
        """The workload in each other dtype that the op is built for on its SoC."""
        return []

    def tiling_bytes(self, values: Values, workload: Workload, plan: Fields) -> TilingBytes | None:
        """What the kernel gets under the plan with these fields. None if the op cannot tell."""
        return None

    def kernel_reads(self, values: Values, workload: Workload) -> bool:
        """Whether its kernel may read one of these itself, so that equal plans do other work."""
        return True

    def tiling_tests(self, workloads: Sequence[Workload]) -> Sequence[TilingTests]:
        """The op's own tests, for each architecture that the workloads run on."""
        return []

    def shown(self, fields: Fields) -> Fields:
        """A workload as its label has it."""
        return fields

    def file_of(self, name: str, workloads: Sequence[Workload]) -> Path:
        """The file that defines a constant. Reading it there tells what else may be wrong."""
        [file] = self.tiling_files(workloads)
        return file

    def literals(self) -> dict[Site, Value]:
        """The integers that its own tiling files define, with their values."""
        home = self.folder.resolve()
        return {
            Site(file, definition.name, kind="int"): definition.literal.value
            for file in self.tiling_files(())
            if file.parent.resolve().is_relative_to(home)
            for definition in edit.definitions(file, self.sources[file])
            if definition.literal
        }

    def site_of(self, name: str, workloads: Sequence[Workload]) -> Site:
        """A constant that no space describes. It is of its literal's kind, or else a choice."""
        site = Site(self.file_of(name, workloads), name)
        with suppress(InputError):
            return site._replace(
                kind=kind_of(
                    pieces_of(edit.locate(site, self.sources[site.file])[1].value)[-1].value
                )
            )
        edit.locate(site := site._replace(kind="choice"), self.sources[site.file])
        return site

    @property
    def required_inputs(self) -> int:
        """Of an Ascend C operator, how many of the first inputs are always one tensor each."""
        return 0

    @property
    def effort(self) -> Effort:
        return Effort()

    @property
    def files_read(self) -> Mapping[Path, bytes]:
        """Its `sources`, and what it has read since, for other chips."""
        return self.sources

    @property
    def kernel_key(self) -> str:
        """Its name in a calibration."""
        return self.kernel_name or self.folder.resolve().name

    def own(self, site: Site) -> Site | None:
        """`site` under the op's name for its file, if it lies in the op."""
        if (real := site.file.resolve()) in self.sources:
            return site._replace(file=real)
        file = next((file for file in self.sources if file.resolve() == real), None)
        return site._replace(file=file) if file else None

    def tiling(
        self, values: Values, workload: Fields, platform: Fields, work: bool = False
    ) -> Tiling:
        """For a single input. Raises `Refusal`, or `InputError` for a fault of the op."""
        [tiling] = self.tilings(values, [Workload("", workload, None, platform)], [0], work)
        return require(tiling)


def require(tiling: Tiling | Failure) -> Tiling:
    if isinstance(tiling, Failure):
        raise (Refusal if tiling.kind == "refused" else InputError)(tiling.cause)
    return tiling


def as_failure(error: InputError, where: str = "") -> Failure:
    """What an op's refusal or fault means for the candidate that met it."""
    return Failure("refused" if isinstance(error, Refusal) else "crash", f"{where}{error}")
