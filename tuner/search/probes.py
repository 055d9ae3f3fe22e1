"""Which measurement would say most about a candidate."""

from collections.abc import Hashable
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from tuner.records import Candidate, Planned, Request
from tuner.search.memo import Key
from tuner.search.prospects import RULED_OUT, Assessed, Prospects
from tuner.search.surrogate import Floats

_SURPRISE = 4  # standard deviations
_MIN_WORTH = 0.3  # of the workload that matters most, where that can be measured no more
_MAX_TIMES = 6  # of one cell
# A choice weighs every workload, so with very many it has to serve several measurements.
_FEW_WORKLOADS = 100
_WORKLOADS_FOR_EACH_MORE = 10  # beyond those
_TIMES_FOR_EACH_MORE = 3  # that the candidate has, so that a poor one still costs few


class _Chosen(NamedTuple):
    request: Request
    times: int  # that it had then


class Probes:
    def __init__(self, prospects: Prospects, noisy: bool) -> None:
        self.noisy = noisy
        self._prospects, self._cells = prospects, prospects.forecast.cells
        self._memo = self._cells.memo
        self._claimed: set[Hashable] = set()  # by a lane that is measuring it
        self._spent: set[Hashable] = set()
        self._chosen: dict[Candidate, list[_Chosen]] = {}  # the next is last
        self._expected: dict[Key, tuple[float, float]] = {}  # a log ratio, and its variance

    def claim(self, request: Request) -> None:
        self._claimed.add(self._memo.key(*request))

    def release(self, request: Request) -> None:
        self._claimed.discard(self._memo.key(*request))

    def spent(self, request: Request) -> bool:
        """The back end has no more samples for this. Returns whether it gave any."""
        self._spent.add(self._memo.key(*request))
        return bool(self._memo.times(*request))

    def missing(self, planned: Planned) -> Request | None:
        """A workload that has no time yet, unless one that has rules the candidate out."""
        requests = self._requests(planned)
        keys = (self._memo.key(*each) for each in requests)
        lacking = [key not in self._memo and key not in self._claimed for key in keys]
        if not any(lacking):
            return None
        assessed = self._prospects.assess([planned])
        if broken := _broken(assessed):
            # One noisy time could be a hiccup, of this candidate or of the current one.
            return self._again(requests[broken[0]]) if self.noisy and len(broken) == 1 else None
        worth = np.where(lacking, self._prospects.worth(assessed), -1)
        return self._worthiest(requests, assessed, worth)

    def most_telling(self, planned: Planned) -> Request | None:
        """It may be one more time of a workload, or of the current candidate there."""
        requests, assessed = self._requests(planned), self._prospects.assess([planned])
        every = self._prospects.worth(assessed)
        worth = every * [self._open(request, _MAX_TIMES) for request in requests]
        if worth.max() <= _MIN_WORTH * every.max() or _broken(assessed):
            return None
        return self._worthiest(requests, assessed, worth)

    def chosen(self, planned: Planned) -> Request | None:
        """The next of those that were chosen along with its last, until that is claimed."""
        queue = self._chosen.get(planned.candidate, [])
        while queue and not self._open(queue[-1].request, queue[-1].times + 1):
            queue.pop()
        return queue[-1].request if queue else None

    def check(self, planned: Planned) -> Request | None:
        """Repeat a first time that was far from its forecast, before it misleads the search."""
        for index in sorted({workload for workload, _ in self._expected}):
            request = Request(planned, index)
            key, times = self._memo.key(*request), self._memo.times(*request)
            if times and key in self._expected:
                mean, variance = self._expected[key]
                ratio = times[0] / self._memo.times(self._cells.current, request.workload)[0]
                deviation = sqrt(variance + 2 * self._prospects.forecast.noise**2)
                if abs(log(ratio) - mean) > _SURPRISE * deviation and (
                    again := self._again(request)
                ):
                    return again
                del self._expected[key]
        return None

    def _requests(self, planned: Planned) -> list[Request]:
        return [Request(planned, index) for index in self._cells.workloads]

    def _worthiest(self, requests: list[Request], assessed: Assessed, worth: Floats) -> Request:
        means, variances, counts = (each[0] for each in assessed.outlook)
        by_workloads = max(len(requests) - _FEW_WORKLOADS, 0) // _WORKLOADS_FOR_EACH_MORE
        more = min(by_workloads, int(np.count_nonzero(counts)) // _TIMES_FOR_EACH_MORE)
        best, *rest = np.argsort(-worth, kind="stable")[: 1 + more].tolist()
        places = [best, *(place for place in rest if worth[place] > 0)]
        for place in places:
            if self.noisy and not counts[place]:
                self._expected[self._memo.key(*requests[place])] = means[place], variances[place]
        first, *others = (self._less_known(requests[place]) for place in places)
        queue = [_Chosen(each, len(self._memo.times(*each))) for each in reversed(others)]
        self._chosen[requests[best].planned.candidate] = queue
        return first

    def _less_known(self, request: Request) -> Request:
        """A ratio is no surer than the current candidate's time."""
        current = Request(self._cells.current, request.workload)
        return current if self._open(current, len(self._memo.times(*request))) else request

    def _again(self, request: Request) -> Request | None:
        """Of the candidate or of the current one, until another time bears the typical one out."""
        alike = _SURPRISE * self._prospects.forecast.noise
        for each in (request, Request(self._cells.current, request.workload)):
            typical = self._memo.time(*each) or 1
            near = sum(abs(log(time / typical)) <= alike for time in self._memo.times(*each))
            if near < 2 and self._open(each, _MAX_TIMES):
                return each
        return None

    def _open(self, request: Request, most_times: int) -> bool:
        key = self._memo.key(*request)
        free = key not in self._claimed and key not in self._spent
        own = key == self._memo.owner(
            *request
        )  # a plan that was printed before is not timed again
        return free and own and len(self._memo.times(*request)) < most_times


def _broken(assessed: Assessed) -> list[int]:
    """The places of the workloads whose own times are outside the guard."""
    measured = assessed.outlook.counts[0] > 0
    return list(map(int, np.flatnonzero(measured & (assessed.chances[0] < RULED_OUT))))
