"""The frozen records that every package shares: inputs, plans, measurements and trials."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import copysign, inf
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tuner.values import Kind, Value, is_number

Candidate = tuple[Value, ...]
"""One value for each constant, in the order of its space."""

_MAX_EXCESS = 1000.0  # any loss from zero is infinite

Fields = Mapping[str, Any]
OTHER_OP = "_op"  # the field of a workload that is not for its space's own operator
Evidence = Literal["measured", "replayed", "modelled"]
L2State = Literal["cold", "warm", "copied"]
"""An NPU's L2 cache at a timed launch: cleared, as the last launch left it, or as it is after the
inputs were copied from the host anew."""
Stage = Literal["search", "confirmation"]
Interval = tuple[float | None, float | None]
"""The bounds of a speedup. One is None while there are too few measurements to give it."""

Plans = tuple[tuple[Any, ...], ...]
"""A candidate's plan for each workload, as plain tuples that compare across processes."""
FailureKind = Literal[
    "refused",
    "unsafe",
    "unsupported",
    "build",
    "crash",
    "timeout",
    "flood",
    "bad_time",
    "wrong",
    "spent",
    "cut",
]
"""The last two are no fault of the candidate: a table has no more samples, or `--time` is up."""


class Site(NamedTuple):
    """Where a constant is defined. `occurrence` picks among several definitions, from 1."""

    file: Path
    name: str
    occurrence: int | None = None
    at: str | None = None  # the text around a value that has no name, with `{}` in its place
    # How a space reads it, so that `1`, `true` and `ON`, or `"a"` and `'a'`, are one value.
    kind: Kind | None = None
    choices: tuple[str, ...] = ()
    bare: tuple[str, ...] = ()  # those that were given as numbers or bools, and so are no strings
    expression: str | None = None  # a rule's size, as the source spells it where this is read
    trees: tuple[Path, ...] = ()  # where a rule's reads are looked for, if not just around it

    def canonical(self) -> "Site":
        """The same for every way of naming one definition."""
        return Site(self.file.resolve(), self.name, self.occurrence or 1, self.at or "")


@dataclass(frozen=True)
class Workload:
    """One input on one platform."""

    label: str
    fields: Fields
    soc: str | None
    platform: Fields
    weight: float = 1.0
    holdout: bool = False
    size: float | None = None
    backends: tuple[str, ...] | None = None  # those that can measure it, if not all

    @property
    def other_op(self) -> str | None:
        """Its operator's folder as the space spells it, unless that is the space's own."""
        return self.fields.get(OTHER_OP)


@dataclass(frozen=True)
class Metric:
    """A figure besides time, which is guarded on each workload."""

    name: str
    better: Literal["lower", "higher"]
    max_loss: float

    def loss(self, before: float, after: float) -> float:
        """The share of `before` by which it got worse. A gain is negative."""
        change = after - before if self.better == "lower" else before - after
        return change / abs(before) if before else change and copysign(inf, change)

    def excess(self, value: float, current: float, original: float) -> float:
        """The loss beyond what the guard allows. Inside it, that is 0 or less.

        As with a time, it must be near enough to `original` too, or else no worse than `current`.
        """
        now, then = self.loss(current, value), self.loss(original, value)
        excess = max(now - self.max_loss, min(then - self.max_loss, now))
        # Rounded, so that a quotient's last bits cannot break the guard.
        return round(min(max(excess, -_MAX_EXCESS), _MAX_EXCESS), 12)


def planned_metric(plan: Fields, name: str) -> float | None:
    """A metric's figure in a plan. Its name may leave out the unit, as in `workspace`."""
    return value if is_number(value := plan.get(name, plan.get(f"{name}_bytes"))) else None


def socs_of(workloads: Iterable[Workload]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(w.soc for w in workloads if w.soc))


class Node(NamedTuple):
    """One machine of a cluster."""

    id: str
    name: str


class Device(NamedTuple):
    """What one measurement at a time runs on."""

    id: str  # as a command gets it
    soc: str | None = None
    node: Node | None = None

    @property
    def name(self) -> str:
        return f"{self.node.name}:{self.id}" if self.node else self.id


class Work(NamedTuple):
    """What a kernel does with one plan: all that the cost model is told.

    `cores`, `blocks`, `bytes` and its parts are for the whole launch. The rest are for the busiest
    core, which is how an uneven split shows in the time.
    """

    cores: int
    blocks: int = 0
    bytes: int = 0
    core_bytes: int = 0
    transfers: int = 0
    vector_calls: int = 0
    light_elements: int = 0
    heavy_elements: int = 0
    simt_elements: int = 0
    ub_atomics: int = 0
    gm_atomics: int = 0
    scalar_reads: int = 0
    barriers: int = 0
    syncs: int = 0
    written_bytes: int = 0  # the part of `bytes` that is written
    atomic_bytes: int = 0  # the part of that which copies add atomically
    single_buffered_bytes: int = 0  # the part of `core_bytes` whose queue has only one buffer
    scalar_accesses: int = 0


@dataclass(frozen=True)
class Plan:
    """A tiling function's result; why it is unsafe, if it is; and its modelled time, if asked."""

    fields: Fields
    unsafe: str | None
    modelled_us: float | None
    work: Work | None = None  # with the modelled time
    uncounted: str | None = None  # why its kernel has neither work nor a check of its safety
    queue_depths: tuple[int, ...] | None = None  # the buffers of each of its kernel's queues


class PlanCheck(NamedTuple):
    """How the plan that a run showed stands to the host's, in the parts that it showed."""

    seen: str  # a digest
    changed: bool  # whether the host's plan for its candidate is not current's
    as_current: bool  # whether the device's is
    workload: int | None = None  # a listed one's index, as one run may time them all


@dataclass(frozen=True)
class Failure:
    """Why a candidate has no time. It is data: it costs that candidate, never the run."""

    kind: FailureKind
    cause: str
    log: str | None = None
    output: str = field(default="", repr=False, compare=False)  # on its way to the log
    transient: bool = False  # the machine may have caused it, so `--resume` measures it again
    plan_check: PlanCheck | None = None  # if the device ran another plan than the host's
    # Where a first run was to time all workloads: why it has no time for some, by their indices.
    cannot_run: Mapping[int, str] = field(default_factory=dict, compare=False)

    @property
    def is_fault(self) -> bool:
        return self.kind not in ("spent", "cut")

    def at(self, place: object) -> "Failure":
        """With a place, such as a workload's label, before its cause."""
        return replace(self, cause=f"{place}: {self.cause}")

    def __str__(self) -> str:
        return f"{self.kind}: {self.cause}" + (f" (see {self.log})" if self.log else "")


OUT_OF_TIME = Failure("cut", "the time ran out")


class OtherKernel(NamedTuple):
    """The launches in a profiled run of a kernel that is not the one timed."""

    launches: int
    total_us: float | None  # None where the profiler gave no time


@dataclass(frozen=True)
class Calls:
    """How a profiled run's launches were sorted into calls."""

    count: int  # unless it is `stated`, several of these may make one call
    stated: bool = False  # by a line `calls=`
    times_printed: int = 0  # the lines `time_us=`
    printed_us: float | None = None  # their median
    others: Mapping[str, OtherKernel] = field(default_factory=dict)
    times_us: tuple[float, ...] = ()  # with the cold ones; empty once matched with current's


@dataclass(frozen=True)
class Timing:
    """A back end's samples of one candidate on one workload, and what the run printed."""

    samples_us: tuple[float, ...]
    check: str | None = None
    plan: str | None = None
    output: str = field(default="", repr=False, compare=False)
    warning: str | None = None
    code: str | None = None  # of a clean build: two with the same digest run the same code
    fixed_layout: bool = False  # of a clean build: it has machine code that padding did not move
    metrics: Mapping[str, float] = field(default_factory=dict)  # finite, by name
    tick_us: float = 0  # what its last printed digit is worth, where the samples do not show it
    calls: Calls | None = None  # under a profiler
    # Where one run times all workloads: its timing of each of the others, by index.
    others: Mapping[int, "Timing"] = field(default_factory=dict)
    plan_check: PlanCheck | None = None  # if the device ran the host's plan


class Planned(NamedTuple):
    """A candidate whose plans are all safe."""

    candidate: Candidate
    plans: Plans | None  # None where the space has no op


class Request(NamedTuple):
    """A measurement to be taken. The workload is given by its index."""

    planned: Planned
    workload: int


class Pair(NamedTuple):
    """The times of the current candidate and of a finalist, taken back to back."""

    workload: int
    current_us: float
    finalist_us: float
    build: int | None  # None where both ran the same code


class Carried(NamedTuple):
    """The pairs of a finalist that no run has settled, and the attempt on which they began."""

    attempt: int
    pairs: tuple[Pair, ...]


Times = tuple[float, ...]
"""A candidate's typical time on each of some workloads, in microseconds."""

Job = tuple[tuple[Candidate, int], ...]
"""Candidates and workloads to be measured in this order on one device, up to the first failure."""


@dataclass(frozen=True)
class Measurement:
    candidate: Candidate
    workload: int
    device: str | None
    outcome: Timing | Failure
    seconds: float = 0  # for which it held the device
    scale: float = 1  # makes its time comparable with those of other devices
    control: bool = False  # of the current candidate, unasked, to learn about the device
    build: int = 0  # in confirmation, which of the independent builds ran
    layout: int = 0
    suspects: tuple[Candidate, ...] = ()  # of a failed control: what ran as its device stopped

    @property
    def fault(self) -> Failure | None:
        failure = self.outcome
        return failure if isinstance(failure, Failure) and failure.is_fault else None

    @property
    def was_taken(self) -> bool:
        """Whether it counts: neither the time nor a table's samples ran out."""
        return isinstance(self.outcome, Timing) or self.outcome.is_fault

    def by_workload(self) -> dict[int, "Measurement"]:
        """One for each workload that its run timed. The first, its own, has all the seconds."""
        if not (isinstance(timing := self.outcome, Timing) and timing.others):
            return {self.workload: self}
        whole: dict[str, Any] = {
            "code": timing.code,
            "fixed_layout": timing.fixed_layout,
            "output": timing.output,
        }
        return {self.workload: replace(self, outcome=replace(timing, others={}))} | {
            index: replace(self, workload=index, seconds=0, outcome=replace(other, **whole))
            for index, other in timing.others.items()
        }


JobResult = list[Measurement]
"""A job's measurements, with any controls."""


@dataclass(frozen=True)
class Score:
    """A candidate's times against the current ones."""

    speedup: float
    worst_ratio: float
    excess: float  # the largest time or metric over its limit; above 1, the guard is broken

    @property
    def guarded(self) -> bool:
        return self.excess <= 1


@dataclass(frozen=True)
class Pruned:
    """A candidate that was not measured on every workload, and so has no score."""

    measured: int
    worst_ratio: float | None
    outside_guard: bool


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    outcome: Score | Pruned | Failure
