"""Search one measurement at a time, so that a poor candidate costs few of them.

A greedy race always measures whichever candidate promises most, new or old. A thorough one stays
with each candidate until it has every time, or a measured workload rules it out; so does a greedy
one once there is no new candidate left, or where each candidate costs a build.
"""

from collections.abc import Callable, Iterable, Mapping

from tuner.records import Candidate, Failure, Planned, Request, Trial
from tuner.search.guided import GuidedSampler
from tuner.search.probes import Probes
from tuner.search.standings import Contender, Standings
from tuner.search.study import Search

_LOYALTY = 0.6  # a change of candidate may cost a build, so it has to promise clearly more
_MIN_PROMISE = 5e-4  # of an earlier trial, to be worth coming back to
_REVISIT_SHARE = 0.2  # of a thorough race's steps
_LAST_REVISITS = 40
_MAX_FREE_TRIALS = 64  # in one step, so that the caller can look at its clock


class Race:
    """Each lane has one measurement in flight. It is greedy if the standings guide its sampler."""

    def __init__(
        self,
        search: Search,
        standings: Standings,
        probes: Probes,
        lanes: int,
        most_trials: int,
        at_hand: Callable[[Planned], bool] | None = None,
    ) -> None:
        """`at_hand` is given where each candidate costs a build, and says whose is still there."""
        self.swept = False  # whether every candidate has every time, or is ruled out
        self._search, self._standings, self._probes = search, standings, probes
        self._greedy: GuidedSampler | None = None
        if isinstance(search.sampler, GuidedSampler) and search.sampler.guide is standings:
            self._greedy = search.sampler
        self._most_trials, self._builds = most_trials, at_hand is not None
        self._at_hand = at_hand or (lambda _: True)
        self._present: list[Planned | None] = [None] * lanes
        self._unswept: list[Planned] | None = None
        self._adopted: list[Planned] = []  # any of them may have been cut short
        self._steps, self._revisits, self._last_revisits = 0, 0, _LAST_REVISITS
        self._begin(0)  # the current candidate

    @property
    def present(self) -> list[Planned]:
        return [planned for planned in self._present if planned]

    def requests(self, lanes: Iterable[int]) -> dict[int, Request] | None:
        """What these free lanes should measure next. None if that has to wait for the others."""
        requests, trials, reviewed = {}, len(self._standings.trials), False
        for lane in lanes:
            if not (reviewed or self._has_chosen(lane)):
                self._review()
                reviewed = True
            self._steps += 1
            if request := self._next(lane):
                self._probes.claim(request)
                requests[lane] = request
        going = bool(requests) or len(self._standings.trials) > trials
        self.swept = not going and self._search.sampler.used_up()
        return requests if going else None

    def ended(self, request: Request, outcome: float | Failure) -> None:
        self._probes.release(request)
        if not isinstance(outcome, Failure):
            return
        if not (outcome.kind == "spent" and self._probes.spent(request)):
            self._standings.trials[request.planned.candidate] = outcome
            for lane, planned in enumerate(self._present):
                if planned and planned.candidate == request.planned.candidate:
                    self._move(lane, None)
            self._unswept = None  # another candidate may have been waiting for that plan

    def withdraw(self, request: Request) -> None:
        self._probes.release(request)

    def adopt(self, failures: Mapping[Candidate, Failure | None]) -> None:
        """Take up an earlier run's trials, as far as there is room. The memo has their times."""
        trials = self._standings.trials
        new = [each for each in failures if each not in trials]
        self._search.sampler.put_first(new := new[: self._most_trials - len(trials)])
        for _ in new:
            self._standings.enter(*self._search.ask(1))
        for candidate, failure in failures.items():
            if isinstance(planned := trials.get(candidate), Planned):
                if failure:
                    self.ended(Request(planned, 0), failure)
                elif self._thorough:
                    self._adopted.append(planned)
        for candidate in new:
            self._search.tell(self._standings.trial(candidate))
        self._unswept = None
        self._standings.review(self.present)

    def finish(self) -> list[Trial]:
        for lane in range(len(self._present)):
            self._move(lane, None)
        return [self._standings.trial(candidate) for candidate in self._standings.trials]

    def _has_chosen(self, lane: int) -> bool:
        return bool((present := self._present[lane]) and self._probes.chosen(present))

    def _review(self) -> None:
        self._standings.review(self.present)
        if self._greedy:
            self._greedy.reconsider()

    def _next(self, lane: int) -> Request | None:
        probes, present = self._probes, self._present[lane]
        if present and (request := probes.check(present) or probes.chosen(present)):
            return request
        if present and self._thorough and (request := probes.missing(present)):
            return request
        while self._adopted:
            if (each := self._adopted.pop()) not in self._present and (
                request := probes.missing(each)
            ):
                self._move(lane, each)
                return request
        for _ in range(_MAX_FREE_TRIALS):
            if len(self._standings.trials) >= self._most_trials or self._search.sampler.used_up():
                return self._sweep(lane) or self._help() or self._last_revisit(lane)
            if request := self._rather_revisit(lane):
                return request
            if (planned := self._begin(lane)) and (request := probes.missing(planned)):
                return request
        return None

    @property
    def _thorough(self) -> bool:
        return self._builds or not self._greedy

    def _help(self) -> Request | None:
        """A lane with no candidate left of its own measures another's."""
        lacking = map(self._probes.missing, self.present if self._thorough else ())
        return next(filter(None, lacking), None)

    def _begin(self, lane: int) -> Planned | None:
        self._move(lane, None)
        [candidate] = self._search.ask(1)
        if isinstance(planned := self._standings.enter(candidate), Failure):
            self._search.tell(Trial(candidate, planned))
            return None
        self._move(lane, planned)
        return planned

    def _rather_revisit(self, lane: int) -> Request | None:
        if self._greedy:
            return self._revisit(lane, self._greedy.most_promise())
        spare = self._builds or self._revisits < _REVISIT_SHARE * self._steps
        allowed = self._probes.noisy and spare
        request = self._revisit(lane, 0) if allowed else None
        self._revisits += request is not None
        return request

    def _last_revisit(self, lane: int) -> Request | None:
        """No trial is left to begin. The leader gets all its times, and rivals a last chance."""
        leader = self._standings.leader
        if leader and self._at_hand(leader) and (request := self._probes.missing(leader)):
            self._move(lane, leader)
            return request
        request = self._revisit(lane, 0) if self._last_revisits else None
        self._last_revisits -= request is not None
        return request

    def _revisit(self, lane: int, new_promise: float) -> Request | None:
        """Measure the trial that promises most, if that is more than a new one does."""
        present, others = self._present[lane], self._present[:lane] + self._present[lane + 1 :]

        def promise(each: Contender) -> float:
            return each.bold_promise / (_LOYALTY if each.planned is present else 1)

        for each in sorted(self._standings.contenders, key=promise, reverse=True):
            if promise(each) <= new_promise:
                break
            # An exact time is measured once, so there the bold view cannot run up a long bill.
            hope = each.sober_promise if self._probes.noisy else each.bold_promise
            worthy = hope > _MIN_PROMISE and each.planned not in others
            worthy = worthy and self._at_hand(each.planned)
            if worthy and (request := self._probes.most_telling(each.planned)):
                self._move(lane, each.planned)
                return request
        return None

    def _sweep(self, lane: int) -> Request | None:
        """A forecast may put a candidate last, but only a measurement rules it out."""
        if not self._search.sampler.used_up():
            return None
        if self._unswept is None:
            self._unswept = [each.planned for each in reversed(self._standings.ranking())]
        planned = self._present[lane]
        while not (planned and (request := self._probes.missing(planned))):
            if not self._unswept:
                return None
            planned = self._unswept.pop()
            planned = planned if planned not in self._present and self._at_hand(planned) else None
        self._move(lane, planned)
        return request

    def _move(self, lane: int, planned: Planned | None) -> None:
        if (present := self._present[lane]) and present is not planned:
            self._search.tell(self._standings.trial(present.candidate))
        self._present[lane] = planned
