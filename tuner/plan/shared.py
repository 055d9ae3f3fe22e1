"""One planner over several compiled operators, which share the code of a space's constants."""

import copy
import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from tuner import socs
from tuner.ascend.launch import Launch
from tuner.plan.planner import UNASKED, Effort, Job, Planner, Scaling, Tiling, Values
from tuner.plan.tiling_bytes import TilingBytes
from tuner.plan.tiling_tests import TilingTests
from tuner.records import OTHER_OP, Failure, Fields, Plans, Site, Workload

_Key = str | None  # a workload's `other_op`
_Parts = Mapping[_Key, tuple[list[int], list[Workload]]]
"""Each operator's workloads, with their indices."""


class SharedPlanner(Planner):
    """Each workload goes to its own operator, which is built when a workload first needs it.

    What concerns no workload is answered by the space's own operator.
    """

    def __init__(self, own: Planner, others: Mapping[str, Planner]) -> None:
        self._planners: dict[_Key, Planner] = {None: own}
        self._planners.update(others.items())
        every = self._planners.values()
        self.folder, self.kernel_name, self.platform = own.folder, own.kernel_name, own.platform
        self.workload = _WorkloadFields(self._planners)
        self.chips = tuple(dict.fromkeys(chip for each in every for chip in each.chips))
        self._gather_sources()
        self._sites: dict[tuple[_Key, Site, int], Site | None] = {}
        self._last: tuple[Sequence[Workload], _Parts] = ((), {})

    @property
    def effort(self) -> Effort:
        return Effort(*map(sum, zip(*(p.effort for p in self._planners.values()), strict=True)))

    @property
    def files_read(self) -> Mapping[Path, bytes]:
        return {f: data for p in self._planners.values() for f, data in p.files_read.items()}

    @property
    def required_inputs(self) -> int:
        return min(each.required_inputs for each in self._planners.values())

    def op_of(self, fields: Fields) -> Planner:
        return self._planners[fields.get(OTHER_OP)]

    def name_in_label(self, fields: Fields) -> str | None:
        """Its type, or where two have one type, as much of its path as tells them apart."""
        op = self.op_of(fields)
        alike = [
            p.folder.resolve() for p in self._planners.values() if p.kernel_key == op.kernel_key
        ]
        if len(alike) == 1:
            return op.kernel_key
        return os.path.relpath(op.folder.resolve(), os.path.commonpath(alike))

    def runs_on(self, fields: Fields, soc: str) -> bool:
        """A SoC for which none is registered is left to be refused, as with one operator."""
        return _is_registered(self.op_of(fields), soc) or not _is_registered(self, soc)

    def serves(self, fields: Fields, soc: str) -> bool:
        return self.runs_on(fields, soc) and self.op_of(fields).serves(fields, soc)

    def tiling_files(self, workloads: Sequence[Workload]) -> Sequence[Path]:
        parts = self._parts(workloads) or {None: ([], [])}
        files = {
            f for key, (_, own) in parts.items() for f in self._planners[key].tiling_files(own)
        }
        self._gather_sources()
        return sorted(files)

    def file_of(self, name: str, workloads: Sequence[Workload]) -> Path:
        file = self._planners[None].file_of(name, [w for w in workloads if not w.other_op])
        self._gather_sources()
        return file

    def plans(self, values: Values, workloads: Sequence[Workload]) -> Plans | Failure:
        keys: dict[int, tuple[Any, ...]] = {}
        for key, (indices, own) in self._parts(workloads).items():
            plans = self._planners[key].plans(self._values_of(key, values), own)
            if isinstance(plans, Failure):
                return plans
            keys.update(zip(indices, plans, strict=True))
        return tuple(keys[index] for index in range(len(workloads)))

    def plan_batch(
        self, batch: Sequence[Values], workloads: Sequence[Workload]
    ) -> Sequence[Plans | Failure] | None:
        keys: list[list[tuple[Any, ...]]] = [[()] * len(workloads) for _ in batch]
        failures: dict[int, Failure] = {}
        for key, (indices, own) in self._parts(workloads).items():
            if not (left := [number for number in range(len(batch)) if number not in failures]):
                break
            asked = [self._values_of(key, batch[number]) for number in left]
            if (answers := self._planners[key].plan_batch(asked, own)) is None:
                return None
            for number, plans in zip(left, answers, strict=True):
                if isinstance(plans, Failure):
                    failures[number] = plans
                    continue
                for index, plan in zip(indices, plans, strict=True):
                    keys[number][index] = plan
        return [failures.get(number) or tuple(row) for number, row in enumerate(keys)]

    def tiling_batch(
        self, jobs: Sequence[Job], work: bool, safety: bool
    ) -> list[list[Tiling | Failure]]:
        rows: list[list[Tiling | Failure]] = [[UNASKED] * len(own) for _, own in jobs]
        shares = defaultdict(list)
        for row, (values, workloads) in zip(rows, jobs, strict=True):
            for key, (indices, own) in _parts_of(workloads).items():
                shares[key].append((row, indices, (self._values_of(key, values), own)))
        for key, share in shares.items():
            answers = self._planners[key].tiling_batch([job for *_, job in share], work, safety)
            for (row, indices, _), tilings in zip(share, answers, strict=True):
                for index, tiling in zip(indices, tilings, strict=True):
                    row[index] = tiling
        return rows

    def with_timeout(self, workloads: Sequence[Workload], deadline: float = math.inf) -> Self:
        timed, parts = copy.copy(self), self._parts(workloads)
        timed._planners = {
            key: planner.with_timeout(parts[key][1], deadline) if key in parts else planner
            for key, planner in self._planners.items()
        }
        return timed

    def scalings(self, workload: Workload) -> Sequence[Scaling]:
        def marked(scaling: Scaling) -> Scaling:
            return scaling._replace(at=lambda length: _marked(scaling.at(length), workload))

        bare = replace(workload, fields=_unmarked(workload.fields))
        return [*map(marked, self.op_of(workload.fields).scalings(bare))]

    def in_other_dtypes(self, workload: Workload) -> Sequence[Fields]:
        bare = replace(workload, fields=_unmarked(workload.fields))
        return [_marked(f, workload) for f in self.op_of(workload.fields).in_other_dtypes(bare)]

    def tiling_bytes(self, values: Values, workload: Workload, plan: Fields) -> TilingBytes | None:
        own = self._values_of(workload.other_op, values)
        return self.op_of(workload.fields).tiling_bytes(own, workload, plan)

    def kernel_reads(self, values: Values, workload: Workload) -> bool:
        own = self._values_of(workload.other_op, values)
        return self.op_of(workload.fields).kernel_reads(own, workload)

    def tiling_tests(self, workloads: Sequence[Workload]) -> Sequence[TilingTests]:
        parts = (self._parts(workloads) or {key: ([], []) for key in self._planners}).items()
        return [
            tests for key, (_, own) in parts for tests in self._planners[key].tiling_tests(own)
        ]

    def shown(self, fields: Fields) -> Fields:
        return self.op_of(fields).shown(_unmarked(fields))

    def workload_of(self, launch: Launch) -> Fields | None:
        return self._planners[None].workload_of(launch)

    def generated_workloads(self, soc: str | None, platform: Fields) -> Sequence[Fields]:
        return self._planners[None].generated_workloads(soc, platform)

    def _parts(self, workloads: Sequence[Workload]) -> _Parts:
        """A run asks about the same workloads again and again, and so must each operator be."""
        if workloads is not self._last[0]:
            self._last = workloads, _parts_of(workloads)
        return self._last[1]

    def _values_of(self, key: _Key, values: Values) -> Values:
        """Through links, two operators may know one file by different names."""
        planner, own = self._planners[key], {}
        for site, value in values.items():
            if (asked := (key, site, len(planner.sources))) not in self._sites:
                self._sites[asked] = planner.own(site)
            own[self._sites[asked] or site] = value
        return own

    def _gather_sources(self) -> None:
        every = self._planners.values()
        self.sources = {file: data for each in every for file, data in each.sources.items()}


class _WorkloadFields:
    """The `Signature` of a workload, which its own operator checks."""

    def __init__(self, planners: Mapping[_Key, Planner]) -> None:
        self._each = {key: planner.workload for key, planner in planners.items()}
        own = self._each[None]
        self.names, self.numeric, self.defaults = own.names, own.numeric, own.defaults

    def check(self, fields: Fields) -> Fields:
        return self._each[fields.get(OTHER_OP)].check(fields)

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        return self._each[None].parse(texts)


def _parts_of(workloads: Sequence[Workload]) -> _Parts:
    """The space's own operator comes first, as it is the likeliest to refuse a candidate."""
    parts: dict[_Key, tuple[list[int], list[Workload]]] = {}
    for index, workload in sorted(enumerate(workloads), key=lambda pair: bool(pair[1].other_op)):
        indices, own = parts.setdefault(workload.other_op, ([], []))
        indices.append(index)
        own.append(workload)
    return parts


def _is_registered(op: Planner, soc: str) -> bool:
    return any(socs.is_of_chip(soc, chip) for chip in op.chips)


def _marked(fields: Fields, like: Workload) -> Fields:
    return {**fields, OTHER_OP: like.other_op} if like.other_op else fields


def _unmarked(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name != OTHER_OP}
