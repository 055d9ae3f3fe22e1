"""`--allow-failing-current`: tune against a candidate that works, and claim no speedup."""

import logging
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from tuner.measure.executor import Executor
from tuner.measure.problem import Problem, TimeBudget
from tuner.measure.reference import Reference, ReferenceFinder
from tuner.measure.wrong import WrongCandidates
from tuner.records import Planned
from tuner.search.strategy import SearchOptions
from tuner.store.runs import RunFolder
from tuner.store.samples import RunLog
from tuner.store.wrong import wrong_file
from tuner.values import values_text
from tuner.verdict import Comparison, Verdict

_ANY_SLOWDOWN = 1000.0  # the reference was never shipped, so no workload has its time to keep

_log = logging.getLogger(__name__)


class Repair:
    """A run in which a reference takes the place of current constants that fail."""

    def __init__(self, problem: Problem, reference: Reference, results: Path) -> None:
        self._space, self._reference = problem.space, reference
        candidate, backend = reference.candidate, copy(problem.backend)
        planned = problem.plans.get(candidate)
        assert isinstance(planned, Planned)
        backend.space = space = replace(
            self._space, reference=candidate, max_slowdown=_ANY_SLOWDOWN
        )
        wrong = WrongCandidates(backend, wrong_file(results, space.name), candidate, planned.plans)
        self.problem = replace(
            problem, space=space, backend=backend, original=candidate, wrong=wrong
        )

    def concluded(self, verdict: Verdict) -> Verdict:
        """The run's verdict, less every figure that would pass for one against current."""
        space, reference = self._space, self._reference
        latest = {row.workload.label: row.chosen_us for row in verdict.comparisons}
        times = [latest.get(w.label, reference.times_us[n]) for n, w in enumerate(space.workloads)]
        self._warn_if_slower(times)
        plans = space.plan_fields(tuple(verdict.chosen.values()))
        chosen = "the best found that work"
        if verdict.verdict == "inconclusive":
            chosen = "some that work; others may be faster, but could not be confirmed"
        tested = self.problem.space.has_test  # the reference has passed it, if no winner took it
        return replace(
            verdict,
            verdict="repaired",
            reason=f"the current constants fail ({reference.failure}); the chosen are {chosen}",
            current=space.named(space.current),
            best=verdict.chosen,
            speedup=1.0,
            interval=(None, None),
            comparisons=tuple(map(Comparison, space.workloads, times, times, plans)),
            test=verdict.test or ("passed" if tested else None),
            finalists=(),
            set_aside=None,
            own_bests=(),
            contributions={},
            put_back={},
            guarded_metrics=(),
        )

    def _warn_if_slower(self, times: Sequence[float]) -> None:
        space = self._space
        ratios = {index: times[index] / now for index, now in self._reference.current_us.items()}
        worst = max(ratios, key=ratios.__getitem__, default=None)
        if worst is not None and ratios[worst] > 1 + space.max_slowdown:
            _log.warning(
                "%s: the current constants still work on %s, and by one run of theirs the chosen "
                "take %.0f%% longer there",
                space.name,
                space.workloads[worst].label,
                100 * (ratios[worst] - 1),
            )


def find_repair(
    problem: Problem,
    executor: Executor,
    folder: RunFolder,
    workers: int,
    time: TimeBudget,
    search: SearchOptions,
) -> Repair | None:
    """None if the current constants work."""
    space = problem.space
    writer = RunLog(folder.path, space, problem.backend.evidence)
    with executor.start(problem.backend, workers) as devices:
        finder = ReferenceFinder(problem, devices, writer, time)
        if (reference := finder.find(search.max_trials, search.seed)) is None:
            return None
    values = values_text(space.named(reference.candidate))
    _log.info("%s: the current constants fail, so all are held against %s", space.name, values)
    return Repair(problem, reference, folder.path.parent.parent)
