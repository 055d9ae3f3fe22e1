"""Plan the same inputs with a port and with its operator's host tiling."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import ceil
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.planner import Tiling
from tuner.plan.python import PythonPlanner
from tuner.records import Candidate, Failure, Fields, Workload, socs_of
from tuner.space.dictionary import source_of
from tuner.space.drift.fields import Pair, pairs
from tuner.space.drift.inputs import operator_workload
from tuner.space.load import read_space_file
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.values import values_text

_FACTORS = (0.11, 0.37, 1.7, 3.1, 9.7)  # ragged, so that tails and roundings show
_MAX_RESIZED = 600
_MAX_FIELDS = 3  # that a message names
_HOOK = "`operator_workload` in kernel.py can say what the operator is to be given"


class Comparison:
    """Raises `TunerError` if the C++ does not build. No kernel is compiled."""

    def __init__(self, space: Space, folder: Path) -> None:
        assert isinstance(space.op, PythonPlanner)
        include = map(Reading(space.file).path, read_space_file(source_of(space))[1].include)
        self._space, self._port, self._cpp = space, space.op, CompiledPlanner(folder, [*include])
        causes = {soc: self._cpp.unregistered(soc) for soc in socs_of(space.workloads)}
        self.unregistered = next(filter(None, causes.values()), None)
        self._listed = [w for w in space.workloads if not causes.get(w.soc or "")]
        if self._listed:
            self._cpp.tiling_files(self._listed)
        self._sites = {
            own: constant.key
            for constant in space.constants
            for site in constant.writable_sites
            if (own := self._cpp.own(site))
        }
        self._taken: set[int] = set()  # the inputs that the C++ plans under the current values
        self._known: dict[Candidate, str | None] = {}
        self.count = 0  # of the plans that have been compared

    def difference(self, candidate: Candidate) -> str | None:
        """The first in words. Ask for current first. Raises `InputError` if none can be told."""
        space, twinned = self._space, {*self._sites.values()}
        # The others can change on one side only.
        free = {c.key for c in space.constants if c.key in twinned and not c.unwritable}
        columns = zip(space.keys, candidate, space.current, strict=True)
        candidate = tuple(new if key in free else now for key, new, now in columns)
        if candidate not in self._known:
            try:
                self._known[candidate] = self._difference(candidate)
            except InputError:
                if candidate == space.current:
                    raise
                self._known[candidate] = None  # the C++ cannot take it, as a write-back will say
        return self._known[candidate]

    def _difference(self, candidate: Candidate) -> str | None:
        space, (ours, theirs) = self._space, self._inputs
        named, is_current = space.named(candidate), candidate == space.current
        jobs = (
            (op, {site: named[key] for site, key in sites.items()}, inputs)
            for op, sites, inputs in (
                (self._port, space.op_sites, ours),
                (self._cpp, self._sites, theirs),
            )
        )
        ported, compiled = (
            op.tiling_batch([(values, inputs)], work=False, safety=False)[0]
            for op, values, inputs in jobs
        )
        if is_current:
            self._taken = {n for n, plan in enumerate(compiled) if isinstance(plan, Tiling)}
            if not self._taken:
                raise InputError(f"it plans none of the workloads: {compiled[0]}; {_HOOK}")

        found = []
        # A port may refuse more than its C++ does, such as what that leaves undefined.
        for number, (port, cpp) in enumerate(zip(ported, compiled, strict=True)):
            if isinstance(port, Tiling) and (cause := self._cause(number, port, cpp)):
                found.append((ours[number], cause))
        if is_current and not (self.count or found):
            raise InputError("their plans have no field in common, such as block_dim")
        if not found:
            return None
        (workload, cause), more = found[0], len(found) - 1
        changed = {k: new for k, new in named.items() if new != space.named(space.current)[k]}
        under = f" with {values_text(changed)}" if changed else ""
        rest = f"; {more:,} more of {len(ours):,} inputs differ" if more else ""
        return f"on {workload.label}{under}, {cause}{rest}"

    def _cause(self, number: int, port: Tiling, cpp: Tiling | Failure) -> str | None:
        if isinstance(cpp, Failure):
            # Resizing may have broken a rule among its inputs that the port need not know.
            is_sound = number in self._taken or self._inputs[0][number] in self._listed
            refuses = is_sound and cpp.kind == "refused"
            return f"the port gives a plan, and the C++ refuses: {cpp.cause}" if refuses else None
        common = pairs(port.fields, cpp.fields)
        self.count += bool(common)
        return "; ".join([_told(pair) for pair in common if pair.differs][:_MAX_FIELDS]) or None

    @cached_property
    def _inputs(self) -> tuple[list[Workload], list[Workload]]:
        """For the port and for the operator, side by side. The listed ones come first."""
        if not self._listed:
            raise InputError(self.unregistered)
        resized = [*self._resized()]
        every = [*self._listed, *resized[:: ceil(len(resized) / _MAX_RESIZED) or 1]]
        stated = self._port.operator_workloads(every)
        ours, theirs, causes = [], [], []
        for number, workload in enumerate(every):
            try:
                fields = self._by_name(workload) if stated is None else stated[number]
                if fields is not None:
                    fields = self._cpp.workload.check(fields)
            except InputError as error:
                causes.append(f"{workload.label}: {error}")
                continue
            # A tiling may take dtypes that the definition does not.
            if fields is not None and self._cpp.serves(fields, workload.soc or self._cpp.socs[0]):
                ours.append(workload)
                theirs.append(replace(workload, fields=fields))
        if not ours:
            raise InputError(f"{next(iter(causes), 'it takes none of the workloads')}; {_HOOK}")
        return ours, theirs

    def _by_name(self, workload: Workload) -> Fields:
        signature, definition = self._port.workload, self._cpp.definition
        given = {**signature.defaults, **workload.fields}
        chip = self._cpp.platform.record(workload.soc, workload.platform).chip
        read = {name: given[name] for name in signature.names}
        return operator_workload(read, signature.defaults, definition, definition.configs[chip])

    def _resized(self) -> Iterator[Workload]:
        for workload in self._listed:
            on = f" on {workload.soc}" if workload.soc else ""
            for scaling in self._port.scalings(workload):
                for length in dict.fromkeys(ceil(scaling.length * each) for each in _FACTORS):
                    fields = scaling.at(length)
                    yield replace(workload, fields=fields, label=values_text(fields) + on)


def _told(pair: Pair) -> str:
    return f"{pair.name} is {pair.port!s:.60} in the port and {pair.cpp!s:.60} in the C++"
