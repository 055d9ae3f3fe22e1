"""Select the workload whose time would say most about a candidate."""

from collections.abc import Hashable
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from tuner.measure.cache import Key
from tuner.records import Candidate, Planned, Request
from tuner.score import Floats
from tuner.search.model import RULED_OUT, Acquisition, Assessment

_SURPRISE = 4  # standard deviations
_MIN_INFORMATION = 0.3  # of the workload that matters most, where that can be measured no more
_MAX_TIMES = 6  # of one cell
# A choice weighs every workload, so with very many it has to serve several measurements.
_FEW_WORKLOADS = 100
_WORKLOADS_FOR_EACH_MORE = 10  # beyond those
_TIMES_FOR_EACH_MORE = 3  # that the candidate has, so that a poor one still costs few


class _Chosen(NamedTuple):
    request: Request
    times: int  # that it had then


class WorkloadSelector:
    """Chooses a candidate's next workload, and when a noisy time needs repeating."""

    def __init__(self, acquisition: Acquisition, noisy: bool) -> None:
        self.noisy = noisy
        self._acquisition, self._cells = acquisition, acquisition.model.cells
        self._cache = self._cells.cache
        self._claimed: set[Hashable] = set()  # by a slot that is measuring it
        self._spent: set[Hashable] = set()
        self._chosen: dict[Candidate, list[_Chosen]] = {}  # the next is last
        self._expected: dict[Key, tuple[float, float]] = {}  # a log ratio, and its variance

    def claim(self, request: Request) -> None:
        self._claimed.add(self._cache.key(*request))

    def release(self, request: Request) -> None:
        self._claimed.discard(self._cache.key(*request))

    def spent(self, request: Request) -> bool:
        """The back end has no more samples for this. Returns whether it gave any."""
        self._spent.add(self._cache.key(*request))
        return bool(self._cache.times(*request))

    def missing(self, planned: Planned) -> Request | None:
        """A workload that has no time yet, unless one that has rules the candidate out."""
        requests = self._requests(planned)
        keys = (self._cache.key(*request) for request in requests)
        lacking = [key not in self._cache and key not in self._claimed for key in keys]
        if not any(lacking):
            return None
        assessment = self._acquisition.assess([planned])
        if not assessment.prediction.metric_chances.all():
            return None
        if broken := _broken(assessment):
            # One noisy time could be an outlier, of this candidate or of the current one.
            return self._again(requests[broken[0]]) if self.noisy and len(broken) == 1 else None
        information = np.where(lacking, self._acquisition.information(assessment), -1)
        return self._best_of(requests, assessment, information)

    def most_informative(self, planned: Planned) -> Request | None:
        """The measurement that tells most. It may be a repeat, or of the current candidate."""
        requests, assessment = self._requests(planned), self._acquisition.assess([planned])
        every = self._acquisition.information(assessment)
        information = every * [self._open(request, _MAX_TIMES) for request in requests]
        if information.max() <= _MIN_INFORMATION * every.max() or _broken(assessment):
            return None
        return self._best_of(requests, assessment, information)

    def chosen(self, planned: Planned) -> Request | None:
        """The next request that was queued for a candidate, until a slot claims it."""
        queue = self._chosen.get(planned.candidate, [])
        while queue and not self._open(queue[-1].request, queue[-1].times + 1):
            queue.pop()
        return queue[-1].request if queue else None

    def check(self, planned: Planned) -> Request | None:
        """Repeat a first time that was far from its prediction, before it misleads the search."""
        if self.noisy and self._cells.times_all and (again := self._after_hiccup(planned)):
            return again
        for index in sorted({workload for workload, _ in self._expected}):
            request = Request(planned, index)
            key, times = self._cache.key(*request), self._cache.times(*request)
            if times and key in self._expected:
                mean, variance = self._expected[key]
                ratio = times[0] / self._cache.times(self._cells.current, request.workload)[0]
                deviation = sqrt(variance + 2 * self._acquisition.model.noise**2)
                if abs(log(ratio) - mean) > _SURPRISE * deviation and (
                    again := self._again(request)
                ):
                    return again
                del self._expected[key]
        return None

    def _after_hiccup(self, planned: Planned) -> Request | None:
        """Of the many times of one run, a few may well be outliers that break the guard."""
        requests, assessment = self._requests(planned), self._acquisition.assess([planned])
        broken, means = _broken(assessment), assessment.prediction.means[0]
        doubted = broken and np.median(means) < 0 and assessment.prediction.metric_chances.all()
        return self._again(requests[broken[0]]) if doubted else None

    def _requests(self, planned: Planned) -> list[Request]:
        return [Request(planned, index) for index in self._cells.workloads]

    def _best_of(
        self, requests: list[Request], assessment: Assessment, information: Floats
    ) -> Request:
        means, variances, counts, _ = (values[0] for values in assessment.prediction)
        by_workloads = max(len(requests) - _FEW_WORKLOADS, 0) // _WORKLOADS_FOR_EACH_MORE
        more = min(by_workloads, int(np.count_nonzero(counts)) // _TIMES_FOR_EACH_MORE)
        # Rounded, so that the last bits, which differ between processors, break no tie.
        order = np.argsort(-information.astype(np.float32), kind="stable")
        best, *rest = order[: 1 + more].tolist()
        positions = [best, *(position for position in rest if information[position] > 0)]
        for position in positions:
            if self.noisy and not counts[position]:
                self._expected[self._cache.key(*requests[position])] = (
                    means[position],
                    variances[position],
                )
        first, *others = (self._less_known(requests[position]) for position in positions)
        queue = [
            _Chosen(request, len(self._cache.times(*request))) for request in reversed(others)
        ]
        self._chosen[requests[best].planned.candidate] = queue
        return first

    def _less_known(self, request: Request) -> Request:
        """A ratio is no surer than the current candidate's time."""
        current = Request(self._cells.current, request.workload)
        return current if self._open(current, len(self._cache.times(*request))) else request

    def _again(self, request: Request) -> Request | None:
        """A repeat of either side, until a second time agrees with the typical one."""
        alike = _SURPRISE * self._acquisition.model.noise
        for side in (request, Request(self._cells.current, request.workload)):
            typical = self._cache.time(*side) or 1
            near = sum(abs(log(time / typical)) <= alike for time in self._cache.times(*side))
            if near < 2 and self._open(side, _MAX_TIMES):
                return side
        return None

    def _open(self, request: Request, max_times: int) -> bool:
        key = self._cache.key(*request)
        free = key not in self._claimed and key not in self._spent
        # A plan that was printed before is not timed again.
        own = key == self._cache.owner(*request)
        return free and own and len(self._cache.times(*request)) < max_times


def _broken(assessment: Assessment) -> list[int]:
    """The positions of the workloads whose measured times are outside the guard."""
    measured = assessment.prediction.counts[0] > 0
    return list(map(int, np.flatnonzero(measured & (assessment.chances[0] < RULED_OUT))))
