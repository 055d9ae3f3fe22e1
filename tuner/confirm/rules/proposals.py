"""The best rule that is safe as far as is known. Each that fails makes the next one better."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice, product
from math import expm1, isqrt, log1p

from tuner.confirm.finalists import FinalistResult
from tuner.confirm.robustness import RobustnessCheck
from tuner.confirm.rules.probes import Probes
from tuner.confirm.rules.sizes import Resizer
from tuner.errors import InputError
from tuner.measure.metrics import MetricGuard
from tuner.measure.problem import Problem
from tuner.piecewise import thresholds
from tuner.records import Candidate, Planned, Workload
from tuner.search.rules.table import Found, GainTable, Gap, Span
from tuner.search.run import SearchResult

_MAX_PROPOSALS, _MAX_PROPOSALS_ON_DEVICE = 24, 6
_MAX_STEPS, _MAX_MEASURED = 600, 80  # after either, only what is known to be safe is used
_MAX_TRIED = 4  # inputs for one size, as the program may not take the first
_LADDER = 4  # the ratio of the sizes that are timed below the smallest listed one
_NARROW, _LEAST_GAP = 2, 1.2  # as ratios of sizes
_MORE_PIECES = 2  # that are tried, to say whether `pieces` stands in the way

_log = logging.getLogger(__name__)


@dataclass
class _Check:
    """A question about one size that costs too much to ask of every candidate."""

    size: int
    is_safe: Callable[[Candidate], bool]
    searched: int | None = None  # its workload, if the table has times for it
    answers: dict[Candidate, bool] = field(default_factory=dict)


class RuleProposals:
    """For one run, whose space has a rule. Any method may raise `OutOfTime`."""

    def __init__(
        self,
        problem: Problem,
        search: SearchResult,
        robustness: RobustnessCheck | None,
        probes: Probes,
    ) -> None:
        space = problem.space
        assert space.rule is not None and search.baseline is not None
        self._problem, self._space, self._rule = problem, space, space.rule
        self._robustness, self._metrics = robustness, MetricGuard(problem, search.cache)
        self._table = GainTable(problem, search.cache, search.baseline, search.sound, search.noise)
        self._resizer, self._probes = Resizer(space), probes
        self._checks = [
            _Check(self._size_of(index), partial(self._holds, index), index)
            for index in (problem.searched_workloads if robustness or space.metrics else ())
        ]
        self._noise = search.noise
        self._most, self._steps, self._has_ladder = space.rule.pieces, count(), False

    def in_turn(self) -> Iterator[tuple[Candidate, float]]:
        """Each with its expected log score. One with a single piece is a plain candidate."""
        seen = set[Candidate]()
        for _ in range(
            _MAX_PROPOSALS if self._problem.backend.exact else _MAX_PROPOSALS_ON_DEVICE
        ):
            while (found := self._best(self._most)) and found.candidate in seen:
                self._most = len(found.pieces) - 1  # it failed, and at no size in particular
            if found is None:
                return
            seen.add(found.candidate)
            yield found.candidate, found.gain

    def simpler(self, candidate: Candidate) -> Planned | None:
        """The best with fewer pieces, if any gains enough."""
        found = self._best(len(thresholds(candidate)))
        planned = found and self._problem.plans.get(found.candidate)
        return planned if isinstance(planned, Planned) else None

    def learn(self, candidate: Candidate, result: FinalistResult) -> None:
        """From a finalist that did not pass."""
        if result.fault and result.fault.kind in ("wrong", "crash"):
            for piece in self._space.pieces(candidate):
                self._table.rule_out(piece)
        for index in result.barred:
            self._table.forbid(size := self._size_of(index), self._space.at(candidate, size))
            if self._robustness and self._space.workloads[index].holdout:
                self._checks.append(_Check(size, partial(self._holds, index)))
        for workload in result.refuted_on:
            try:
                size = self._rule.size_of(workload)
            except InputError:
                continue
            self._table.forbid(size, self._space.at(candidate, size))
            self._checks.append(_Check(size, partial(self._probes.is_safe, workload=workload)))

    def warn_of_pieces(self) -> None:
        """If more pieces than the space allows might gain clearly more."""
        pieces = self._rule.pieces
        allowed, more = (self._table.best(most) for most in (pieces, pieces + _MORE_PIECES))
        gain = (more.gain if more else 0) - max(allowed.gain if allowed else 0, 0)
        enough = 2 * log1p(self._space.min_gain) + self._noise
        if more and len(more.pieces) > pieces and gain >= enough:
            _log.warning(
                "%s: by the search's times, `pieces = %d` in [rule] might gain %.0f%% more; "
                "a range that keeps the current values is a piece too",
                self._space.name,
                len(more.pieces),
                100 * expm1(gain),
            )

    def _best(self, most: int) -> Found | None:
        """It takes all that is unknown for safe, and then asks about what the best one uses."""
        table, enough = self._table, log1p(self._space.min_gain)
        # Until the ladder is timed, the sizes below it take a piece, which may hide every gain.
        more = None if self._has_ladder else table.best(most + _MORE_PIECES)
        if more and more.gain >= enough:
            self._add_ladder()
        while most and (found := table.best(most)) and found.gain >= enough:
            if next(self._steps) >= _MAX_STEPS or self._probes.measured >= _MAX_MEASURED:
                table.close_all()
                if not found.open_gaps and not any(self._unasked(found)):
                    return found
                for check in self._checks:
                    table.allow_only(check.size, {c for c, safe in check.answers.items() if safe})
            elif all(self._ask(*question) for question in self._unasked(found)):
                if found.open_gaps:
                    self._split(found.open_gaps[0])
                elif not any(map(self._widen, found.pieces)):
                    return found
        return None

    def _unasked(self, found: Found) -> Iterator[tuple[_Check, Candidate]]:
        space = self._space
        for check, (own, low, high) in product(self._checks, found.pieces):
            is_new = low <= check.size <= high and own != space.at(space.current, check.size)
            if is_new and own not in check.answers:
                yield check, own

    def _ask(self, check: _Check, candidate: Candidate) -> bool:
        check.answers[candidate] = is_safe = check.is_safe(candidate)
        if not is_safe:
            self._table.forbid(check.size, candidate)
        if candidate in self._probes.faulty:
            self._table.rule_out(candidate)
        if not (is_safe or check.searched is None or self._space.metrics):
            self._table.forbid_alike(check.searched, candidate)
        return is_safe

    def _holds(self, index: int, candidate: Candidate) -> bool:
        """What a listed workload's time does not show: its metrics, and other calibrations."""
        planned = self._problem.plans.get(candidate)
        if not isinstance(planned, Planned) or self._metrics.is_broken(planned, [index]):
            return False
        return not self._robustness or self._robustness.keeps_guard(candidate, index)

    def _split(self, gap: Gap, widens: Candidate | None = None) -> None:
        low, high = gap
        if not self._add(self._resizer.near(_round_middle(low, high), low + 1, high - 1), widens):
            self._table.close(gap)

    def _widen(self, piece: Span) -> bool:
        """Time a size beside a narrow piece, whose gain would serve its listed size alone."""
        own, low, high = piece
        if own == self._space.at(self._space.current, high) or high >= _NARROW * low:
            return False
        for gap in self._table.gaps_beside(piece):
            if gap[1] > _LEAST_GAP * gap[0]:
                self._split(gap, own)
                return True
        return False

    def _add_ladder(self) -> None:
        """Small sizes cost little, and timing them saves the piece that would keep current."""
        self._has_ladder, size = True, self._table.sizes[0]
        if size > 1 and self._add([self._resizer.smallest()]):
            self._table.start_at_smallest()
            least = self._table.sizes[0]
            while (size := size // _LADDER) > least:
                self._add(self._resizer.near(size, least + 1, size))

    def _add(self, inputs: Iterable[Sequence[Workload]], widens: Candidate | None = None) -> bool:
        """Take the first input that can be timed as a size of the table."""
        for on_socs in islice(inputs, _MAX_TRIED):
            if on_socs and all(map(self._probes.can_time, on_socs)):
                self._table.add(size := self._rule.size_of(on_socs[0]), widens)
                self._checks += [
                    _Check(size, partial(self._probes.is_safe, workload=w)) for w in on_socs
                ]
                return True
        return False

    def _size_of(self, index: int) -> int:
        return self._rule.size_of(self._space.workloads[index])


def _round_middle(low: int, high: int) -> int:
    """It may become a threshold, which should read well."""
    middle = min(max(isqrt(low * high), low + 1), high - 1)
    reach, step = min(middle - low, high - middle) // 2, 1 << middle.bit_length()
    while abs(round(middle / step) * step - middle) > reach:
        step //= 2
    return round(middle / step) * step
