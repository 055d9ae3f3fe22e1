"""Whole simulated runs in which builds have luck, some runs are slow, or the gain is slight."""

import math
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.simulation import Simulation, on_all_cores, print_table
from tuner.backends.protocol import BuildRequest
from tuner.confirm.run import ConfirmationResult
from tuner.records import Candidate
from tuner.session.settings import Settings
from tuner.store.pairs import OpenFinalists

_MAX_NIGHTS = 10


class Case(NamedTuple):
    """X = 1 is the one candidate that differs. IDLE never matters."""

    truth: str
    speedup: float = 1
    noise: float = 0.01
    luck: float = 0  # of each build, and again of each binary
    workloads: int = 1
    values: int = 8
    idle_values: int = 1
    samples: int = 1
    slow: float = 1  # the factor on one sample in ten
    slow_on_both: bool = False


BUILDS = [
    Case("all equal", luck=0.02),
    Case("all equal", luck=0.02, workloads=3),
    Case("all equal", luck=0.05),
    Case("1% faster, which is the limit", 1.01, luck=0.02),
    Case("10% faster", 1.1, luck=0.02),
    Case("10% faster", 1.1, luck=0.02, workloads=3),
    Case("10% faster, beside an idle constant", 1.1, luck=0.02, values=2, idle_values=4),
    Case("5% faster", 1.05, luck=0.02),
    Case("twice as fast", 2, luck=0.02),
    Case("10% faster", 1.1),
    Case("10% faster", 1.1, workloads=3),
    Case("3% faster", 1.03, workloads=3),
]
SLOW_RUNS = [
    Case("one run in ten takes 3 times as long", 1.05, slow=3),
    Case("one run in ten takes 3 times as long", 1.05, slow=3, workloads=3),
    Case("one sample in ten takes 11 times as long", 1.05, slow=11, samples=10),
    Case("one run in ten, on both sides", 1.05, slow=3, slow_on_both=True),
    Case("one run in ten, on both sides", 1.05, slow=3, slow_on_both=True, workloads=3),
    Case("one sample in ten, on both sides", 1.05, slow=11, samples=10, slow_on_both=True),
    Case("none is slow", 1.05),
]
SLIGHT = [
    Case("20 equal candidates", noise=0.05, values=20),
    Case("2% faster", 1.02, 0.05, values=4),
]


def simulate(case: Case, seed: int, **options: Any) -> ConfirmationResult:
    rng = random.Random(seed)

    def times(candidate: Candidate, workload: int) -> tuple[float, ...]:
        special = candidate[0] == 1
        time = 100 * (workload + 1) * math.exp(rng.gauss(0, case.noise)) / case.speedup**special
        slow = case.slow if special or case.slow_on_both else 1
        return tuple(time * (slow if rng.random() < 0.1 else 1) for _ in range(case.samples))

    def luck(request: BuildRequest) -> float:
        binary = random.Random(f"{seed} {request.candidate} {request.layout}")
        return math.exp(rng.gauss(0, case.luck) + binary.gauss(0, case.luck))

    with tempfile.TemporaryDirectory() as folder:
        workloads = ", ".join(f"{{ n = {n} }}" for n in range(case.workloads))
        (file := Path(folder, "space.toml")).write_text(
            f"workloads = [{workloads}]\n"
            f"constants.X = {{ low = 0, high = {case.values - 1}, current = 0 }}\n"
            f"constants.IDLE = {{ low = 0, high = {case.idle_values - 1}, current = 0 }}\n"
        )
        run = Simulation(file, Settings(seed=seed), times, luck)
    return run.confirm(run.search(), **options)


def report_builds(runs: int) -> None:
    rows = []
    for case in BUILDS:
        results = on_all_cores(simulate, [(case, seed) for seed in range(runs)])
        winners = [result.winner for result in results if result.winner]
        right = [w for w in winners if [*w.finalist.values.values()] == [1, 0]]
        right = right if case.speedup > 1.01 else []
        bounds = (winner.finalist.interval for winner in right)
        covered = sum((low or 0) <= case.speedup <= (high or math.inf) for low, high in bounds)
        rows.append(
            [
                case.truth,
                f"{case.luck:.0%}",
                str(case.workloads),
                f"{len(right)} of {runs}" if right else "",
                f"{len(winners) - len(right)} of {runs}",
                f"{covered} of {len(right)}" if right else "",
                f"{fmean(sum(f.builds for f in result.finalists) for result in results):.1f}",
                _measurements(results),
            ]
        )
    header = "truth|luck|workloads|confirmed|wrong change|in interval|builds a side|confirmation"
    print_table(header.split("|"), rows)


def report_slow_runs(runs: int) -> None:
    rows = []
    for case in SLOW_RUNS:
        results = on_all_cores(simulate, [(case, seed) for seed in range(runs)])
        improved = sum(bool(result.winner) for result in results)
        rows.append(
            [case.truth, str(case.workloads), f"{improved} of {runs}", _measurements(results)]
        )
    print_table(["a candidate is 5% faster, and", "workloads", "improved", "confirmation"], rows)


def report_slight_gains(runs: int) -> None:
    rows = []
    for case in SLIGHT:
        for carry in (False, True):
            series = on_all_cores(_nights, [(case, seed, carry) for seed in range(runs)])
            first = Counter(words[0] for words in series).most_common()
            nights = [len(words) for words in series if words[-1] == "improved"]
            rows.append(
                [
                    case.truth,
                    "yes" if carry else "no",
                    ", ".join(f"{count} {word}" for word, count in first),
                    f"{len(nights)} of {runs}",
                    f"{median(nights):.0f}" if nights else "",
                ]
            )
    header = f"truth|pairs carried|first night|improved within {_MAX_NIGHTS} nights|median night"
    print_table(header.split("|"), rows)


def _nights(case: Case, seed: int, carry: bool) -> list[str]:
    words: list[str] = []
    carried: OpenFinalists = {}
    while len(words) < _MAX_NIGHTS and "improved" not in words:
        result = simulate(case, 100 * seed + len(words), attempt=len(words) + 1, carried=carried)
        carried = result.left_open(carried) if carry else {}
        undecided = any(f.finalist.outcome == "unsettled" for f in result.finalists)
        words.append("improved" if result.winner else "inconclusive" if undecided else "kept")
    return words


def _measurements(results: Sequence[ConfirmationResult]) -> str:
    return f"{fmean(result.measurements for result in results):.0f}"
