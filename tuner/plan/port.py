"""Run a Python port's functions with a candidate's literals. Only the child process does this."""

import json
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from pydantic_core import to_jsonable_python

from tuner import socs
from tuner.ascend.launch import Launch
from tuner.errors import InputError
from tuner.plan.fields import FieldTypes
from tuner.plan.package import Package
from tuner.plan.planner import Refusal, Tiling, Values, as_failure
from tuner.plan.tiling_bytes import TilingBytes, packed
from tuner.records import Failure, Fields, Plans, Work, Workload

INTERFACE = 1

RecordName = Literal["Workload", "Platform"]
Records = tuple[Any, Any]
"""A workload and a platform, as the port's own NamedTuples."""
T = TypeVar("T")


@dataclass(frozen=True)
class PortSource:
    folder: Path
    files: Mapping[Path, bytes]
    load_seconds: float


class Variant:
    """The port's modules, run with one candidate's literals. A fault becomes an `InputError`."""

    def __init__(self, source: PortSource, values: Values) -> None:
        self._source, self.values = source, values
        package = Package(source.files, values)
        self.tiling_module = self.guarded(package.module, "tiling")
        self.kernel_module = self.guarded(package.module, "kernel")

    def plan(self, records: Records) -> Any:
        plan = self.guarded(self.tiling_module.plan, *records, may_refuse=True)
        if not _is_plan(plan):
            raise InputError(
                f"{self.tiling_module.__file__}: plan must return a NamedTuple that holds tuples, "
                f"not lists; it returned {plan!r:.80}"
            )
        return plan

    def unsafe(self, plan: Any, records: Records) -> str | None:
        cause = self.guarded(self.kernel_module.unsafe, plan, *records)
        if not (cause is None or (isinstance(cause, str) and cause)):
            file = self.kernel_module.__file__
            raise InputError(f"{file}: unsafe must return a cause or None, not {cause!r:.60}")
        return cause

    def work(self, plan: Any, records: Records) -> Work:
        work = self.guarded(self.kernel_module.work, plan, *records)
        if not (isinstance(work, Work) and all(map(_is_count, work))):
            file = self.kernel_module.__file__
            raise InputError(f"{file}: work must return a tuner.Work of counts, not {work!r:.300}")
        return Work(*work)

    def guarded(
        self, function: Callable[..., T], *arguments: object, may_refuse: bool = False
    ) -> T:
        try:
            return function(*arguments)
        except InputError:
            raise
        except SyntaxError as error:
            cause = f"{error.filename}:{error.lineno}: not valid Python: {error.msg}"
            raise InputError(cause) from None
        except BaseException as error:
            if may_refuse and isinstance(error, ValueError):
                raise Refusal(str(error)) from None
            place = str(self._source.folder)
            for frame, line in traceback.walk_tb(error.__traceback__):
                if Path(frame.f_code.co_filename) in self._source.files:
                    place = f"{frame.f_code.co_filename}:{line}"
            raise InputError(f"{place}: {type(error).__name__}: {error}") from None


class Port:
    """What the parent process can ask of a port."""

    def __init__(self, source: PortSource) -> None:
        self._source = source
        self._original = self._last = Variant(source, {})
        _check_interface(self._original)
        module = self._original.tiling_module
        self._types = {name: FieldTypes(module, name) for name in ("Workload", "Platform")}
        self.set_workloads(())

    def set_workloads(self, workloads: Sequence[Workload]) -> None:
        self._labels = [workload.label for workload in workloads]
        own, shared = self._types["Workload"], self._types["Platform"]
        self._inputs = [(own.typed(w.fields), shared.typed(w.platform)) for w in workloads]
        self._classes: object = None

    def signature(self, record: RecordName) -> tuple[list[str], list[str], Fields]:
        types = self._types[record]
        return [*types.hints], types.numeric, types.defaults

    def check(self, record: RecordName, fields_json: str) -> Fields:
        return self._types[record].check(json.loads(fields_json))

    def parse(self, record: RecordName, texts: Mapping[str, str]) -> dict[str, Any]:
        return self._types[record].parse(texts)

    def kernel_name(self) -> str | None:
        module = self._original.kernel_module
        name = getattr(module, "KERNEL_NAME", None)
        if not (name is None or (isinstance(name, str) and name)):
            raise InputError(f"{module.__file__}: KERNEL_NAME must be a name, not {name!r:.60}")
        return name

    def chips(self) -> tuple[str, ...]:
        module = self._original.kernel_module
        given = getattr(module, "CHIPS", ())
        chips = [given] if isinstance(given, str) else given
        where = f"{module.__file__}: CHIPS"
        if not (isinstance(chips, tuple | list) and all(isinstance(c, str) and c for c in chips)):
            raise InputError(f'{where} must be names such as ("ascend910b",), not {given!r:.60}')
        for name in chips:
            if (chip := socs.chip_of(name)) and not socs.socs_of_chip(name):
                raise InputError(f"{where}: {name} is a SoC; name its chip, {chip}")
        return tuple(dict.fromkeys(chip.lower() for chip in chips))

    def plans(self, values: Values) -> Plans | Failure:
        plans, label = [], None
        try:
            variant, inputs = self._load(values)
            for label, records in zip(self._labels, inputs, strict=True):
                plan = variant.plan(records)
                if cause := variant.unsafe(plan, records):
                    return Failure("unsafe", f"{label}: {cause}")
                plans.append(tuple(plan))
        except InputError as error:
            return as_failure(error, f"{label}: " if label else "")
        return tuple(plans)

    def plan_batch(self, batch: Sequence[Values]) -> list[Plans | Failure]:
        return [self.plans(values) for values in batch]

    def tilings(
        self, values: Values, indices: Sequence[int], work: bool
    ) -> list[Tiling | Failure]:
        try:
            variant, inputs = self._load(values)
        except InputError as error:
            return [as_failure(error)] * len(indices)
        return [_tiling(variant, inputs[index], work) for index in indices]

    def tiling_bytes(self, plan: Fields) -> TilingBytes | None:
        module = self._original.kernel_module
        try:
            return packed(module.TILING_DATA, plan) if hasattr(module, "TILING_DATA") else None
        except InputError as error:
            raise InputError(f"{module.__file__}: TILING_DATA: {error}") from None

    def workload_of(self, launch: Launch) -> Fields | None:
        variant, module = self._original, self._original.kernel_module
        if not hasattr(module, "workload_of"):
            return None
        workload = variant.guarded(module.workload_of, launch, may_refuse=True)
        if not isinstance(workload, variant.tiling_module.Workload):
            cause = f"workload_of must return a Workload, not {workload!r:.80}"
            raise InputError(f"{module.__file__}: {cause}")
        return dict(workload._asdict())

    def operator_workloads(self) -> list[Fields | None] | None:
        variant, inputs = self._load({})
        if (function := getattr(variant.kernel_module, "operator_workload", None)) is None:
            return None
        every: list[Fields | None] = []
        for workload, _ in inputs:
            fields = variant.guarded(function, workload)
            if not (fields is None or isinstance(fields, dict)):
                cause = f"operator_workload must return a dict or None, not {fields!r:.80}"
                raise InputError(f"{variant.kernel_module.__file__}: {cause}")
            every.append(to_jsonable_python(fields, fallback=str))
        return every

    def _load(self, values: Values) -> tuple[Variant, list[Records]]:
        """Candidates that share the records' classes share the records."""
        if values != self._last.values:
            self._last = Variant(self._source, values)
        module = self._last.tiling_module
        if (classes := (module.Workload, module.Platform)) != self._classes:
            self._records = [(module.Workload(**w), module.Platform(**p)) for w, p in self._inputs]
            self._classes = classes
        return self._last, self._records


def _tiling(variant: Variant, records: Records, with_work: bool) -> Tiling | Failure:
    try:
        plan = variant.plan(records)
        unsafe = variant.unsafe(plan, records)
        work = variant.work(plan, records) if with_work else None
    except InputError as error:
        return as_failure(error)
    fields = to_jsonable_python(plan._asdict(), fallback=str)
    return Tiling(fields, records[0]._asdict(), unsafe, work)


def _check_interface(variant: Variant) -> None:
    tiling, kernel = variant.tiling_module, variant.kernel_module
    if (interface := getattr(kernel, "INTERFACE", None)) != INTERFACE:
        found = "is missing" if interface is None else f"is {interface!r}"
        raise InputError(f"{kernel.__file__}: INTERFACE {found}; this version takes {INTERFACE}")
    for module, name in ((tiling, "plan"), (kernel, "unsafe"), (kernel, "work")):
        if not callable(getattr(module, name, None)):
            raise InputError(f"{module.__file__}: it must define the function {name}")


def _is_plan(plan: object) -> bool:
    try:
        hash(plan)  # times are cached by plan
    except TypeError:
        return False
    return isinstance(plan, tuple) and hasattr(plan, "_fields")


def _is_count(value: Any) -> bool:
    return isinstance(value, int | Real) and cast(float, value) >= 0  # numpy's numbers count too
