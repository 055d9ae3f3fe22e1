"""The planner of a Python port. The port itself runs in a child process."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, get_args

from tuner.ascend.launch import Launch
from tuner.errors import InputError
from tuner.plan import process
from tuner.plan.planner import UNASKED, Job, OpCrash, Planner, Scaling, Tiling, Values
from tuner.plan.port import Port, PortSource, RecordName
from tuner.plan.port_scalings import scalings_of
from tuner.plan.tiling_bytes import TilingBytes
from tuner.plan.timeout import Timeout
from tuner.records import Failure, Fields, Plans, Workload
from tuner.source import edit

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class _Signature:
    source: PortSource
    record: RecordName
    names: Sequence[str]
    numeric: Sequence[str]
    defaults: Fields

    def check(self, fields: Fields) -> Fields:
        declared = {name: fields[name] for name in self.names if name in fields}
        text = json.dumps(declared, default=_as_plain)
        return {**fields, **process.call(self.source, Port.check, self.record, text)}

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        return process.call(self.source, Port.parse, self.record, texts)


@dataclass(frozen=True)
class PythonPlanner(Planner):
    source: PortSource
    folder: Path
    sources: Mapping[Path, bytes]
    kernel_name: str | None
    workload: _Signature
    platform: _Signature
    chips: Sequence[str] = ()
    timeout: Timeout | None = None  # outside a run, a call may take as long as loading
    is_compiled = False

    def tiling_files(self, workloads: Sequence[Workload]) -> Sequence[Path]:
        return [self.folder / "tiling.py"]

    def plans(self, values: Values, workloads: Sequence[Workload]) -> Plans | Failure:
        return self._call(workloads, Port.plans, values)

    def plan_batch(
        self, batch: Sequence[Values], workloads: Sequence[Workload]
    ) -> Sequence[Plans | Failure] | None:
        if not (self.timeout and self.timeout.allows_batches):
            return None
        try:
            with process.using(self.source, workloads) as child:
                return child.call(self.timeout.batch_seconds, Port.plan_batch, batch)
        except OpCrash:  # no candidate is to blame yet, and the next batch would fare no better
            self.timeout.allows_batches = False
            return None

    def tilings(
        self, values: Values, workloads: Sequence[Workload], indices: Sequence[int], work: bool
    ) -> list[Tiling | Failure]:
        tilings = self._call(workloads, Port.tilings, values, indices, work)
        return [tilings] * len(indices) if isinstance(tilings, Failure) else tilings

    def tiling_batch(
        self, jobs: Sequence[Job], work: bool, safety: bool
    ) -> list[list[Tiling | Failure]]:
        return [self._apart(values, tuple(own), work) for values, own in jobs]

    def scalings(self, workload: Workload) -> Sequence[Scaling]:
        return scalings_of(workload.fields, self.workload.names)

    def tiling_bytes(self, values: Values, workload: Workload, plan: Fields) -> TilingBytes | None:
        return process.call(self.source, Port.tiling_bytes, plan)

    def workload_of(self, launch: Launch) -> Fields | None:
        return process.call(self.source, Port.workload_of, launch)

    def operator_workloads(self, workloads: Sequence[Workload]) -> list[Fields | None] | None:
        """What its C++ is given for each, if the port says."""
        stated = self._call(workloads, Port.operator_workloads)
        if isinstance(stated, Failure):
            raise OpCrash(stated)
        return stated

    def with_timeout(self, workloads: Sequence[Workload], deadline: float = math.inf) -> Self:
        with process.using(self.source, workloads) as child:
            started = time.perf_counter()
            child.call(self.source.load_seconds, Port.tilings, {}, range(len(workloads)), True)
        usual = time.perf_counter() - started
        return replace(self, timeout=Timeout(usual_seconds=usual, deadline=deadline))

    def _apart(
        self, values: Values, workloads: Sequence[Workload], work: bool
    ) -> list[Tiling | Failure]:
        """All in one call, or one by one if that ends the process."""
        every = self._call(workloads, Port.tilings, values, range(len(workloads)), work)
        if not isinstance(every, Failure):
            return every
        if len(workloads) == 1:
            return [every]
        found: list[Tiling | Failure] = []
        for index in range(len(workloads)):
            found += self.tilings(values, workloads, [index], work)
            if isinstance(last := found[-1], Failure) and last.kind == "timeout":
                break
        return found + [UNASKED] * (len(workloads) - len(found))

    def _call(
        self,
        workloads: Sequence[Workload],
        method: Callable[Concatenate[Port, P], T],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T | Failure:
        timeout = self.timeout or Timeout(self.source.load_seconds)
        seconds, started = timeout.next(), time.monotonic()
        try:
            with process.using(self.source, workloads) as child:
                result = child.call(seconds, method, *arguments, **keywords)
        except OpCrash as crash:
            timeout.failed(started, crash.failure)
            return crash.failure
        timeout.returned(started)
        return result


def load_port(folder: Path, timeout: float) -> Planner:
    files = sorted(file for file in folder.glob("*.py") if file.stem.isidentifier())
    for name in ("tiling.py", "kernel.py"):
        if folder / name not in files:
            raise InputError(f"{folder}: this is no op, as it has no {name} and no op_host/")
    source = PortSource(folder, {file: edit.read(file) for file in files}, timeout)
    workload, platform = (
        _Signature(source, record, *process.call(source, Port.signature, record))
        for record in get_args(RecordName)
    )
    kernel, chips = process.call(source, Port.kernel_name), process.call(source, Port.chips)
    return PythonPlanner(source, folder, source.files, kernel, workload, platform, chips)


def _as_plain(value: Any) -> Any:
    """A script may pass numpy's numbers and arrays."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)
