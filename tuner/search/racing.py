"""The strategy for device time: keep every slot busy with what a race asks for."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from math import inf
from typing import NamedTuple

from tuner.errors import OutOfTime
from tuner.measure.evaluator import Evaluator
from tuner.measure.scheduler import MAX_RUNS
from tuner.records import Candidate, Failure, JobResult, Planned, Request, Trial
from tuner.score import Baseline
from tuner.search.features import FeatureTable
from tuner.search.model import Acquisition, SurrogateModel
from tuner.search.race import Race
from tuner.search.ranks import RankSurrogate
from tuner.search.strategy import Ranking, SearchOptions, new_study
from tuner.search.trial_table import TrialTable
from tuner.search.workloads import WorkloadSelector

_NOISE_PROBES = 3
# What confirmation is expected to take, over all finalists.
_PAIRS_PER_WORKLOAD, _CONFIRMATION_BUILDS = 30, 3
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
        self._noisy = not problem.backend.exact
        self._model = SurrogateModel(FeatureTable(problem, evaluator.cache))
        acquisition = Acquisition(self._model, base)
        self._table = TrialTable(acquisition, base, problem.plans)
        by_score = len(problem.searched_workloads) == 1 and space.op is None
        surrogate = RankSurrogate(space.constants) if by_score else self._table
        self._study = new_study(problem, options, surrogate)
        one_build = all(
            c.key in evaluator.runtime_constants or len(c.values) == 1 for c in space.constants
        )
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
        if self._evaluator.devices.slots > 1:
            self._take_up_log()
        while True:
            cost = self._cost_of_a_job()
            requests = self._next_requests(cost)
            if not self._in_flight and (requests is None or self._leaves_log(requests)):
                over = requests is None or self._options.resumed_finalists is not None
                if over or self._evaluator.log.earlier.has_any("search"):
                    for request in (requests or {}).values():
                        self._race.withdraw(request)
                    self._take_up_log()
                    if over:
                        return
                    continue
            self._submit(requests or {}, cost)
            self._collect(block=requests != {})
            yield len(self._table.trials), self._table.incumbents()[0]

    def finish(self) -> tuple[Sequence[Trial], Ranking]:
        trials, ranking = self._race.finish(), self._table.finalists(self._problem.space.min_gain)
        self._study.close()
        if self._noisy and (resumed := self._options.resumed_finalists):
            rest = [entry for entry in ranking if entry[0] not in resumed]
            ranking = [*((candidate, inf) for candidate in resumed), *rest]
        return trials, ranking

    def _probe_noise(self) -> None:
        """Without a few repeats, noise could not be told from a broken guard."""
        workloads, current = self._problem.searched_workloads, self._problem.current
        count = int(min(_NOISE_PROBES, self._evaluator.remaining // 4))
        spread = (workloads[n * len(workloads) // count] for n in range(count))
        self._evaluator.measure([[Request(current, index)] for index in spread])

    def _confirmation_seconds(self) -> float:
        pairs = len(self._problem.space.workloads) * _PAIRS_PER_WORKLOAD if self._noisy else 0
        return self._evaluator.log.seconds_for(2 * pairs, _CONFIRMATION_BUILDS)

    def _cost_of_a_job(self) -> int:
        """A job may bring controls. To reserve them to the budget's end would idle devices."""
        devices = self._evaluator.devices
        affordable = self._evaluator.remaining >= MAX_RUNS * devices.slots
        return MAX_RUNS if devices.device_count > 1 and affordable else 1

    def _next_requests(self, cost: int) -> dict[int, Request] | None:
        """Requests by slot. None if nothing can start until a job ends, or at all."""
        evaluator, in_flight = self._evaluator, self._in_flight.values()
        room = (evaluator.remaining - sum(job.cost for job in in_flight)) / cost
        if (
            room < 1
            or self._was_cut
            or evaluator.time.search_is_over(self._confirmation_seconds())
        ):
            return None
        busy = {job.slot for job in in_flight}
        free = [slot for slot in range(evaluator.devices.slots) if slot not in busy]
        return self._race.requests(free[: int(min(room, len(free)))])

    def _leaves_log(self, requests: dict[int, Request]) -> bool:
        # A table never does, though what it had no sample for is not in the log.
        measured = self._problem.backend.evidence == "measured"
        return measured and not all(map(self._evaluator.was_logged, requests.values()))

    def _submit(self, requests: dict[int, Request], cost: int) -> None:
        evaluator, time = self._evaluator, self._evaluator.time
        evaluator.keep_builds([planned.candidate for planned in self._race.active])
        longest = evaluator.log.longest_seconds + evaluator.devices.builders.slowest_seconds
        deadline = min(
            time.search_end(self._confirmation_seconds()) + _PATIENCE * longest, time.end
        )
        skip_controls = evaluator.devices.device_count > 1 and cost == 1
        for slot, request in requests.items():
            future = evaluator.submit(request, deadline, skip_controls)
            self._in_flight[future] = _InFlight(slot, request, cost)

    def _collect(self, block: bool) -> None:
        done, _ = wait(self._in_flight, None if block else 0, FIRST_COMPLETED)
        for future in [future for future in self._in_flight if future in done]:
            request = self._in_flight.pop(future).request
            try:
                self._race.record(request, self._evaluator.collect(request, future.result()))
            except OutOfTime:
                self._was_cut = True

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
                failures[candidate] = failures.get(candidate) or failure
        evaluator.log.earlier.forget("search")
        if failures:
            self._race.adopt(dict.fromkeys(self._options.resumed_finalists or ()) | failures)
