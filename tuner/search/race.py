"""Measure candidates one workload at a time, and prune those unlikely to beat the incumbent.

A greedy race always measures the candidate with the most expected improvement, new or old. An
exhaustive one stays with each candidate until it has every time, or a measured workload rules it
out. So does a greedy one once no new candidate is left, or where each candidate costs a build.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from math import inf

from tuner.records import Candidate, Failure, Planned, Pruned, Request, Trial
from tuner.search.study import SearchStopped, SearchStudy
from tuner.search.surrogate import SurrogateSampler
from tuner.search.trial_table import Contender, TrialTable
from tuner.search.workloads import WorkloadSelector

_SWITCH_MARGIN = 0.6  # a change of candidate may cost a build, so it must gain clearly more
_MIN_IMPROVEMENT = 5e-4  # of an earlier trial, to be worth coming back to
_REVISIT_SHARE = 0.2  # of an exhaustive race's steps
_LAST_REVISITS = 40
_MAX_FREE_TRIALS = 64  # in one step, so that the caller can look at its clock


class Race:
    """Chooses each slot's next measurement. Greedy if `table` is the sampler's surrogate."""

    def __init__(
        self,
        study: SearchStudy,
        table: TrialTable,
        selector: WorkloadSelector,
        slots: int,
        max_trials: int,
        is_built: Callable[[Planned], bool] | None = None,
    ) -> None:
        """`is_built` is given where each candidate costs a build, and says whose is there."""
        self.swept = False  # whether every candidate has every time, or is ruled out
        self._study, self._table, self._selector = study, table, selector
        self._greedy: SurrogateSampler | None = None
        if isinstance(study.sampler, SurrogateSampler) and study.sampler.surrogate is table:
            self._greedy = study.sampler
        self._max_trials, self._builds = max_trials, is_built is not None
        self._is_built = is_built or (lambda _: True)
        self._active: list[Planned | None] = [None] * slots
        self._unswept: list[Planned] | None = None
        self._adopted: list[Planned] = []  # any of them may have been cut short
        self._reopened: dict[Candidate, list[Request]] = {}  # what each must measure again
        self._steps, self._revisits, self._last_revisits = 0, 0, _LAST_REVISITS
        self._begin(0)  # the current candidate

    @property
    def active(self) -> list[Planned]:
        return [planned for planned in self._active if planned]

    def requests(self, slots: Iterable[int]) -> dict[int, Request] | None:
        """What these free slots should measure next. None if that has to wait for the others."""
        requests, trials, reviewed = {}, len(self._table.trials), False
        for slot in slots:
            if not (reviewed or self._has_chosen(slot)):
                self._review()
                reviewed = True
            self._steps += 1
            if request := self._next(slot):
                self._selector.claim(request)
                requests[slot] = request
        going = bool(requests) or len(self._table.trials) > trials
        self.swept = not going and self._study.asked_for_all
        return requests if going else None

    def record(self, request: Request, outcome: float | Failure) -> None:
        self._selector.release(request)
        if not isinstance(outcome, Failure):
            return
        if not (outcome.kind == "spent" and self._selector.spent(request)):
            self._table.trials[request.planned.candidate] = outcome
            for slot, planned in enumerate(self._active):
                if planned and planned.candidate == request.planned.candidate:
                    self._move(slot, None)
            self._unswept = None  # another candidate may have been waiting for that plan

    def withdraw(self, request: Request) -> None:
        self._selector.release(request)

    def reopen(self, request: Request) -> None:
        """Measure this again before any new trial, as its outcome cannot be trusted."""
        planned = request.planned
        self._table.enter(planned.candidate)
        if request not in (waiting := self._reopened.setdefault(planned.candidate, [])):
            waiting.append(request)
        self._unswept = None

    def adopt(self, failures: Mapping[Candidate, Failure | None]) -> None:
        """Take up an earlier run's trials, as far as there is room. The cache has their times."""
        trials = self._table.trials
        new = [candidate for candidate in failures if candidate not in trials]
        self._study.enqueue_first(new := new[: self._max_trials - len(trials)])
        with suppress(SearchStopped):
            for _ in new:
                self._table.enter(self._study.ask())
        for candidate, failure in failures.items():
            if isinstance(planned := trials.get(candidate), Planned):
                if failure:
                    self.record(Request(planned, 0), failure)
                elif self._exhaustive:
                    self._adopted.append(planned)
        for candidate in filter(trials.__contains__, new):
            self._tell_if_known(candidate)
        self._unswept = None
        self._table.review(self.active)

    def finish(self) -> list[Trial]:
        """The trials with their latest scores, which noise may have moved since they were told."""
        trials = [*map(self._table.trial, self._table.trials)]
        for trial in trials:
            self._study.tell(trial)
        return trials

    def _has_chosen(self, slot: int) -> bool:
        return bool((active := self._active[slot]) and self._selector.chosen(active))

    def _review(self) -> None:
        self._table.review(self.active)
        if self._greedy:
            self._greedy.invalidate()
            hopeful = [each.planned for each in self._table.contenders if self._is_worthy(each)]
            kept = {planned.candidate for planned in (*hopeful, *self.active)}
            kept.update(self._table.incumbents())
            self._study.set_aside(kept, self._table.trial)

    def _next(self, slot: int) -> Request | None:
        selector, active = self._selector, self._active[slot]
        if active and (request := self._again(active.candidate)):
            return request
        if active and (request := selector.check(active) or selector.chosen(active)):
            return request
        if active and self._exhaustive and (request := selector.missing(active)):
            return request
        taken = {planned.candidate for planned in self.active}
        for candidate in [candidate for candidate in self._reopened if candidate not in taken]:
            if request := self._again(candidate):
                self._move(slot, request.planned)
                return request
        while self._adopted:
            if (adopted := self._adopted.pop()) not in self._active and (
                request := selector.missing(adopted)
            ):
                self._move(slot, adopted)
                return request
        for _ in range(_MAX_FREE_TRIALS):
            if len(self._table.trials) >= self._max_trials or self._study.exhausted:
                return self._sweep(slot) or self._help() or self._last_revisit(slot)
            if request := self._rather_revisit(slot):
                return request
            if (planned := self._begin(slot)) and (request := selector.missing(planned)):
                return request
        return None

    def _again(self, candidate: Candidate) -> Request | None:
        waiting = self._reopened.get(candidate)
        if waiting and not self._table.failed(waiting[0].planned):
            return waiting.pop(0)
        self._reopened.pop(candidate, None)
        return None

    @property
    def _exhaustive(self) -> bool:
        return self._builds or not self._greedy

    def _help(self) -> Request | None:
        """A slot with no candidate left of its own measures another's."""
        lacking = map(self._selector.missing, self.active if self._exhaustive else ())
        return next(filter(None, lacking), None)

    def _begin(self, slot: int) -> Planned | None:
        self._move(slot, None)
        try:
            candidate = self._study.ask()
        except SearchStopped:
            return None
        if isinstance(planned := self._table.enter(candidate), Failure):
            self._study.tell(Trial(candidate, planned))
            return None
        self._move(slot, planned)
        return planned

    def _rather_revisit(self, slot: int) -> Request | None:
        if self._greedy:
            next_best = inf if self._study.has_enqueued else self._greedy.next_improvement()
            return self._revisit(slot, next_best)
        spare = self._builds or self._revisits < _REVISIT_SHARE * self._steps
        allowed = self._selector.noisy and spare
        request = self._revisit(slot, 0) if allowed else None
        self._revisits += request is not None
        return request

    def _last_revisit(self, slot: int) -> Request | None:
        """With no trial left to begin, the incumbent gets all its times, and rivals a chance."""
        incumbent = self._table.incumbent
        if (
            incumbent
            and self._is_built(incumbent)
            and (request := self._selector.missing(incumbent))
        ):
            self._move(slot, incumbent)
            return request
        request = self._revisit(slot, 0) if self._last_revisits else None
        self._last_revisits -= request is not None
        return request

    def _revisit(self, slot: int, new_improvement: float) -> Request | None:
        """Measure an earlier trial again, if it has more expected improvement than a new one."""
        active, others = self._active[slot], self._active[:slot] + self._active[slot + 1 :]

        def improvement(contender: Contender) -> float:
            return contender.optimistic_improvement / (
                _SWITCH_MARGIN if contender.planned is active else 1
            )

        for contender in sorted(self._table.contenders, key=improvement, reverse=True):
            if improvement(contender) <= new_improvement:
                break
            worthy = self._is_worthy(contender) and contender.planned not in others
            worthy = worthy and self._is_built(contender.planned)
            if worthy and (request := self._selector.most_informative(contender.planned)):
                self._move(slot, contender.planned)
                return request
        return None

    def _is_worthy(self, contender: Contender) -> bool:
        """An exact time is measured once, so there optimism cannot cost many repeats."""
        if self._selector.noisy:
            return contender.expected_improvement > _MIN_IMPROVEMENT
        return contender.optimistic_improvement > _MIN_IMPROVEMENT

    def _sweep(self, slot: int) -> Request | None:
        """A prediction may put a candidate last, but only a measurement rules it out."""
        if not self._study.asked_for_all:
            return None
        if self._unswept is None:
            self._unswept = [row.planned for row in reversed(self._table.ranking())]
        planned = self._active[slot]
        while not (planned and (request := self._selector.missing(planned))):
            if not self._unswept:
                return None
            planned = self._unswept.pop()
            planned = planned if planned not in self._active and self._is_built(planned) else None
        self._move(slot, planned)
        return request

    def _move(self, slot: int, planned: Planned | None) -> None:
        if (active := self._active[slot]) and active is not planned:
            self._tell_if_known(active.candidate)
        self._active[slot] = planned

    def _tell_if_known(self, candidate: Candidate) -> None:
        """A trial that the race may come back to stays running until it ends."""
        trial = self._table.trial(candidate)
        if not isinstance(trial.outcome, Pruned) or trial.outcome.outside_guard:
            self._study.tell(trial)
