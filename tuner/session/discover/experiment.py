"""Try other values of each constant: first on the host's plans, and then on the kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from math import prod

from tuner import socs
from tuner.cost.terms import families
from tuner.plan.ascendc.defaults import tensors_in
from tuner.plan.ascendc.dtypes import DTYPES
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.ascendc.records import HostPlan
from tuner.plan.planner import Tiling, Values
from tuner.records import Failure, Fields, Work, Workload
from tuner.session.discover.constants import SourceConstant
from tuner.session.discover.findings import Finding, Outcome
from tuner.session.discover.screening import is_queue_depth
from tuner.source.knobs import words_of

_DOWN, _UP = (1 / 2, 1 / 4, 1 / 8, 1 / 16), (2, 4, 8, 16, 32, 64)
_BLOCK_BYTES = 32
_PLAN_SECONDS = 2
_UNCHECKED_FACTOR = 4  # how far a range goes where no kernel says what is safe
_KERNEL_STEPS = 2  # each way, as each value may take a build of every kernel
_MAX_TELLING = 12  # workloads that are listed because a constant acts on them
_LARGE_BYTES, _SAME_ARITHMETIC = 4 << 20, 0.8

_FORM = "tiling_key", "block_dim"
_Plan = tuple[int, int, str]  # the tiling key, the blocks and the data


@dataclass
class _Probe:
    """One constant, and how far each way its values still give plans."""

    constant: SourceConstant
    ways: list[list[int]]
    changes: dict[int, dict[int, _Plan]] = field(default_factory=dict)  # by value and workload
    fault: str | None = None  # the first that ended a way

    def values(self, value: int) -> Values:
        return dict.fromkeys(self.constant.sites, value)

    @property
    def acts_on(self) -> list[int]:
        tried = (value for way in self.ways for value in way)
        return sorted({index for value in tried for index in self.changes[value]})

    def end(self, way: list[int], value: int, cause: str) -> None:
        del way[way.index(value) :]
        self.fault = self.fault or f"at {value}, {cause}"


class Experiment:
    """On one family of chips. `pool` has many inputs that the current tiling accepts."""

    def __init__(self, op: CompiledPlanner, own_socs: Sequence[str], pool: Sequence[Fields]):
        self._op, self._socs, self._platform = op, own_socs, socs.platform_of(own_socs[0])
        self._pool = self._on_soc(pool)
        self._current = self._plans([{}])[0]

    def run(
        self, constants: Sequence[SourceConstant], first: Sequence[Fields]
    ) -> tuple[list[Finding], list[Fields]]:
        """Each constant's finding, and workloads for a space. They start with those of `first`."""
        probes = [_Probe(constant, _ways(constant)) for constant in constants]
        self._plan_outwards(probes)
        keys = self._keys([probe for probe in probes if probe.acts_on])
        acting = [probe for probe in probes if probe.acts_on and probe not in keys]
        found = [_found(probe, "refused", "it is a tiling key") for probe in keys]
        found += [_idle(probe) for probe in probes if not probe.acts_on]
        if not acting:
            return found, []
        telling = (self._pool[index].fields for index in _telling(acting))
        pool = [workload.fields for workload in self._pool]
        chosen = self._op.chosen_workloads(self._socs, pool, [*first, *telling])
        listed = self._on_soc(chosen)
        [counted] = self._op.tiling_batch([({}, listed)], work=True, safety=True)
        pairs = [(w, t) for w, t in zip(listed, counted, strict=True) if isinstance(t, Tiling)]
        return found + [self._finding(probe, pairs) for probe in acting], chosen

    def _plan_outwards(self, probes: Sequence[_Probe]) -> None:
        """A step at a time, since values beyond one that fails may well loop."""
        ways = [(probe, way) for probe in probes for way in probe.ways]
        self._plan_step(ways, 0)
        # Most constants do nothing here, and their ends show that.
        quiet = [(probe, way) for probe, way in ways if way[1:] and not probe.changes[way[0]]]
        ends = self._plans([probe.values(way[-1]) for probe, way in quiet])
        for (probe, way), plans in zip(quiet, ends, strict=True):
            if not _differing(self._current, plans):
                probe.changes |= {value: {} for value in way}
        for step in range(1, max((len(way) for _, way in ways), default=0)):
            self._plan_step(ways, step)

    def _plan_step(self, ways: Sequence[tuple[_Probe, list[int]]], step: int) -> None:
        jobs = [(p, way) for p, way in ways if way[step:] and way[step] not in p.changes]
        planned = self._plans([probe.values(way[step]) for probe, way in jobs])
        for (probe, way), plans in zip(jobs, planned, strict=True):
            changed = _differing(self._current, plans)
            probe.changes[way[step]] = {n: p for n, p in changed.items() if isinstance(p, tuple)}
            if failure := next((p for p in changed.values() if isinstance(p, Failure)), None):
                probe.end(way, way[step], failure.cause)

    def _keys(self, probes: Sequence[_Probe]) -> list[_Probe]:
        """Those that go into the tiling key, where a threshold would only choose among keys."""
        planned = self._plans([p.values(p.constant.current + 1) for p in probes])
        known = {plan[0] for plan in self._current if isinstance(plan, tuple)}
        return [
            probe
            for probe, plans in zip(probes, planned, strict=True)
            if any(
                isinstance(new, tuple) and new[0] not in known and new[1:] == old[1:]
                for old, new in zip(self._current, plans, strict=True)
                if isinstance(old, tuple)
            )
        ]

    def _finding(self, probe: _Probe, listed: Sequence[tuple[Workload, Tiling]]) -> Finding:
        if cause := self._why_no_work(probe, listed):
            current = probe.constant.current
            near = range(-(-current // _UNCHECKED_FACTOR), current * _UNCHECKED_FACTOR + 1)
            probe.ways = [[*takewhile(near.__contains__, way)] for way in probe.ways]
            return _found(probe, "device_only", cause) if probe.acts_on else _idle(probe)
        changes_work = False
        for way in probe.ways:
            for value in [*way]:
                pairs = self._counted(probe, value, listed)
                if other_job := _other_job(pairs):
                    return _found(probe, "refused", f"at {value}, {other_job}")
                if cause := next(filter(None, (_fault(new) for _, _, new in pairs)), None):
                    probe.end(way, value, cause)
                    break
                changes_work |= any(_work(new) != old.work for _, old, new in pairs)
        if changes_work:
            return _found(probe, "modelled")
        return _found(probe, "refused", probe.fault or "its plans all give the kernel equal work")

    def _why_no_work(self, probe: _Probe, listed: Sequence[tuple[Workload, Tiling]]) -> str | None:
        """The model must see every kernel that the constant acts on, listed or not."""
        if self._platform["family"] not in families():
            return f"the cost model has no terms for {self._socs[0]}"
        if cause := next((tiling.uncounted for _, tiling in listed if tiling.uncounted), None):
            return cause
        seen = {tiling.fields["tiling_key"] for _, tiling in listed}
        plans = ((self._current[index], self._pool[index]) for index in probe.acts_on[::-1])
        others = {p[0]: w for p, w in plans if isinstance(p, tuple) and p[0] not in seen}
        [tilings] = self._op.tiling_batch([({}, [*others.values()])], work=False, safety=True)
        return next((t.uncounted for t in tilings if isinstance(t, Tiling) and t.uncounted), None)

    def _counted(
        self, probe: _Probe, value: int, listed: Sequence[tuple[Workload, Tiling]]
    ) -> list[tuple[Workload, Tiling, Tiling | Failure]]:
        """Before and after. Plans that the value leaves as they were are counted already."""
        job = probe.values(value), [workload for workload, _ in listed]
        [tilings] = self._op.tiling_batch([job], work=True, safety=True)
        return [(*pair, new) for pair, new in zip(listed, tilings, strict=True)]

    def _plans(self, batch: Sequence[Values]) -> list[list[_Plan | Failure]]:
        rows = self._op.host_plans(batch, self._pool, _PLAN_SECONDS)
        return [[*map(_plan_of, row)] for row in rows]

    def _on_soc(self, every: Sequence[Fields]) -> list[Workload]:
        return [Workload("", fields, self._socs[0], self._platform) for fields in every]


def _ways(constant: SourceConstant) -> list[list[int]]:
    """The values below the current one and those above, the nearest first.

    A power of two stays one, and a multiple of a block too: a kernel may rely on either, and
    would then compute wrong values that no count shows.
    """
    now = constant.current
    if constant.in_kernel and is_queue_depth(constant.name, now):
        return [[*range(now - 1, 0, -1)], [*range(now + 1, 3)]]
    unit = min(now & -now, _BLOCK_BYTES) if now > _BLOCK_BYTES else 1
    between = ((), ()) if now.bit_count() == 1 else ((3 / 4,), (3 / 2,))
    most = 100 if {"percent", "percentage", "pct"} & words_of(constant.name) else 2**31 - 1
    ways, steps = [], _KERNEL_STEPS if constant.in_kernel else None
    for factors in (*between[0], *_DOWN), (*between[1], *_UP):
        values = dict.fromkeys(int(now * factor) // unit * unit for factor in factors)
        way = [value for value in values if 0 < value <= most and value != now]
        ways.append([*takewhile(constant.holds, way[:steps])])
    return ways


def _plan_of(plan: HostPlan | Failure) -> _Plan | Failure:
    """Without its workspace, which costs no time."""
    if isinstance(plan, Failure):
        return plan
    return plan.tiling_key, plan.block_dim, plan.tiling_data


def _differing(
    current: Sequence[_Plan | Failure], plans: Sequence[_Plan | Failure]
) -> dict[int, _Plan | Failure]:
    pairs = enumerate(zip(current, plans, strict=True))
    return {index: new for index, (old, new) in pairs if isinstance(old, tuple) and new != old}


def _telling(probes: Sequence[_Probe]) -> list[int]:
    """For each constant, workloads on which the nearest values act, and then the others."""

    def own(probe: _Probe) -> Iterator[int]:
        seen: set[int] = set()
        for value in filter(None, (value for step in zip_longest(*probe.ways) for value in step)):
            if new := sorted(probe.changes[value].keys() - seen):
                yield new[len(new) // 2]
            seen.update(new)

    in_turn = (index for step in zip_longest(*map(own, probes)) for index in step)
    return [*dict.fromkeys(index for index in in_turn if index is not None)][:_MAX_TELLING]


def _fault(tiling: Tiling | Failure) -> str | None:
    return tiling.cause if isinstance(tiling, Failure) else tiling.unsafe or tiling.uncounted


def _work(tiling: Tiling | Failure) -> Work | None:
    return tiling.work if isinstance(tiling, Tiling) else None


def _other_job(pairs: Sequence[tuple[Workload, Tiling, Tiling | Failure]]) -> str | None:
    """A kernel can write every byte and yet skip input, or take fewer steps of an iteration."""
    ratios = []
    for workload, old, new in pairs:
        if not (old.work and isinstance(new, Tiling) and new.work) or new.unsafe:
            continue
        if _read(new.work) < largest_input(workload.fields) <= _read(old.work):
            return "its kernel leaves part of an input unread"
        same_kernel = all(old.fields[key] == new.fields[key] for key in _FORM)
        if same_kernel and old.work.bytes >= _LARGE_BYTES and new.work != old.work:
            before = _arithmetic(old.work)
            ratios.append(_arithmetic(new.work) / before if before else 1)
    if ratios and max(ratios) < _SAME_ARITHMETIC:
        return "its kernel does less arithmetic on every large input, so its result may differ"
    return None


def _read(work: Work) -> int:
    return work.bytes - work.written_bytes


def _arithmetic(work: Work) -> float:
    """For each byte that the busiest core moves."""
    return (work.light_elements + work.heavy_elements) / max(work.core_bytes, 1)


def largest_input(fields: Fields) -> int:
    """In bytes, of those whose dtype the workload gives."""
    tensors = [t for entry in fields.get("inputs") or [fields] for t in tensors_in(entry)]
    typed = ((t["shape"], DTYPES.get(t.get("dtype", ""))) for t in tensors)
    return max((prod(shape) * dtype.bits // 8 for shape, dtype in typed if dtype), default=0)


def _idle(probe: _Probe) -> Finding:
    return _found(probe, "idle", probe.fault or "other values change no plan")


def _found(probe: _Probe, outcome: Outcome, reason: str = "") -> Finding:
    constant = probe.constant
    values, tried = [constant.current], [constant.current]
    for way in probe.ways:
        last: dict[int, _Plan] = {}
        for value in way:
            values += [value] if probe.changes[value] != last else []
            last = probe.changes[value]
        tried += way
    safe = min(tried), max(tried)
    return Finding(constant.sites, constant.current, outcome, reason, (*sorted(values),), safe)
