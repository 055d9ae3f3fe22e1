"""Search one measurement at a time, so that a poor candidate costs few of them.

A greedy race always measures whichever candidate promises most, new or old. A thorough one stays
with each candidate until it has every time, or a measured workload rules it out; so does a greedy
one once there is no new candidate left.
"""

from tuner.records import Failure, Planned, Request, Trial
from tuner.search.guided import GuidedSampler
from tuner.search.probes import Probes
from tuner.search.standings import Contender, Standings
from tuner.search.study import Search

_LOYALTY = 0.6  # a change of candidate may cost a build, so it has to promise clearly more
_LEAST_PROMISE = 5e-4  # of an earlier trial, to be worth coming back to
_REVISIT_SHARE = 0.2  # of a thorough race's steps
_LAST_REVISITS = 40
_MOST_FREE_TRIALS = 64  # in one step, so that the caller can look at its clock


class Race:
    """Each lane is a device. It is greedy if the standings guide its sampler."""

    def __init__(
        self, search: Search, standings: Standings, probes: Probes, lanes: int, most_trials: int
    ) -> None:
        self.swept = False  # whether every candidate has every time, or is ruled out
        self._search, self._standings, self._probes = search, standings, probes
        self._greedy: GuidedSampler | None = None
        if isinstance(search.sampler, GuidedSampler) and search.sampler.guide is standings:
            self._greedy = search.sampler
        self._most_trials = most_trials
        self._present: list[Planned | None] = [None] * lanes
        self._unswept: list[Planned] | None = None
        self._steps, self._revisits, self._last_revisits = 0, 0, _LAST_REVISITS
        self._begin(0)  # the current candidate

    def requests(self) -> list[Request | None] | None:
        """What each lane should measure next. None once the race is over."""
        self._steps += 1
        self._standings.review([planned for planned in self._present if planned])
        self._probes.new_step()
        if self._greedy:
            self._greedy.reconsider()
        requests, trials = [], len(self._standings.trials)
        for lane in range(len(self._present)):
            requests.append(request := self._next(lane))
            if request:
                self._probes.claim(request)
        if any(requests) or len(self._standings.trials) > trials:
            return requests
        self.swept = self._search.sampler.used_up()
        return None

    def failed(self, lane: int, request: Request, failure: Failure) -> None:
        if not (failure.kind == "spent" and self._probes.spent(request)):
            self._standings.trials[request.planned.candidate] = failure
            self._move(lane, None)
            self._unswept = None  # another candidate may have been waiting for that plan

    def finish(self) -> list[Trial]:
        for lane in range(len(self._present)):
            self._move(lane, None)
        return [self._standings.trial(candidate) for candidate in self._standings.trials]

    def _next(self, lane: int) -> Request | None:
        probes, present = self._probes, self._present[lane]
        if present and (request := probes.check(present)):
            return request
        if present and not self._greedy and (request := probes.missing(present)):
            return request
        for _ in range(_MOST_FREE_TRIALS):
            if len(self._standings.trials) >= self._most_trials or self._search.sampler.used_up():
                return self._sweep(lane) or self._last_revisit(lane)
            if request := self._rather_revisit(lane):
                return request
            if (planned := self._begin(lane)) and (request := probes.missing(planned)):
                return request
        return None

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
        allowed = self._probes.noisy and self._revisits < _REVISIT_SHARE * self._steps
        request = self._revisit(lane, 0) if allowed else None
        self._revisits += request is not None
        return request

    def _last_revisit(self, lane: int) -> Request | None:
        """No trial is left to begin. The leader gets all its times, and rivals a last chance."""
        if (leader := self._standings.leader) and (request := self._probes.missing(leader)):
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
            worthy = hope > _LEAST_PROMISE and each.planned not in others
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
            planned = None if planned in self._present else planned
        self._move(lane, planned)
        return request

    def _move(self, lane: int, planned: Planned | None) -> None:
        if (present := self._present[lane]) and present is not planned:
            self._search.tell(self._standings.trial(present.candidate))
        self._present[lane] = planned
