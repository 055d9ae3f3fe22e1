"""What each candidate gains at each size, where it is safe, and the best rule that follows."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from math import inf, log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.measure.cache import TimingCache
from tuner.measure.problem import Problem
from tuner.piecewise import rule_of, thresholds
from tuner.records import Candidate, Planned
from tuner.score import Baseline, Floats, distance
from tuner.search.rules.segmentation import FORBIDDEN, Segmentation, best_segmentations

Bools = NDArray[np.bool_]
Gap = tuple[int, int]
"""Two neighbouring sizes that were timed. It stands for those between them."""

CHANGE_SHARE = 0.5  # of `min_gain`, that a piece must gain over keeping the current values
# As gains, these only break ties.
_CHANGE_COST, _WIDENING_GAIN, _OPEN_GAP_COST = 1e-9, 1e-7, 1e-6
_CAUTION = 0.5  # standard deviations that a noisy gain is taken down by


class Span(NamedTuple):
    """The sizes at which a piece's values must be safe: its own, out to timed ones."""

    candidate: Candidate
    low: float
    high: float


class Found(NamedTuple):
    """A rule, or with one piece a plain candidate."""

    candidate: Candidate
    gain: float  # its expected log score
    pieces: Sequence[Span]
    open_gaps: Sequence[Gap]  # where it counts on a candidate that is safe on one side only


class GainTable:
    """A row for each candidate. Its cells are the timed sizes, and the gaps around them.

    A candidate is safe in a gap if it is on both sides. Beyond the ends, only current is, and a
    candidate that is safe at every size.
    """

    def __init__(
        self,
        problem: Problem,
        cache: TimingCache,
        base: Baseline,
        tried: Iterable[Planned],
        noise: float,
        optimism: float = 0,
    ) -> None:
        """With `optimism`, each noisy time counts as so many standard deviations shorter."""
        space = self._space = problem.space
        assert space.rule is not None
        self._rule, self._workloads = space.rule, problem.searched_workloads
        self._sizes = np.array([space.rule.size_of(space.workloads[n]) for n in self._workloads])
        self._currents = space.pieces(space.current)
        rows = self._distinct(cache, tried)
        self._rows = {candidate: row for row, candidate in enumerate(rows)}
        self._candidates, fixed = [*rows], [*map(self._fixed, rows)]
        self._groups = np.cumsum([0, *(one != other for one, other in pairwise(fixed))])
        moves = np.array([min(distance(own, now) for now in self._currents) for own in rows])
        self._costs = _CHANGE_COST * (1 + moves[:, 0] + moves[:, 1] / (1 + moves[:, 1]))

        now = np.array(cache.known(problem.current, self._workloads), dtype=float)
        self._ratios = np.log(np.array([times for _, times in rows.values()], dtype=float) / now)
        errors = np.zeros_like(self._ratios)
        for row, (planned, _) in enumerate(rows.values() if noise else ()):
            if planned:
                errors[row] = noise * self._error_shares(cache, planned, problem.current)
        for column, size in enumerate(self._sizes.tolist()):
            in_force = self._in_force(size)
            self._ratios[in_force, column] = errors[in_force, column] = 0
        # A noisy time near the limit would take confirmation too many pairs.
        margins = log1p(space.max_slowdown) / 2 * (errors > 0)
        limits = np.log(np.array(base.limits) / base.times)
        self._safe = self._ratios - optimism * errors <= limits - margins
        self._doubtful = np.abs(self._ratios - limits + margins) < errors  # by row and workload
        weights = np.array(base.weights) / sum(base.weights)
        self._gains = np.nan_to_num(((optimism - _CAUTION) * errors - self._ratios) * weights)

        self._least = 1  # no workload is smaller, unless it is empty
        self._closed: set[Gap] = set()
        self._can_time = True
        self._added: set[int] = set()
        self._widened: dict[int, Candidate] = {}
        self._forbidden: dict[int, Bools] = {}

    @property
    def sizes(self) -> list[int]:
        """Those that are timed."""
        return sorted({*self._sizes.tolist(), *self._added})

    def add(self, size: int, widens: Candidate | None = None) -> None:
        """All count as safe there, until they are forbidden. The piece of `widens` takes it."""
        self._added.add(size)
        if widens is not None:
            self._widened[size] = widens

    def start_at_smallest(self) -> None:
        """Take it that no input is smaller than the smallest timed size."""
        self._least = self.sizes[0]

    def close(self, gap: Gap) -> None:
        """No size in it can be timed."""
        self._closed.add(gap)

    def close_all(self) -> None:
        self._can_time = False

    def gaps_beside(self, piece: Span) -> list[Gap]:
        """Those into which it could grow. One that starts at the smallest input has none."""
        beside = (
            gap for gap in pairwise(self.sizes) if piece.low == gap[1] or piece.high == gap[0]
        )
        return [gap for gap in beside if gap not in self._closed and piece.low > self._least]

    def is_doubtful(self, candidate: Candidate, workload: int) -> bool:
        """Whether noise could put it on either side of the guard."""
        return bool(self._doubtful[self._rows[candidate], self._workloads.index(workload)])

    def forbid(self, size: int, candidate: Candidate) -> None:
        if candidate in self._rows:
            self._forbidden_at(size)[self._rows[candidate]] = True

    def rule_out(self, candidate: Candidate) -> None:
        """At every size, unless it is current's."""
        for size in () if candidate in self._currents else (0, *self.sizes):
            self.forbid(size, candidate)

    def forbid_alike(self, workload: int, candidate: Candidate) -> None:
        """With all that take its time on a searched workload, or lose still more."""
        column = self._workloads.index(workload)
        ratios = self._ratios[:, column]
        own = ratios[self._rows[candidate]]
        alike = ratios >= own if own > 0 else ratios == own if own else False
        self._forbidden_at(int(self._sizes[column]))[alike] = True

    def allow_only(self, size: int, candidates: Collection[Candidate]) -> None:
        others = np.array([candidate not in candidates for candidate in self._candidates])
        self._forbidden_at(size)[others & ~self._in_force(size)] = True

    def best(self, most: int) -> Found | None:
        """Of up to `most` pieces, of which each further one earns `min_gain`."""
        edges = sorted({*self.sizes, *self._current_edges()})
        gains, is_open = self._cells(edges)
        price = log1p(self._space.min_gain)
        costs = np.full(len(gains), price * CHANGE_SHARE)
        costs[[self._rows[own] for own in self._currents]] = 0
        found = best_segmentations(gains, costs, self._groups, most)
        best = max(
            filter(None, found), key=lambda f: f.gain - price * len(f.segments), default=None
        )
        return best and self._found(best, edges, is_open)

    def _found(self, best: Segmentation, edges: Sequence[int], is_open: Bools) -> Found:
        ends = [size for edge in edges for size in (edge - 1, edge)]
        pieces = [
            (ends[last] if last < len(ends) else None, self._candidates[row])
            for row, _, last in best.segments
        ]
        gaps = [
            (edges[cell // 2 - 1], edges[cell // 2])
            for row, first, last in best.segments
            for cell in range(first, last + 1)
            if is_open[row, cell]
        ]
        timed, ups = [-inf, *self.sizes, inf], [inf if end is None else end for end, _ in pieces]
        spans = [
            Span(own, timed[bisect_right(timed, below + 1) - 1], timed[bisect_left(timed, up_to)])
            for (_, own), below, up_to in zip(pieces, [-1, *ups], ups, strict=False)
        ]
        return Found(rule_of(pieces), best.gain, spans, gaps)

    def _cells(self, edges: Sequence[int]) -> tuple[Floats, Bools]:
        """Each cell's gain, and whether it is an open gap. Even cells are gaps."""
        timed = self.sizes
        safe_at = {size: self._safe_at(size) for size in timed}
        everywhere = np.logical_and.reduce(
            [*safe_at.values(), *map(np.invert, self._forbidden.values())]
        )

        def safe_around(size: float) -> Bools:
            above = bisect_left(timed, size)
            inside = 0 < above < len(timed)
            both = safe_at[timed[above - 1]] & safe_at[timed[above]] if inside else everywhere
            return both | self._in_force(size)

        shape = len(self._candidates), 2 * len(edges) + 1
        gains, safe = np.zeros(shape, order="F"), np.zeros(shape, dtype=bool, order="F")
        is_open, in_force = np.zeros_like(safe), np.zeros_like(safe)
        for number, size in enumerate(edges):
            safe[:, 2 * number + 1] = safe_at[size] if size in safe_at else safe_around(size)
            gains[:, 2 * number + 1] = self._gains[:, self._sizes == size].sum(axis=1)
            in_force[:, 2 * number : 2 * number + 2] = self._in_force(size)[:, None]
        for number, (low, high) in enumerate(pairwise(edges), start=1):
            below, above = safe[:, 2 * number - 1], safe[:, 2 * number + 1]
            safe[:, 2 * number] = above if high == low + 1 else below & above
            if self._can_time and high > low + 1 and (low, high) not in self._closed:
                is_open[:, 2 * number] = below ^ above
        safe[:, 0] = safe[:, 1] if edges[0] <= self._least else safe_around(0)
        safe[:, -1], in_force[:, -1] = safe_around(inf), self._in_force(inf)
        for size, rows in self._forbidden.items():
            cell = 2 * bisect_left(edges, size) + (size in edges)
            safe[rows, cell] = is_open[rows, cell] = False
        for size, candidate in self._widened.items():
            gains[self._rows[candidate], 2 * edges.index(size) + 1] += _WIDENING_GAIN
        gains -= self._costs[:, None] * ~in_force + _OPEN_GAP_COST * is_open
        return np.where(safe | is_open, gains, FORBIDDEN), is_open

    def _safe_at(self, size: int) -> Bools:
        safe = self._safe[:, self._sizes == size].all(axis=1)
        return np.asarray(safe & ~self._forbidden[size] if size in self._forbidden else safe)

    def _forbidden_at(self, size: int) -> Bools:
        return self._forbidden.setdefault(size, np.zeros(len(self._candidates), dtype=bool))

    def _in_force(self, size: float) -> Bools:
        """The row of the values that the source has for this size."""
        rows = np.zeros(len(self._candidates), dtype=bool)
        rows[self._rows[self._space.at(self._space.current, size)]] = True
        return rows

    def _current_edges(self) -> list[int]:
        return [size for end in thresholds(self._space.current) for size in (end, end + 1)]

    def _fixed(self, candidate: Candidate) -> Candidate:
        """The values that all pieces must share."""
        named = self._space.named(candidate)
        return tuple(value for key, value in named.items() if key not in self._rule.keys)

    def _distinct(
        self, cache: TimingCache, tried: Iterable[Planned]
    ) -> dict[Candidate, tuple[Planned | None, Sequence[float | None]]]:
        """By group. Of those with the same plans, the one nearest to current stands for all."""
        current, every = self._space.current, range(len(self._space.workloads))
        rows: dict[Candidate, tuple[Planned | None, Sequence[float | None]]] = {
            own: (None, [None] * len(self._workloads)) for own in self._currents
        }
        seen = set[object]()
        for planned in sorted(
            tried, key=lambda each: distance(each.candidate, self._currents[-1])
        ):
            if (own := planned.candidate) == current and len(self._currents) > 1:
                continue
            plans = self._fixed(own), *(cache.key(planned, n)[1] for n in every)
            if plans not in seen or own in rows:
                seen.add(plans)
                rows[own] = planned, cache.known(planned, self._workloads)
        groups = {fixed: n for n, fixed in enumerate(dict.fromkeys(map(self._fixed, rows)))}
        return dict(sorted(rows.items(), key=lambda row: groups[self._fixed(row[0])]))

    def _error_shares(self, cache: TimingCache, planned: Planned, current: Planned) -> Floats:
        """Of one time's noise, in each ratio. With current's plan, the ratio is exact."""
        return np.sqrt(
            [
                sum(1 / max(len(cache.times(side, n)), 1) for side in (planned, current))
                * (cache.owner(planned, n) != cache.owner(current, n))
                for n in self._workloads
            ]
        )
