"""The strategy for device time: keep every slot busy with what a race asks for."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from math import ceil, inf, log1p
from typing import NamedTuple

from tuner.errors import OutOfTime
from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard
from tuner.records import Candidate, Failure, JobResult, Planned, Request, Trial
from tuner.score import Baseline
from tuner.search.features import FeatureTable
from tuner.search.model import Acquisition, SurrogateModel
from tuner.search.race import Race
from tuner.search.ranks import RankSurrogate
from tuner.search.strategy import (
    Ranking,
    SearchOptions,
    confirmation_seconds,
    enqueue_modelled,
    new_study,
)
from tuner.search.trial_table import TrialTable
from tuner.search.workloads import WorkloadSelector

_NOISE_PROBES = 3
_MAX_RUNS = 81  # for one request with its controls, should it take that to explain a failure
_MIN_FOR_LAST_CONTROL = 10  # measurements; a smaller budget goes to candidates alone
_PATIENCE = 2  # work in flight at the search's end gets this many times the longest so far


class _InFlight(NamedTuple):
    slot: int
    request: Request
    cost: int  # the most measurements that it can take


class Racing:
    """The `Strategy` that measures what a `Race` asks for, on all devices, within the budgets."""

    def __init__(self, evaluator: Evaluator, base: Baseline, options: SearchOptions) -> None:
        problem, space = evaluator.problem, evaluator.problem.space
        self._evaluator, self._problem, self._options = evaluator, problem, options
        self._noisy, self._base = not problem.backend.exact, base
        self._model = SurrogateModel(
            FeatureTable(problem, evaluator.cache), MetricGuard(problem, evaluator.cache)
        )
        acquisition = Acquisition(self._model, base)
        self._table = TrialTable(acquisition, base, problem.plans)
        by_score = len(problem.searched_workloads) == 1 and space.op is None
        surrogate = RankSurrogate(space.constants) if by_score else self._table
        self._study = new_study(problem, options, surrogate)
        unbuilt = *evaluator.runtime_constants, *problem.backend.run_constants
        one_build = all(c.key in unbuilt or len(c.values) == 1 for c in space.constants)
        rebuilds = space.tree and space.command and space.command.build and not one_build
        self._race = Race(
            self._study,
            self._table,
            WorkloadSelector(acquisition, self._noisy),
            evaluator.devices.slots,
            options.max_trials,
            evaluator.needs_no_rebuild if rebuilds else None,
        )
        self._in_flight: dict[Future[JobResult], _InFlight] = {}
        self._was_cut = False
        self._stale: dict[Request, bool] = {}  # whether it is promising
        self._reopened: set[Request] = set()
        self._timed_out: dict[Request, float] = {}  # after how many seconds; inf once repeated

    @property
    def whole_space(self) -> bool:
        return self._race.swept

    @property
    def noise(self) -> float:
        return self._model.noise

    def steps(self) -> Iterator[tuple[int, Candidate]]:
        """Run the race. A resumed one is answered from the log while it asks as it did before.

        So a seed still gives one verdict. Where it asks for something new, as several slots always
        would, it takes up the rest of the log at once.
        """
        if self._noisy and self._options.max_trials > 1:
            self._probe_noise()
        enqueue_modelled(self._study, self._evaluator, self._base, self._options)
        if self._evaluator.devices.slots > 1:
            self._take_up_log()
        while True:
            requests = self._next_requests()
            if not self._in_flight and (requests is None or self._leaves_log(requests)):
                over = requests is None or self._options.resumed_finalists is not None
                if over or self._evaluator.log.earlier.has_any("search"):
                    for request in (requests or {}).values():
                        self._race.withdraw(request)
                    self._take_up_log()
                    if over:
                        return
                    continue
            self._submit(requests or {})
            self._collect(block=requests != {})
            yield len(self._table.trials), self._table.incumbents()[0]

    def finish(self) -> tuple[Sequence[Trial], Ranking]:
        trials, ranking = self._race.finish(), self._table.finalists(self._problem.space.min_gain)
        self._study.close()
        # The budget may have ended before a stale time, which may flatter, was taken again.
        if doubted := {r.planned.candidate for r in self._still_stale() if not self._stale[r]}:
            enough = log1p(self._problem.space.min_gain)
            ranking.sort(key=lambda entry: (entry[1] < enough, entry[0] in doubted))
        if self._noisy and (resumed := self._options.resumed_finalists):
            rest = [entry for entry in ranking if entry[0] not in resumed]
            ranking = [*((candidate, inf) for candidate in resumed), *rest]
        return trials, ranking

    def _probe_noise(self) -> None:
        """Without a few repeats, noise could not be told from a broken guard."""
        workloads, current = self._problem.searched_workloads, self._problem.current
        runs = ceil(_NOISE_PROBES / len(workloads)) if self._problem.backend.times_all else None
        count = int(min(runs or _NOISE_PROBES, self._evaluator.remaining // 4))
        spread = (workloads[n * len(workloads) // count] for n in range(count))
        self._evaluator.measure([[Request(current, self._problem.run_on(n))] for n in spread])

    @property
    def _room(self) -> float:
        return self._evaluator.remaining - sum(job.cost for job in self._in_flight.values())

    @property
    def _free_slots(self) -> list[int]:
        busy = {job.slot for job in self._in_flight.values()}
        return [slot for slot in range(self._evaluator.devices.slots) if slot not in busy]

    def _next_requests(self) -> dict[int, Request] | None:
        """Requests by slot. None if nothing can start until a job ends, or at all."""
        evaluator, room, free = self._evaluator, self._room, self._free_slots
        if room < 1 or self._was_cut or not free:
            return None
        free = free[: int(min(room, len(free)))]
        if evaluator.time.search_is_over(confirmation_seconds(evaluator)):
            return self._control(free[0], last=True)
        last = evaluator.remaining == 1 and evaluator.count >= _MIN_FOR_LAST_CONTROL
        if control := self._control(free[0], last):
            return control | ((free[1:] and self._race.requests(free[1:])) or {})
        requests = self._race.requests(free)
        if requests is None and not self._in_flight and (waiting := self._still_stale()):
            self._reopen(request for request in waiting if request not in self._reopened)
            requests = self._race.requests(free)
        return self._control(free[0], last=True) if requests is None else requests

    def _control(self, slot: int, last: bool) -> dict[int, Request] | None:
        """A run of the current candidate, if a device's speed may have changed unseen."""
        current, in_flight = self._problem.current, self._in_flight.values()
        if any(last or job.request.planned == current for job in in_flight):
            return None
        index = self._evaluator.devices.control_due(last)
        return None if index is None else {slot: Request(current, index)}

    def _leaves_log(self, requests: dict[int, Request]) -> bool:
        # A table never does, though what it had no sample for is not in the log.
        measured = self._problem.backend.evidence == "measured"
        return measured and not all(map(self._evaluator.was_logged, requests.values()))

    def _submit(self, requests: dict[int, Request]) -> None:
        evaluator, time = self._evaluator, self._evaluator.time
        evaluator.keep_builds([planned.candidate for planned in self._race.active])
        longest = evaluator.log.longest_seconds + evaluator.devices.builders.slowest_seconds
        deadline = min(
            time.search_end(confirmation_seconds(evaluator)) + _PATIENCE * longest, time.end
        )
        # A job may bring controls. To reserve more than its share for them would idle devices.
        cost = max(int(min(self._room / max(len(self._free_slots), 1), _MAX_RUNS)), 1)
        for slot, request in requests.items():
            future = evaluator.submit(request, deadline, cost - 1)
            self._in_flight[future] = _InFlight(slot, request, cost)

    def _collect(self, block: bool) -> None:
        done, _ = wait(self._in_flight, None if block else 0, FIRST_COMPLETED)
        for future in [future for future in self._in_flight if future in done]:
            request = self._in_flight.pop(future).request
            try:
                outcome = self._evaluator.collect(request, future.result())
            except OutOfTime:
                self._was_cut = True
                continue
            self._race.record(request, outcome)
            if isinstance(outcome, Failure) and outcome.kind == "timeout":
                self._timed_out.setdefault(request, max(m.seconds for m in future.result()))
        stale = self._mark_stale()
        # Within a budget, a stale time that promises no gain waits for the new trials.
        patient = self._evaluator.remaining < inf
        self._reopen(request for request in stale if self._stale[request] or not patient)
        for request, seconds in self._timed_out.items():
            if self._evaluator.devices.timeouts.was_too_short(
                self._problem.run_on(request.workload), seconds
            ):
                self._timed_out[request] = inf
                self._race.reopen(request)

    def _mark_stale(self) -> list[Request]:
        """Find the times that were taken while a device's speed changed unseen."""
        cache, requests = self._evaluator.cache, []
        for taken, promising in self._evaluator.devices.baselines.take_stale():
            if isinstance(planned := self._problem.plans.get(taken.candidate), Planned):
                request = Request(planned, taken.workload)
                if cache.key(*request) == cache.owner(*request):
                    cache.stale.update(cache.key(planned, n) for n in taken.by_workload())
                    self._stale[request] = promising
                    self._reopened.discard(request)
                    requests.append(request)
        return requests

    def _still_stale(self) -> list[Request]:
        cache = self._evaluator.cache
        return [request for request in self._stale if cache.key(*request) in cache.stale]

    def _reopen(self, requests: Iterable[Request]) -> None:
        for request in requests:
            self._reopened.add(request)
            if isinstance(self._table.trials.get(request.planned.candidate), Planned):
                self._race.reopen(request)

    def _take_up_log(self) -> None:
        """Adopt the resumed run's trials, but not candidates that the space has lost."""
        problem, evaluator = self._problem, self._evaluator
        failures: dict[Candidate, Failure | None] = {}
        searched = set(problem.searched_workloads)
        for (candidate, index), *_ in evaluator.log.earlier.jobs("search"):
            valid = candidate == problem.space.current or candidate in problem.candidates
            wanted = valid and index in searched and evaluator.remaining > 0
            if wanted and isinstance(planned := problem.plans.get(candidate), Planned):
                [[outcome]] = evaluator.measure([[Request(planned, index)]])
                failure = outcome if isinstance(outcome, Failure) else None
                before = failures.get(candidate)
                # A run that timed out is only repeated under a longer limit.
                failures[candidate] = before if before and before.kind != "timeout" else failure
                self._mark_stale()
        evaluator.log.earlier.forget("search")
        if failures:
            self._race.adopt(dict.fromkeys(self._options.resumed_finalists or ()) | failures)
        self._reopen(self._still_stale())
