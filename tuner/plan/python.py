"""The planner of a Python port. The port itself runs in a child process."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, get_args

from tuner.ascend.launch import Launch
from tuner.errors import InputError, OutOfTime
from tuner.plan import process
from tuner.plan.planner import LOAD_SECONDS, OpCrash, Planner, Tiling, Values
from tuner.plan.port import Port, PortSource, RecordName
from tuner.records import Failure, Fields, Plans, Workload
from tuner.source import edit

P = ParamSpec("P")
T = TypeVar("T")

_TIMEOUT_FACTOR = 100  # times what the source's own values take
_MIN_TIMEOUT_SECONDS = 1.0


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
    tiling_file: Path
    kernel_name: str | None
    workload: _Signature
    platform: _Signature
    timeout: float
    deadline: float = math.inf

    def plans(self, values: Values, workloads: Sequence[Workload]) -> Plans | Failure:
        return self._call(workloads, Port.plans, values)

    def tilings(
        self, values: Values, workloads: Sequence[Workload], indices: Sequence[int], work: bool
    ) -> list[Tiling | Failure]:
        tilings = self._call(workloads, Port.tilings, values, indices, work)
        return [tilings] * len(indices) if isinstance(tilings, Failure) else tilings

    def workload_of(self, launch: Launch) -> Fields | None:
        return process.call(self.source, Port.workload_of, launch)

    def with_timeout(self, workloads: Sequence[Workload], deadline: float = math.inf) -> Self:
        with process.using(self.source, workloads) as child:
            started = time.perf_counter()
            child.call(self.timeout, Port.tilings, {}, range(len(workloads)), True)
        timeout = max(_MIN_TIMEOUT_SECONDS, _TIMEOUT_FACTOR * (time.perf_counter() - started))
        return replace(self, timeout=timeout, deadline=deadline)

    def _call(
        self,
        workloads: Sequence[Workload],
        method: Callable[Concatenate[Port, P], T],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T | Failure:
        try:
            with process.using(self.source, workloads) as child:
                return child.call(self.timeout, method, *arguments, **keywords)
        except OpCrash as crash:
            if time.monotonic() > self.deadline:  # the next candidates may well do the same
                raise OutOfTime from None
            return crash.failure


def load_planner(folder: Path, timeout: float = LOAD_SECONDS) -> Planner:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = sorted(file for file in folder.glob("*.py") if file.stem.isidentifier())
    for name in ("tiling.py", "kernel.py"):
        if folder / name not in files:
            raise InputError(f"{folder}: this is no op, as it has no {name}")
    source = PortSource(folder, {file: edit.read(file) for file in files}, timeout)
    workload, platform = (
        _Signature(source, record, *process.call(source, Port.signature, record))
        for record in get_args(RecordName)
    )
    kernel = process.call(source, Port.kernel_name)
    tiling_file = folder / "tiling.py"
    return PythonPlanner(
        source, folder, source.files, tiling_file, kernel, workload, platform, timeout
    )


def _as_plain(value: Any) -> Any:
    """A script may pass numpy's numbers and arrays."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)
