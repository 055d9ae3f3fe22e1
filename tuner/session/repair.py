"""`--allow-failing-current`: tune against a candidate that works, and claim no speedup."""

import logging
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from statistics import median

from tuner.measure.executor import Executor
from tuner.measure.problem import Problem, TimeBudget
from tuner.measure.reference import Reference, ReferenceFinder
from tuner.measure.wrong import WrongCandidates
from tuner.records import Fields, Planned
from tuner.search.strategy import SearchOptions
from tuner.session.stages import announce
from tuner.store.runs import RunFolder
from tuner.store.samples import RunLog
from tuner.store.wrong import wrong_file
from tuner.verdict import Verdict
from tuner.verdict.workloads import Comparison, MetricChange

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
        plans = space.plan_fields(tuple(verdict.chosen.values()))
        latest = {row.workload.label: row for row in verdict.comparisons}
        comparisons = tuple(
            self._comparison(index, latest.get(workload.label), plan)
            for (index, workload), plan in zip(enumerate(space.workloads), plans, strict=True)
        )
        self._warn_of_losses(comparisons)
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
            comparisons=comparisons,
            test=verdict.test or ("passed" if tested else None),
            finalists=(),
            set_aside=None,
            own_bests=(),
            contributions={},
            put_back={},
        )

    def _comparison(
        self, index: int, latest: Comparison | None, plan: Fields | None
    ) -> Comparison:
        """A metric is shown where current still gives it. No time is, as one run proves none."""
        own, current = self._reference.timings[index], self._reference.current.get(index)
        time = latest.chosen_us if latest else median(own.samples_us)
        after = {
            **own.metrics,
            **{k: m.after for k, m in (latest.metrics if latest else {}).items()},
        }
        before = current.metrics if current else {}
        metrics = {name: MetricChange(before[name], after[name]) for name in before.keys() & after}
        return Comparison(self._space.workloads[index], time, time, plan, metrics=metrics)

    def _warn_of_losses(self, comparisons: Sequence[Comparison]) -> None:
        """Of the first workload where current still works, and is better than a guard allows."""
        space = self._space
        for index, current in self._reference.current.items():
            row = comparisons[index]
            slowdown = row.chosen_us / median(current.samples_us) - 1
            losses = [f"{slowdown:.0%} in time"] if slowdown > space.max_slowdown else []
            for metric in (metric for metric in space.metrics if metric.name in row.metrics):
                change = row.metrics[metric.name]
                if (loss := metric.loss(change.before, change.after)) > metric.max_loss:
                    losses.append(f"{loss:.0%} in {metric.name}")
            if losses:
                _log.warning(
                    "%s: the current constants still work on %s, and by one run of theirs the "
                    "chosen lose %s there",
                    space.name,
                    row.workload.label,
                    " and ".join(losses),
                )
                return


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
    announce(space.name, "looking for constants that work")
    writer = RunLog(folder.path, space, problem.backend.evidence)
    with executor.start(problem.backend, workers) as devices:
        finder = ReferenceFinder(problem, devices, writer, time)
        if (reference := finder.find(search.max_trials, search.seed)) is None:
            return None
    values = space.text_of(reference.candidate)
    _log.info("%s: the current constants fail, so all are held against %s", space.name, values)
    return Repair(problem, reference, folder.path.parent.parent)
