"""Take the pairs of one comparison: in random order on one device, and over several builds."""

import logging
import random
from collections.abc import Iterator, Mapping, Sequence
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


class Round(NamedTuple):
    """The timings of the reference and of the candidate, for some pairings."""

    pairs: Mapping[Pairing, tuple[Timing, Timing]]
    build: int | None  # None where both ran the same code


class PairRunner:
    """Measures for one comparison at a time. No two comparisons share a build or a layout."""

    def __init__(self, evaluator: Evaluator, seed: int | str) -> None:
        self._evaluator, self._coin = evaluator, random.Random(f"pairs {seed}")
        self._layouts, self._first_layout = random.Random(f"layouts {seed}"), 0
        self._builds = evaluator.problem.backend.capabilities.builds
        self._pads = self._builds
        self.build, self._same_code = 0, True

    def begin(self, sides: Sides, after: int = 0) -> None:
        """Start on new builds, numbered from `after`."""
        self.sides, self._same_code = sides, True
        self.rounds: list[Round] = []  # kept for the tests of metrics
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
        rounds, failure = self.take_rounds(pairings, test)
        for pairs, build in rounds:
            times = {}
            for pairing, (reference, own) in pairs.items():
                times[pairing] = median(reference.samples_us), median(own.samples_us)
                if not pairing.original:
                    slow_runs.add_pair(pairing.workload, reference.samples_us, own.samples_us)
            test.add(times, self._evaluator.log.timer.tick_us, build)
        return failure

    def take_rounds(
        self, pairings: Sequence[Pairing], test: SequentialTest | None = None
    ) -> tuple[list[Round], Failure | None]:
        """A pair of each. The `test` says how many more may be taken, and on which builds."""
        evaluator, pairings = self._evaluator, test.together(pairings) if test else pairings
        jobs = evaluator.problem.runs_for(len(pairings))
        count = min(
            max(evaluator.devices.device_count // jobs, 1), test.room_for(pairings) if test else 1
        )
        anew = bool(test and test.wants_new_build(pairings) and test.build >= self.build)
        if not evaluator.time.has_time_for(evaluator.log.seconds_for(2 * jobs * count, 2 * anew)):
            raise OutOfTime
        if test and anew:
            self._use(test.build + 1)
        failures, rounds, taken = list[Failure](), list[Round](), self._pairs(pairings, count)
        build = None
        for _ in range(count):  # rounds count in the order begun
            pairs = {}
            for pairing, runs in zip(pairings, taken, strict=False):
                match [run.outcome for run in runs]:
                    case [Timing() as reference, Timing() as own]:
                        pairs[pairing] = reference, own
                        build = self._build_of(runs[0], reference, own)
                    case outcomes:
                        failures += [o for o in outcomes if isinstance(o, Failure)]
            rounds.append(Round(pairs, build))
        self.rounds += rounds if evaluator.problem.space.metrics else []
        return rounds, max(failures, key=lambda failure: failure.is_fault, default=None)

    def take_runs(self, workloads: Sequence[int], slow_runs: SlowRuns) -> Failure | None:
        """Run the candidate alone. A table that has no more samples gives what it has."""
        for [run] in self._measure([[Request(self.sides.own, index)] for index in workloads]):
            if isinstance(run.outcome, Timing):
                slow_runs.add_run(run.workload, run.outcome.samples_us)
            elif run.fault:
                return run.fault
        return None

    def _pairs(self, pairings: Sequence[Pairing], rounds: int) -> Iterator[list[Measurement]]:
        # By the coin, neither a drift nor the luck of going second can favour one side.
        tosses = 1 if self._evaluator.problem.backend.times_all else len(pairings)
        coins = [-1 if self._coin.random() < 0.5 else 1 for _ in range(rounds * tosses)]
        steps = [coin for coin in coins for _ in range(len(pairings) // tosses)]
        own, *references = self.sides
        jobs = [
            [Request(side, workload) for side in (references[original], own)[::step]]
            for (workload, original), step in zip([*pairings] * rounds, steps, strict=True)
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
        self.build, layout = build, self._first_layout + build if self._pads else 0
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
            self._use(self.build)
            results = evaluator.measurements(jobs)
            _log.warning(
                "%s: the current constants fail once their code is padded, so all builds have one "
                "layout, whose luck cannot be averaged out: %s",
                evaluator.problem.space.name,
                error.failure,
            )
            return results
