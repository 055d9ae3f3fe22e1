"""How often the verdict is right, and what confirmation costs, under recorded noise."""

import math
import tempfile
from functools import cache
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.simulation import Simulation, Times, on_all_cores, print_table, shared
from tuner.measure.baseline import measure_baseline
from tuner.records import Candidate
from tuner.search.run import SearchResult
from tuner.session.settings import Settings

WORKLOADS, CANDIDATES = 14, 8
_DRIFT_PERIOD = 600  # measurements


class Case(NamedTuple):
    truth: str
    noise: float
    required: str
    ratios: tuple[float, ...] = (1,) * WORKLOADS  # of the one candidate that differs
    drift: float = 0
    second_run: float = 1
    attempt: int = 1


CASES = [
    Case("all equal", 0.12, "at most 1%"),
    Case("all equal, and the machine drifts by 10%", 0.12, "at most 1%", drift=0.1),
    Case("all equal", 0.02, "at most 0.1%"),
    Case("all equal, and a pair's later run is 2% faster", 0.02, "at most 0.1%", second_run=0.98),
    Case("one is 3% faster", 0.02, "at least 95%", (0.97,) * 14),
    Case("the same, on the 20th nightly attempt", 0.02, "at least 95%", (0.97,) * 14, attempt=20),
    Case("the same, on the 365th", 0.02, "at least 95%", (0.97,) * 14, attempt=365),
    Case("one is 10% faster", 0.1, "at least 95%", (0.9,) * 14),
    Case("one is 15% faster on 4 workloads", 0.02, "at least 90%", (0.85,) * 4 + (1,) * 10),
    Case("one is 20% faster, but 25% slower on one", 0.1, "at most 1%", (0.8,) * 13 + (1.25,)),
    Case("one is 10% faster, but 8% slower on one", 0.02, "at most 1%", (0.9,) * 13 + (1.08,)),
]


class Result(NamedTuple):
    changed: bool
    right: bool  # the candidate that differs was chosen
    covered: bool  # the interval holds the true speedup
    searched: int
    confirmed: int


@cache
def recorded_noise() -> NDArray[np.float64]:
    """Log times about their rows' medians, scaled to a noise of 1."""
    table = pd.read_csv(shared("replay/embedding_shard_cpu.csv"))
    logs = np.log(table.filter(regex=r"^us_\d+$").to_numpy())
    rest = (logs - np.median(logs, axis=1, keepdims=True)).ravel()
    return np.asarray(rest / (1.4826 * np.median(np.abs(rest))))


def _times(case: Case, special: int, seed: int) -> Times:
    rng, noise, clock = np.random.default_rng(seed), recorded_noise(), count()
    ratios, phase = rng.permutation(case.ratios), rng.uniform(0, 2 * math.pi)
    last = [-1, 0]  # the last run's workload, and how many in a row it has had

    def sample(candidate: Candidate, workload: int) -> float:
        last[:] = workload, last[1] + 1 if last[0] == workload else 1
        drift = 1 + case.drift / 2 * math.sin(phase + 2 * math.pi * next(clock) / _DRIFT_PERIOD)
        time = 10 * 1.5**workload * (ratios[workload] if candidate == (special,) else 1) * drift
        time *= 1 if last[1] % 2 else case.second_run
        return float(time * math.exp(case.noise * noise[rng.integers(len(noise))]))

    return sample


def _run(file: Path, case: Case, seed: int, search: bool) -> Result:
    special, settings = 1 + seed % (CANDIDATES - 1), Settings(seed=seed)
    run = Simulation(file, settings, _times(case, special, seed))
    if search:
        found = run.search()
    else:  # three finalists, whatever their times
        evaluator = run.evaluator("search")
        base, _ = measure_baseline(evaluator, run.problem.searched_workloads)
        found = SearchResult(evaluator.cache, 0, base, ranking=[((x,), 1) for x in (1, 2, 3)])
    result = run.confirm(found, case.attempt)
    judged, searched, confirmed = result.finalists, found.measurements, result.measurements
    if not judged or (last := judged[-1].finalist).outcome != "passed":
        return Result(False, False, False, searched, confirmed)
    right, (low, high) = last.values["X"] == special, last.interval
    speedup = math.prod(case.ratios) ** (-right / WORKLOADS)
    return Result(True, right, (low or 0) <= speedup <= (high or math.inf), searched, confirmed)


def report(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "space.toml"
        workloads = ", ".join(f"{{ n = {n} }}" for n in range(WORKLOADS))
        constant = f"{{ low = 0, high = {CANDIDATES - 1}, current = 0 }}"
        file.write_text(f"workloads = [{workloads}]\nconstants.X = {constant}\n")
        rows = [_row(file, case, runs) for case in CASES]
    header = "truth|noise|required|chosen|in interval|search|confirmation|three finalists pass"
    print_table(header.split("|"), rows)


def _row(file: Path, case: Case, runs: int) -> list[str]:
    results = on_all_cores(_run, [(file, case, seed, True) for seed in range(runs)])
    wanted = "least" in case.required
    chosen = [each for each in results if (each.right if wanted else each.changed)]
    forced = ""
    if set(case.ratios) == {1}:  # rare errors need many runs, and confirmation alone is quick
        seeds = range(runs, runs + runs * (30 if case.noise < 0.05 else 5))
        many = on_all_cores(_run, [(file, case, seed, False) for seed in seeds])
        forced = f"{sum(each.changed for each in many)} of {len(many):,}"
    return [
        case.truth,
        f"{case.noise:.0%}",
        case.required,
        f"{len(chosen)} of {runs}",
        f"{sum(each.covered for each in chosen)} of {len(chosen)}" if chosen else "",
        f"{fmean(each.searched for each in results):.0f}",
        f"{fmean(each.confirmed for each in results):.0f}",
        forced,
    ]
