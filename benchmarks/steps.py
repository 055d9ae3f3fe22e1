"""How often a quiet night raises an alarm, and how soon a step in the current time is flagged.

Histories are generated, and go night by night through the code that `tuner nightly` calls.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import exp
from typing import NamedTuple

from benchmarks.simulation import print_table
from tuner.session.history import find_step
from tuner.store.history import Night, Step

Noise = Callable[[random.Random, int], list[float]]
"""One night's error in the log time of each workload."""


def shared(size: float) -> Noise:
    return lambda rng, workloads: [rng.gauss(0, size)] * workloads


def separate(size: float, hiccups: float = 0) -> Noise:
    """A hiccup adds 12% on average."""
    return lambda rng, workloads: [
        rng.gauss(0, size) + (rng.expovariate(1 / 0.12) if rng.random() < hiccups else 0)
        for _ in range(workloads)
    ]


class Case(NamedTuple):
    name: str
    workloads: int
    noise: Noise


CASES = [
    Case("2%, 1 workload", 1, shared(0.02)),
    Case("2%, shared by 4 workloads", 4, shared(0.02)),
    Case("2%, each of 4 workloads", 4, separate(0.02)),
    Case("2% and hiccups, 1 workload", 1, separate(0.02, hiccups=0.05)),
    Case("2% and hiccups, each of 12", 12, separate(0.02, hiccups=0.05)),
    Case("5%, 1 workload", 1, shared(0.05)),
]


def flagged(case: Case, levels: list[float], rng: random.Random) -> Iterator[Step | None]:
    """What each night flags. Its commit is its number."""
    nights: list[Night] = []
    for number, level in enumerate(levels):
        errors = case.noise(rng, case.workloads)
        times = {f"w{n}": 10 * (n + 1) * level * exp(error) for n, error in enumerate(errors)}
        night = Night(f"{number:05}", "kept", commit=str(number), current_us=times)
        step, _ = find_step([*nights, night])
        nights.append(replace(night, step=step))
        yield step


def false_alarms(case: Case, histories: int, nights: int, seed: int = 0) -> float:
    rng = random.Random(seed)
    alarms = [s for _ in range(histories) for s in flagged(case, [1] * nights, rng)]
    return sum(map(bool, alarms)) / len(alarms)


def steps_found(case: Case, histories: int, seed: int = 0) -> tuple[float, float]:
    """The shares of 10% steps flagged within two nights, and of those placed on their night."""
    rng, starts = random.Random(seed), []
    for _ in range(histories):
        quiet, ratio = rng.randint(5, 30), rng.choice([1.1, 0.9])
        last = [*flagged(case, [1] * quiet + [ratio] * 2, rng)][quiet:]
        if step := next((s for s in last if s and (s.ratio > 1) == (ratio > 1)), None):
            starts.append(step.commit == str(quiet))
    return len(starts) / histories, sum(starts) / max(len(starts), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=1000, help="with a step, for each case")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = []
    for case in CASES:
        alarms = false_alarms(case, options.histories // 10, 100, options.seed)
        found, placed = steps_found(case, options.histories, options.seed)
        rows.append([case.name, f"{alarms:.2%}", f"{found:.1%}", f"{placed:.1%}"])
    header = ["noise between nights", "quiet nights with an alarm", "steps flagged"]
    print_table([*header, "of those, placed on their night"], rows)


if __name__ == "__main__":
    main()
