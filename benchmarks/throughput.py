"""Empty trials a second, beside Ray Tune's. Both use one Ray, which stays on loopback."""

import math
import os
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Any

from optuna.samplers import RandomSampler, TPESampler

from benchmarks.ray_tune import trials_a_second
from benchmarks.simulation import print_table
from tuner.pool.pool import Pool
from tuner.run.clock import Clock
from tuner.run.prepare import prepare
from tuner.run.tune import tune_space
from tuner.session.settings import Settings

_WORKERS = min(len(os.sched_getaffinity(0)), 8)
_TRIALS, _ROUNDS = 100, 3
_EMPTY_OP = {
    "tiling.py": """from typing import NamedTuple
A = 1
B = 1
class Workload(NamedTuple): pass
class Platform(NamedTuple): pass
class Plan(NamedTuple):
    a: int
    b: int
def plan(workload, platform): return Plan(A, B)
""",
    "kernel.py": """from tuner import Work
INTERFACE = 1
def unsafe(plan, workload, platform): return None
def work(plan, workload, platform): return Work(cores=1, transfers=plan.a + plan.b)
""",
    "space.toml": """op = "."
soc = "ascend910b4"
constants = { A = { low = 1, high = 100 }, B = { low = 1, high = 100 } }
""",
}


def ours(pool: Pool, sampler: Any, seed: int) -> float:
    """From the end of the first trial to the end of the last."""
    settings = Settings(trials=_TRIALS, workers=_WORKERS, sampler=sampler, seed=seed)
    ends: list[float] = []
    run = prepare(Path("space.toml"), settings, pool)
    verdict = tune_space(run, settings, pool, Clock(math.inf), lambda *_: ends.append(time.time()))
    return (verdict.trials - 1) / (ends[-1] - ends[0])


def ray_tune(sampler: type[RandomSampler | TPESampler], seed: int) -> float:
    ranges = dict.fromkeys("AB", range(1, 101))
    return trials_a_second(lambda v: -sum(v.values()), ranges, _TRIALS, seed, sampler(seed=seed))


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Pool() as pool:
        for name, text in _EMPTY_OP.items():
            Path(name).write_text(text)
        ours(pool, "random", 0)  # it starts Ray and the workers
        for sampler, theirs in (
            ("random", RandomSampler),
            ("tpe", TPESampler),
            ("gp", TPESampler),
        ):
            rates = [(ours(pool, sampler, n), ray_tune(theirs, n)) for n in range(_ROUNDS)]
            own, other = (f"{median(each):.1f}" for each in zip(*rates, strict=True))
            ratio = f"{median(a / b for a, b in rates):.1f}"
            rows.append([f"`{sampler}`", own, theirs.__name__, other, ratio])
    print_table(["`--sampler`", "trials a second", "Ray Tune with", "its trials", "ratio"], rows)


if __name__ == "__main__":
    main()
