"""Compare the plan that ran on the device with the host's plan for the candidate."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from tuner.errors import InputError
from tuner.plan.planner import as_failure, require
from tuner.plan.tiling_bytes import TilingBytes
from tuner.records import Candidate, Failure, Fields, PlanCheck, Timing, Workload
from tuner.source.outline import digest
from tuner.space.schema import NpuTable
from tuner.space.space import Space

_KEYS = 2**64  # some tools print a key with a sign
_BLOCKS = re.compile(r"\b(?:block_?dim|num_?blocks)[=: ]+(\d{1,9})\b", re.IGNORECASE)
_KEY = re.compile(r"\btiling_?key[=: ]+(?:0x([\da-f]{1,16})|(-?\d{1,20}))\b", re.IGNORECASE)
_DATA = re.compile(r"\btiling_?data[=: ]+(?:0x)?((?:[\da-f]{2})+)(?![\w,])", re.IGNORECASE)


class DevicePlan(NamedTuple):
    """What a run showed of its plan. Any part may be missing."""

    block_dim: int | None = None
    tiling_key: int | None = None
    tiling_data: bytes | None = None

    @classmethod
    def printed(cls, text: str) -> Self:
        """The parts that a `plan=` line names."""
        blocks, key, data = (pattern.search(text) for pattern in (_BLOCKS, _KEY, _DATA))
        return cls(
            int(blocks[1]) if blocks else None,
            (int(key[1], 16) if key[1] else int(key[2])) if key else None,
            bytes.fromhex(data[1]) if data else None,
        )

    def __str__(self) -> str:
        data = None if self.tiling_data is None else self.tiling_data.hex()
        parts = zip(self._fields, (self.block_dim, self.tiling_key, data), strict=True)
        return " ".join(f"{name}={part}" for name, part in parts if part is not None)


class _Expected(NamedTuple):
    """The host's plan."""

    block_dim: int | None
    tiling_key: int | None
    data: TilingBytes | None
    fields: Fields

    def as_shown(self, seen: DevicePlan) -> DevicePlan:
        """What a run with this plan would have shown."""
        data = self.data and self.data.set_in(self.data.data)
        own = self.block_dim, self.tiling_key, data
        return DevicePlan._make(None if s is None else o for s, o in zip(seen, own, strict=True))

    def compared(self, seen: DevicePlan) -> DevicePlan:
        """Without the bytes that may differ from run to run."""
        if self.data and seen.tiling_data:
            return seen._replace(tiling_data=self.data.set_in(seen.tiling_data))
        return seen

    def differences(self, seen: DevicePlan, mixed: Collection[int] = ()) -> list[str]:
        found, key = list[tuple[str, object]](), self.tiling_key
        if seen.block_dim is not None and self.block_dim not in (None, seen.block_dim, *mixed):
            found.append((f"on {seen.block_dim} blocks", self.block_dim))
        if seen.tiling_key is not None and key not in (None, seen.tiling_key):
            found.append((f"with the tiling key {seen.tiling_key}", key))
        if self.data and seen.tiling_data and (first := self.data.difference(seen.tiling_data)):
            found.append((f"with {first[0]}", first[1]))
        return [f"it ran {theirs}, and its plan has {ours}" for theirs, ours in found]


class Proof(NamedTuple):
    """Of one candidate on one workload. `measure.mismatches` tells what a mismatch means."""

    space: Space
    candidate: Candidate
    workload: Workload
    of_kernel: Mapping[str, object]  # the constants that the kernel may read itself
    listed_at: int | None = None  # the workload's index, if the space lists it

    def of(self, timing: Timing, seen: DevicePlan, profiled: Sequence[int]) -> Timing | Failure:
        """The timing with its `plan`, if that is the candidate's.

        `profiled` are a profiler's block counts. A mixed kernel has two, and either will do.
        """
        table = self.space.npu or NpuTable()
        key = seen.tiling_key and seen.tiling_key % _KEYS
        seen = DevicePlan(seen.block_dim, key, seen.tiling_data or None)
        checked = seen if table.check_plan else DevicePlan()
        if not (table.check_plan and table.check_blocks):
            checked, profiled = checked._replace(block_dim=None), ()
        if profiled and checked.block_dim not in (None, *profiled):
            cause = f"it ran on {profiled[0]} blocks, and its plan has {seen.block_dim}"
            return _mismatch(cause, timing, PlanCheck(digest([*profiled]), True, True))
        if self.space.op is None:
            return replace(timing, plan=self._text(timing, seen, None))
        if profiled and checked.block_dim is None:
            checked = checked._replace(block_dim=profiled[0])
        try:
            own, current = map(self._expected, (self.candidate, self.space.current))
        except InputError as error:
            return as_failure(error)
        check = PlanCheck(
            digest(str(own.compared(checked))),
            changed=bool(current.differences(own.as_shown(checked))),
            as_current=not current.differences(checked, profiled),
            workload=self.listed_at,
        )
        if differences := own.differences(checked, profiled):
            return _mismatch("; ".join(differences), timing, check)
        return replace(timing, plan=self._text(timing, seen, own), plan_check=check)

    def _text(self, timing: Timing, seen: DevicePlan, own: _Expected | None) -> str | None:
        """Equal only where two candidates do the same, so that one time can serve both."""
        if timing.plan and not (seen.tiling_data or (own and str(seen))):
            return timing.plan  # the launcher's own words
        # A port can drift from its C++, so it cannot stand in for bytes that were not seen.
        vouched = timing.plan and "tiling_data" not in timing.plan
        compiled = self.space.op and self.space.op.is_compiled
        if not (str(seen) and (seen.tiling_data or vouched or compiled)):
            return None
        rest = digest([own and own.fields, _DATA.sub("", timing.plan or ""), self.of_kernel])
        return f"{own.compared(seen) if own else seen} rest={rest}"

    def _expected(self, candidate: Candidate) -> _Expected:
        op, values = self.space.op, self.space.op_values(self.space.on(candidate, self.workload))
        assert op is not None
        [[tiling]] = op.tiling_batch([(values, [self.workload])], work=False, safety=False)
        fields = require(tiling).fields
        if not isinstance(blocks := fields.get("block_dim"), int):
            work = require(op.tilings(values, [self.workload], [0], True)[0]).work
            blocks = work and (work.blocks or work.cores)
        key = key % _KEYS if isinstance(key := fields.get("tiling_key"), int) else None
        data = op.tiling_bytes(values, self.workload, fields)
        # Bytes that are never set must not tell two equal plans apart.
        shown = {"tiling_data": data.set_in(data.data).hex()} if data else {}
        unset = {s.name for s in data.scalars if s.offset in data.unset} if data else ()
        kept = {name: value for name, value in fields.items() if name not in unset}
        return _Expected(blocks, key, data, kept | shown)


def _mismatch(cause: str, timing: Timing, check: PlanCheck) -> Failure:
    """It is not the candidate's fault, so no later run may hold it against that."""
    return Failure("wrong", cause, output=timing.output, transient=True, plan_check=check)
