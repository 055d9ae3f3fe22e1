"""Whole simulated runs in which one process times all workloads, or a metric is guarded."""

import argparse
import math
import random
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.simulation import Simulation, on_all_cores, print_table
from tuner.confirm.run import ConfirmationResult
from tuner.records import Candidate, Timing
from tuner.session.settings import Settings


class Case(NamedTuple):
    """X = 1 is the one candidate of eight that differs."""

    truth: str
    speedup: float = 1
    workloads: int = 1
    shared: float = 0  # the noise of a process, in all of its times
    own: float = 0.01  # and of each time
    slower: float = 1  # the factor on the last workload's time, in place of the speedup
    loss: float | None = None  # of a metric on the last workload, with a limit of 2%
    metric_noise: float = 0
    hiccups: float = 0  # the share of times that are doubled


ONE_PROCESS = [
    Case("all equal", workloads=20, shared=0.05),
    Case("1% faster, which is the limit", 1.01, 20, 0.02),
    Case("1% faster, with hiccups", 1.01, 20, 0.02, hiccups=0.02),
    Case("10% faster, but one is 3% slower, which is the limit", 1.1, 20, 0.02, slower=1.03),
    Case("3% faster", 1.03, 20, 0.02),
    Case("10% faster", 1.1, 20, 0.05),
    Case("10% faster, with hiccups", 1.1, 20, 0.05, hiccups=0.02),
]
METRICS = [
    Case("10% smaller", 1.08, 3, loss=-0.1),
    Case("2.1% larger", 1.08, 3, loss=0.021),
    Case("10% smaller", 1.08, 3, loss=-0.1, metric_noise=0.02),
    Case("the same", 1.08, 3, loss=0, metric_noise=0.01),
    Case("2% larger, which is the limit", 1.08, 3, loss=0.02, metric_noise=0.01),
    Case("4% larger", 1.08, 3, loss=0.04, metric_noise=0.02),
]


def simulate(case: Case, seed: int) -> ConfirmationResult:
    rng, last = random.Random(seed), case.workloads - 1

    def timing(special: bool, workload: int, luck: float) -> Timing:
        factor = case.slower if workload == last and case.slower != 1 else 1 / case.speedup
        time = 100 * (workload + 1) * factor**special * math.exp(luck + rng.gauss(0, case.own))
        time *= 2 if rng.random() < case.hiccups else 1
        if case.loss is None:
            return Timing((time,))
        size = 1000 * (1 + case.loss * (special and workload == last))
        return Timing((time,), metrics={"size": size * math.exp(rng.gauss(0, case.metric_noise))})

    def times(candidate: Candidate, workload: int) -> Timing:
        special, luck = candidate[0] == 1, rng.gauss(0, case.shared)
        own = timing(special, workload, luck)
        rest = (n for n in range(case.workloads) if case.shared and n != workload)
        others = {index: timing(special, index, luck) for index in rest}
        return Timing(own.samples_us, metrics=own.metrics, others=others)

    with tempfile.TemporaryDirectory() as folder:
        workloads = ", ".join(f"{{ n = {n} }}" for n in range(case.workloads))
        (file := Path(folder, "space.toml")).write_text(
            f"workloads = [{workloads}]\nconstants.X = {{ low = 0, high = 7, current = 0 }}\n"
            + 'metrics.size = { better = "lower", max_loss = 0.02 }\n' * (case.loss is not None)
        )
        run = Simulation(file, Settings(seed=seed), times, times_all=bool(case.shared))
    return run.confirm(run.search())


def _row(case: Case, runs: int, noise: float) -> list[str]:
    results = on_all_cores(simulate, [(case, seed) for seed in range(runs)])
    improved = sum(bool(result.winner) for result in results)
    measurements = fmean(result.measurements for result in results)
    return [case.truth, f"{noise:.0%}", f"{improved} of {runs}", f"{measurements:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    header = ["improved", "confirmation"]
    rows = (_row(case, runs, case.shared) for case in ONE_PROCESS)
    print_table(["a candidate is, on 20 workloads", "noise of a process", *header], rows)
    rows = (_row(case, runs, case.metric_noise) for case in METRICS)
    print_table(["a candidate is 8% faster, and", "noise of the metric", *header], rows)


if __name__ == "__main__":
    main()
