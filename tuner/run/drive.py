"""Keep every lane of a race busy, until the race, the budget or the search's time ends."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

from tuner.pool.errand import MAX_RUNS
from tuner.records import Candidate, Failure, Measurement, Planned, Request
from tuner.run.clock import Clock, OutOfTime
from tuner.run.measuring.measure import Measurer
from tuner.run.prepare import Prepared
from tuner.search.race import Race

_BUILDS_EXPECTED = 3  # in confirmation
_PATIENCE = 2  # work in flight at the search's end gets this many times the longest so far


class _Flight(NamedTuple):
    lane: int
    request: Request
    cost: int  # the most measurements that it can take


def drive(
    run: Prepared, race: Race, measurer: Measurer, clock: Clock, confirmation_runs: int
) -> Iterator[None]:
    """Yields whenever times have come in.

    A resumed race retraces its steps while it asks for what it asked before, so that a seed still
    gives one verdict. Where it strays, it adopts the rest at once. Several lanes always would.
    """
    workers = measurer.workers
    if workers.lanes > 1:
        _adopt(run, race, measurer)
    flying: dict[Future[list[Measurement]], _Flight] = {}
    cut = False
    while True:
        needed = measurer.seconds_for(confirmation_runs, _BUILDS_EXPECTED)
        # A job may bring controls. To reserve them to the end would leave devices idle.
        frugal = workers.devices > 1 and measurer.room < MAX_RUNS * workers.lanes
        cost = MAX_RUNS if workers.devices > 1 and not frugal else 1
        unspent = measurer.room - sum(each.cost for each in flying.values())
        room = 0 if cut or clock.search_is_over(needed) else unspent / cost
        busy = {each.lane for each in flying.values()}
        free = [lane for lane in range(workers.lanes) if lane not in busy]
        requests = race.requests(free[: int(min(room, len(free)))]) if room >= 1 else None
        asked = [*(requests or {}).values()]
        # A table never strays, but what it had no sample for is not in the log.
        new = run.backend.evidence == "measured" and not all(map(measurer.is_recalled, asked))
        if not flying and (requests is None or new):
            over = requests is None or run.confirming is not None
            if over or measurer.recall.has_any("search"):
                for request in asked:
                    race.withdraw(request)
                _adopt(run, race, measurer)
                if over:
                    return
                continue
        measurer.keep([each.candidate for each in race.present])
        grace = _PATIENCE * (measurer.longest_run + workers.build_seconds)
        deadline = min(clock.search_end(needed) + grace, clock.end)
        measurer.handling = measurer.handling._replace(deadline=deadline, frugal=frugal)
        for lane, request in (requests or {}).items():
            flying[measurer.start([request])] = _Flight(lane, request, cost)

        done, _ = wait(flying, 0 if requests == {} else None, FIRST_COMPLETED)
        for future in [each for each in flying if each in done]:
            request = flying.pop(future).request
            try:
                [[outcome]] = measurer.read([[request]], [future.result()])
            except OutOfTime:
                cut = True
            else:
                race.ended(request, outcome)
        yield


def _adopt(run: Prepared, race: Race, measurer: Measurer) -> None:
    """A candidate that the space has lost since is no trial, so it cannot win."""
    failures: dict[Candidate, Failure | None] = {}
    searched, current = set(measurer.workloads), run.space.current
    for (candidate, index), *_ in measurer.recall.jobs("search"):
        valid = candidate == current or candidate in run.candidates
        if valid and index in searched and measurer.room > 0:
            [planned] = measurer.plan([candidate])
            if isinstance(planned, Planned):
                [[outcome]] = measurer.take([[Request(planned, index)]])
                failure = outcome if isinstance(outcome, Failure) else None
                failures[candidate] = failures.get(candidate) or failure
    measurer.recall.forget("search")
    if failures:
        race.adopt(dict.fromkeys(run.confirming or ()) | failures)
