"""Find the constants that nothing reads, as a `kept` would be silent about them.

The proof is a probe: a build with the literal spoilt, which still runs every workload. It takes a
build, so only a suspect gets one.
"""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from math import log, log1p

from tuner.backends.protocol import Suspect
from tuner.confirm.run import ConfirmationResult
from tuner.measure.builds import StageConfig
from tuner.measure.problem import Problem, TimeBudget
from tuner.measure.scheduler import DeviceScheduler
from tuner.records import Candidate, Failure, socs_of
from tuner.search.run import SearchResult
from tuner.verdict import Verdict

_MAX_CLEARED = 3  # suspects that a probe shows to be read, after which no more get one
_SPREAD = 6  # standard deviations, which noise alone seldom spans

_log = logging.getLogger(__name__)


def without_effect(
    problem: Problem,
    search: SearchResult,
    confirmation: ConfirmationResult,
    devices: DeviceScheduler,
    time: TimeBudget,
) -> dict[str, str]:
    """Warn of each constant that has no effect, and return why, by its key."""
    space, causes, cleared = problem.space, dict[str, str](), 0
    for key, suspect in _suspects(problem, search, confirmation):
        config = StageConfig("confirmation", deadline=time.end, probe=key)
        failure = devices.test(space.current, config)
        devices.builders.clear()
        if failure is None:
            causes[key] = suspect.cause
            _log.warning("%s: %s has no effect: %s", space.name, key, suspect.cause)
        elif not failure.is_fault and suspect.hint == "strong":
            _log.warning("%s: %s may have no effect, if %s", space.name, key, suspect.cause)
        elif (cleared := cleared + 1) == _MAX_CLEARED:
            break
    return causes


def explained(verdict: Verdict, causes: Mapping[str, str]) -> Verdict:
    """A verdict that changes nothing, with the constants that have no effect in its reason."""
    if verdict.verdict == "improved":
        return verdict
    parts = (f"{key} has no effect: {cause}" for key, cause in causes.items())
    return replace(verdict, reason="; ".join([verdict.reason, *parts]))


def _suspects(
    problem: Problem, search: SearchResult, confirmation: ConfirmationResult
) -> Iterator[tuple[str, Suspect]]:
    """The likeliest first. A probe runs on one SoC, and says nothing of another's build."""
    space, winner = problem.space, confirmation.winner
    if search.baseline is None or len(socs_of(space.workloads)) > 1:
        return
    chosen = winner.finalist.values if winner else space.named(space.current)
    unchanged = [
        c.key for c in space.constants if chosen[c.key] == c.current and len(c.values) > 1
    ]
    suspects = problem.backend.suspects(unchanged)
    for hint in ("strong", "weak", None):
        for key in (key for key, suspect in suspects.items() if suspect.hint == hint):
            differs = _differs(problem, search, space.keys.index(key))
            if hint is None and differs is None:
                differs = _differs(problem, search, None) is not False
            if hint == "strong" or not (differs or (hint is None and winner)):
                yield key, suspects[key]


def _differs(problem: Problem, search: SearchResult, index: int | None) -> bool | None:
    """Whether candidates fared differently that differ only at `index`, or else anywhere.

    None if the search has no two such.
    """

    def rest(candidate: Candidate) -> Candidate:
        return () if index is None else candidate[:index] + candidate[index + 1 :]

    times: dict[Hashable, dict[Candidate, float]] = defaultdict(dict)
    for planned, workload in search.cache.history:
        time = search.cache.time(planned, workload) or 1
        times[workload, rest(planned.candidate)][planned.candidate] = log(time)
    working = {rest(candidate) for group in times.values() for candidate in group}
    for trial in search.trials:
        failed = isinstance(trial.outcome, Failure) and trial.outcome.kind in ("build", "wrong")
        if failed and rest(trial.candidate) in working:
            return True
    spreads = [max(own.values()) - min(own.values()) for own in times.values() if len(own) > 1]
    margin = max(log1p(problem.space.min_gain), _SPREAD * search.noise)
    return max(spreads) > margin if spreads else None
