"""Try other values of each constant: first on the host's plans, and then on the kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile, zip_longest

from tuner import socs
from tuner.cost.terms import families
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.ascendc.records import HostPlan
from tuner.plan.planner import Tiling, Values
from tuner.records import Failure, Fields, Work, Workload
from tuner.session.discover.constants import SourceConstant
from tuner.session.discover.findings import Finding, Outcome
from tuner.session.discover.ranges import ways_from
from tuner.session.discover.same_job import other_job, powers_of_two
from tuner.session.discover.screening import is_core_count

_PLAN_SECONDS = 2
_UNCHECKED_FACTOR = 4  # how far a range goes where no kernel says what is safe
_MAX_TELLING = 12  # workloads that are listed because a constant acts on them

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

    def is_between(self, value: int) -> bool:
        return self.constant.current.bit_count() == 1 < value.bit_count()

    def end(self, way: list[int], value: int, cause: str) -> None:
        """It may have failed only for being no power of two, and then the way goes on."""
        at, is_between = way.index(value), self.is_between(value)
        way[at:] = [later for later in way[at:] if is_between and not self.is_between(later)]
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
        probes = [_Probe(constant, ways_from(constant)) for constant in constants]
        self._plan_outwards(probes)
        self._keep_powers_of_two([probe for probe in probes if probe.acts_on])
        keys = self._keys([probe for probe in probes if probe.acts_on])
        cores = [probe for probe in probes if self._is_core_count(probe)]
        acting = [probe for probe in probes if probe.acts_on and probe not in keys + cores]
        found = [_found(probe, "refused", "it is a tiling key") for probe in keys]
        found += [_found(probe, "refused", "it is the number of cores") for probe in cores]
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
        self._plan_next(ways)
        # Most constants do nothing here, and their ends show that.
        quiet = [(p, way) for p, way in ways if way[1:] and p.changes.get(way[0]) == {}]
        ends = self._plans([probe.values(way[-1]) for probe, way in quiet])
        for (probe, way), plans in zip(quiet, ends, strict=True):
            if not _differing(self._current, plans):
                probe.changes |= {value: {} for value in way}
        while self._plan_next(ways):
            pass

    def _plan_next(self, ways: Sequence[tuple[_Probe, list[int]]]) -> bool:
        """Whether any value was left."""
        left = ((p, way, [v for v in way if v not in p.changes]) for p, way in ways)
        jobs = [(probe, way, values[0]) for probe, way, values in left if values]
        planned = self._plans([probe.values(value) for probe, _, value in jobs])
        for (probe, way, value), plans in zip(jobs, planned, strict=True):
            changed = _differing(self._current, plans)
            probe.changes[value] = {n: p for n, p in changed.items() if isinstance(p, tuple)}
            if failure := next((p for p in changed.values() if isinstance(p, Failure)), None):
                probe.end(way, value, failure.cause)
        return bool(jobs)

    def _keep_powers_of_two(self, probes: Sequence[_Probe]) -> None:
        """A kernel may rely on one, and would then compute wrong values that no count shows."""
        planned = [plan for plan in self._current if isinstance(plan, tuple)] if probes else []
        by_key = groupby(sorted(planned), key=lambda plan: plan[0])
        always = {key: powers_of_two([data for *_, data in own]) for key, own in by_key}
        for probe in probes:
            between = [value for way in probe.ways for value in way if probe.is_between(value)]
            plans = {plan for value in between for plan in probe.changes[value].values()}
            if any(key not in always or always[key] - powers_of_two([d]) for key, _, d in plans):
                probe.ways = [[v for v in way if v not in between] for way in probe.ways]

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

    def _is_core_count(self, probe: _Probe) -> bool:
        name, value = probe.constant.name, probe.constant.current
        if not (is_core_count(name, value) and (lower := probe.ways[0])):
            return False
        plans = (plan for plan in self._current if isinstance(plan, tuple))
        changed = probe.changes[lower[0]].values()
        most = [max((blocks for _, blocks, _ in each), default=0) for each in (plans, changed)]
        return most == [value, lower[0]]

    def _finding(self, probe: _Probe, listed: Sequence[tuple[Workload, Tiling]]) -> Finding:
        if cause := self._why_no_work(probe, listed):
            current = probe.constant.current
            near = range(-(-current // _UNCHECKED_FACTOR), current * _UNCHECKED_FACTOR + 1)
            probe.ways = [[*takewhile(near.__contains__, way)] for way in probe.ways]
            return _found(probe, "device_only", cause) if probe.acts_on else _idle(probe)
        changes_work = False
        for way in probe.ways:
            for value in (value for value in [*way] if value in way):  # which may get shorter
                pairs = self._counted(probe, value, listed)
                if cause := other_job(pairs):
                    return _found(probe, "refused", f"at {value}, {cause}")
                if cause := next(filter(None, (_fault(new) for _, _, new in pairs)), None):
                    probe.end(way, value, cause)
                else:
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
    return Finding(constant.sites, constant.current, outcome, reason, sorted(values), tried)
