"""Take the pairs of one comparison: in random order on one device, and over several builds."""

import logging
import random
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from tuner.backends.command.layout import OFFSETS
from tuner.confirm.finalists import run_untried
from tuner.confirm.hypotheses import Pairing
from tuner.confirm.sequential import SequentialTest
from tuner.confirm.slow_runs import SlowRuns
from tuner.errors import OutOfTime
from tuner.measure.checks import CurrentFails
from tuner.measure.evaluator import Evaluator
from tuner.records import Failure, Measurement, Planned, Request, Timing

_log = logging.getLogger(__name__)


class Sides(NamedTuple):
    """A candidate, and what it is held against."""

    own: Planned
    reference: Planned
    original: Planned  # the second reference of the guard


class PairRunner:
    """Measures for one comparison at a time. No two comparisons share a build or a layout."""

    def __init__(self, evaluator: Evaluator, seed: int | str) -> None:
        self._evaluator, self._coin = evaluator, random.Random(f"pairs {seed}")
        self._layouts, self._first_layout = random.Random(f"layouts {seed}"), 0
        self._builds = evaluator.problem.backend.capabilities.builds
        self._pads = self._builds
        self._build, self._same_code = 0, True

    def begin(self, sides: Sides, after: int = 0) -> None:
        """Start on new builds, numbered from `after`."""
        self.sides, self._same_code = sides, True
        self.fixed_layout = False  # whether more builds would all have the same luck
        self._evaluator.devices.builders.clear()
        self._first_layout = OFFSETS * self._layouts.randrange(10**8)
        self._use(after + 1)

    def learn_plans(self) -> Failure | None:
        """Run each side once on each workload, so that the cache knows the plans they print."""
        if self._may_unpad():  # here, the failure can still be told from the padding's
            self._measure([[Request(self.sides.reference, 0)]])
        own, *references = self.sides
        for reference in references:
            run_untried(reference, self._evaluator, cached=True)  # where it fails, it is no limit
        return run_untried(own, self._evaluator, cached=True)

    def take_pairs(
        self, pairings: Sequence[Pairing], test: SequentialTest, slow_runs: SlowRuns
    ) -> Failure | None:
        """Add a pair of each to both tests, and more where devices would be idle."""
        evaluator = self._evaluator
        spare = max(evaluator.devices.device_count // len(pairings), 1)
        wanted = [*pairings] * min(spare, test.room_for(pairings))
        anew = test.wants_new_build(pairings) and test.build >= self._build
        if not evaluator.time.has_time_for(evaluator.log.seconds_for(2 * len(wanted), 2 * anew)):
            raise OutOfTime
        if anew:
            self._use(test.build + 1)
        failures, pairs, build = list[Failure](), dict[Pairing, tuple[float, float]](), None
        for number, (pairing, runs) in enumerate(zip(wanted, self._pairs(wanted), strict=True), 1):
            match [run.outcome for run in runs]:
                case [Timing() as reference, Timing() as own]:
                    pairs[pairing] = median(reference.samples_us), median(own.samples_us)
                    build = self._build_of(runs[0], reference, own)
                    if not pairing.original:
                        slow_runs.add_pair(pairing.workload, reference.samples_us, own.samples_us)
                case outcomes:
                    failures += [outcome for outcome in outcomes if isinstance(outcome, Failure)]
            if number % len(pairings) == 0:  # rounds count in the order begun
                test.add(pairs, evaluator.log.timer.tick_us, build)
                pairs = {}
        return max(failures, key=lambda failure: failure.is_fault, default=None)

    def take_runs(self, workloads: Sequence[int], slow_runs: SlowRuns) -> Failure | None:
        """Run the candidate alone. A table that has no more samples gives what it has."""
        for [run] in self._measure([[Request(self.sides.own, index)] for index in workloads]):
            if isinstance(run.outcome, Timing):
                slow_runs.add_run(run.workload, run.outcome.samples_us)
            elif run.fault:
                return run.fault
        return None

    def _pairs(self, pairings: Sequence[Pairing]) -> Iterator[list[Measurement]]:
        # By the coin, neither a drift nor the luck of going second can favour one side.
        steps = [-1 if self._coin.random() < 0.5 else 1 for _ in pairings]
        own, *references = self.sides
        jobs = [
            [Request(side, workload) for side in (references[original], own)[::step]]
            for (workload, original), step in zip(pairings, steps, strict=True)
        ]
        return (runs[::step] for runs, step in zip(self._measure(jobs), steps, strict=True))

    def _build_of(self, run: Measurement, reference: Timing, own: Timing) -> int | None:
        """None while both sides provably run the same code. A resumed run's log has numbers."""
        self._same_code &= not self._builds or (
            own.code is not None and own.code == reference.code
        )
        self.fixed_layout = own.fixed_layout and not self._same_code
        return None if self._same_code else max(run.build, 1)

    def _use(self, build: int) -> None:
        self._build, layout = build, self._first_layout + build if self._pads else 0
        self._evaluator.use_build(build if self._builds else 0, layout)
        self._evaluator.keep_builds([side.candidate for side in self.sides])

    def _may_unpad(self) -> bool:
        return self._pads and not self._evaluator.devices.faults.padding_works

    def _measure(self, jobs: Sequence[Sequence[Request]]) -> list[list[Measurement]]:
        """If the current constants have never worked with padding, they are tried without."""
        evaluator = self._evaluator
        try:
            return evaluator.measurements(jobs)
        except CurrentFails as error:
            if not self._may_unpad():
                raise
            self._pads = False
            evaluator.devices.builders.clear()
            self._use(self._build)
            results = evaluator.measurements(jobs)
            _log.warning(
                "%s: the current constants fail once their code is padded, so all builds have one "
                "layout, whose luck cannot be averaged out: %s",
                evaluator.problem.space.name,
                error.failure,
            )
            return results
