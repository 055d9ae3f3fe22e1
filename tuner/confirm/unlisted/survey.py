"""Check one finalist's plans at unlisted inputs, within a fixed allowance of plans and counts."""

import random
from collections.abc import Sequence
from itertools import chain, groupby, pairwise, zip_longest
from math import inf, log

from tuner.confirm.unlisted.findings import Assessor, Finding, fault_of
from tuner.confirm.unlisted.forms import Rank, Scan, differ
from tuner.confirm.unlisted.plans import UnlistedPlans
from tuner.confirm.unlisted.sweeps import Point, Sweep
from tuner.records import Candidate
from tuner.space.space import Space

# Allowances are counted and not timed, so that a seed gives one verdict on every machine.
_FIRST_SWEEPS, _WAVE = 2, 10
_FINE, _COARSE = 1.15, 2.7  # the ratio of the ragged ladder, in the first sweeps and in the rest
_MAX_PLANS, _PLANS_FOR_BLOCKS, _PORT_FACTOR = 2000, 1200, 2
_MIN_SWEEPS, _SWEEPS_AN_OP = 12, 4
_FIRST_COUNTS, _MAX_COUNTS = 60, 200  # of a compiled kernel; a port's cost no more than a plan
_PEAKS, _CLIMBS = 4, 3
_NEAR_GUARD = 0.98  # of the limit
_CHEAP_SIZE = 2**20
_BAND = 8  # the ratio of sizes that are counted together
_MIN_CALLS, _MAX_CALLS_RATIO = 200_000, 20  # of the listed workloads' most


class Survey:
    """It stops at the first batch of points in which the finalist fails."""

    def __init__(
        self,
        space: Space,
        plans: UnlistedPlans,
        assessor: Assessor,
        candidate: Candidate,
        listed_calls: int,
    ) -> None:
        assert space.op is not None
        self._op, self._plans, self._assessor = space.op, plans, assessor
        self._candidate, self._changes = candidate, plans.changes(candidate)
        self._max_calls = max(_MIN_CALLS, _MAX_CALLS_RATIO * listed_calls)
        self._in_kernel: dict[Sweep, bool] = {}
        self._asked: set[Point] = set()
        self._longest: dict[Sweep, float] = {}  # that can be counted in reasonable time
        self.scan = Scan(plans, space.current, candidate)
        self.findings: dict[Point, Finding] = {}
        self.too_long: list[Point] = []

    @property
    def failures(self) -> list[Point]:
        """The worst first: a fault at the smallest size, or else the greatest slowdown."""
        failing = [point for point, own in self.findings.items() if own.fails]
        return sorted(failing, key=lambda p: (-(self.findings[p].excess or inf), p.size))

    def run(self, singles: Sequence[Point], sweeps: Sequence[Sweep]) -> None:
        scan, first = self.scan, sweeps[:_FIRST_SWEEPS]
        scan.sweep(first, _FINE)
        self._count(self._chosen(_FIRST_COUNTS))
        if self.failures:
            return
        scan.add(singles, Rank.FIELD)
        others, done = len(singles), len(first)
        most = _MAX_PLANS * (1 if self._op.is_compiled else _PORT_FACTOR)
        ops = len({sweep.base.other_op for sweep in sweeps})
        least = _MIN_SWEEPS + _SWEEPS_AN_OP * (ops - 1)
        while done < len(sweeps) and (done < least or len(scan.sides) - others < most):
            scan.sweep(sweeps[done : (done := done + _WAVE)], _COARSE)
        for number, sweep in enumerate(sweeps[:done]):
            if not number or len(scan.sides) - others < most + _PLANS_FOR_BLOCKS:
                scan.follow_blocks(sweep)
        self._count(self._chosen(_MAX_COUNTS + _FIRST_COUNTS * (ops - 1)))
        for _ in range(_CLIMBS):
            if not self.failures:
                self._count(self._near_peaks())

    def counterexamples(self) -> list[Point]:
        """The worst failure, and the ends of its range, which rule out other thresholds too."""
        worst = self.failures[0]
        while middles := self._between_failure_and_pass(worst.sweep):
            self._count(middles)
        own = [point for point in self.failures if point.sweep is worst.sweep]
        by_length = sorted(own, key=lambda point: point.length)
        others = [point for point in self.failures if point.sweep is not worst.sweep]
        return [*dict.fromkeys([worst, by_length[0], by_length[-1], *others[:1]])]

    def _between_failure_and_pass(self, sweep: Sweep) -> list[Point]:
        own = sorted((p for p in self.findings if p.sweep is sweep), key=lambda p: p.length)
        fails = [self.findings[point].fails for point in own]
        edges = [n for n, (one, other) in enumerate(pairwise(fails)) if one != other]
        wide = (n for n in edges[:1] + edges[1:][-1:] if own[n + 1].length > 1.02 * own[n].length)
        middles = (self.scan.between(own[n], own[n + 1]) for n in wide)
        return [point for point in middles if point and point not in self._asked]

    def _chosen(self, most: int) -> list[Point]:
        """Edges come first. Then the other ranks take turns, each in a fixed random order."""
        waiting: list[list[Point]] = [[] for _ in Rank]
        for point, rank in self.scan.ranks.items():
            if point in self._asked:
                continue
            if fault_of((sides := self.scan.sides[point])[1]):
                waiting[Rank.EDGE].append(point)
            elif differ(sides) or self._kernel_reads(point.sweep):
                waiting[rank].append(point)
            else:
                self.findings[point] = Finding(None, 1, 1, changed=False)
        if not self._op.is_compiled:
            return [*chain(*waiting)]
        # A count costs more the larger the size, and times then change more slowly.
        draw = random.Random(0).random
        for points in waiting:
            points.sort(key=lambda point: draw() * max(point.size / _CHEAP_SIZE, 1) ** 0.3)
        edges, *rest = waiting
        edges.sort(key=lambda point: not fault_of(self.scan.sides[point][1]))
        mixed = [point for turn in zip_longest(*rest) for point in turn if point]
        return [*edges[:most], *mixed[: max(most - len(edges), most // 2)]]

    def _kernel_reads(self, sweep: Sweep) -> bool:
        if sweep not in self._in_kernel:
            self._in_kernel[sweep] = self._op.kernel_reads(self._changes, sweep.base)
        return self._in_kernel[sweep]

    def _near_peaks(self) -> list[Point]:
        """Times have teeth between the counted sizes, so look closer where they near the limit."""
        near = [p for p, own in self.findings.items() if own.changed and own.excess > _NEAR_GUARD]
        peaks = sorted(near, key=lambda point: -self.findings[point].excess)[:_PEAKS]
        lines = self.scan.by_sweep([peak.sweep for peak in peaks])
        points = []
        for peak in peaks:
            at = (line := lines[peak.sweep]).index(peak)
            around = line[max(at - 2, 0) : at + 3]
            points += [*around, *filter(None, map(self.scan.between, around, around[1:]))]
        self.scan.add(points, None)
        return points

    def _count(self, points: Sequence[Point]) -> None:
        """The small ones first: they show where a kernel would loop for too long to be counted."""
        new = [point for point in dict.fromkeys(points) if point not in self._asked]
        self._asked.update(new)
        new.sort(key=lambda point: point.size)
        for _, band in groupby(new, key=self._band):
            wanted: list[Point] = []
            for point in band:
                fits = point.length <= self._longest.get(point.sweep, inf)
                if not fits and (fault := fault_of(self._plans.of(self._candidate, [point])[0])):
                    self.findings[point] = Finding(fault)
                (wanted if fits else self.too_long).append(point)
            self.findings |= (found := self._assessor.findings(self._candidate, wanted))
            for point, own in found.items():
                if self._op.is_compiled and own.calls > self._max_calls / _BAND**2:
                    self._longest[point.sweep] = point.length * self._max_calls / own.calls

    def _band(self, point: Point) -> int:
        return max(int(log(max(point.size, 1), _BAND)), 4) if self._op.is_compiled else 0
