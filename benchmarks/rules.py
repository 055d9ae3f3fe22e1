"""Rules: what they gain on the shipped spaces, how often noise makes one, and a measured one.

Name `shipped`, `noise` or `radix` to run only that part.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import chdir
from math import log
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import tomlkit
from scipy.stats import binom

import tuner
from benchmarks.builds_trees import RADIX, TUNER, output_of
from benchmarks.simulation import Simulation, on_all_cores, print_table
from tuner.backends.function.backend import Measure
from tuner.piecewise import is_rule
from tuner.session.settings import Settings

_RUNS, _NOISE, _HICCUPS = 200, 0.02, 0.05
_FRESH_SIZES, _ROUNDS = 50, 300
_SPACE = """
constants.kDigitBits = { file = "radix_sort.h", low = 3, high = 12 }

[rule]
by = "n"
expression = "count"
pieces = 4
"""
_NOISY_SPACE = {
    "constants": {"X": {"low": 0, "high": 7, "current": 3}},
    "workloads": [{"n": 4**k} for k in range(2, 10)],
    "rule": {"by": "n"},
}
SIZES = {
    "sdot": ("n", "workload.n"),
    "bincount": ("size", "workload.size"),
    "embedding_shard": ("total", "workload.total"),
    "apply_ftrl": ("prod(shape)", "total"),
    "mul_add": ("shape[1] * shape[2]", "workload.shape[1] * workload.shape[2]"),
    "lerp_clamp": ("prod(shape)", "elements"),
}
# By name: the true time of a value at a size, over that of the current value, 3.
_TRUTHS: dict[str, Callable[[int, int], float]] = {
    "all values are equal": lambda value, n: 1,
    "all others are 10% faster at every size": lambda value, n: 1 if value == 3 else 0.9,
    "one is 10% faster up to 4,096, and 20% slower above": (
        lambda value, n: 1 if value else 0.9 if n <= 4096 else 1.2
    ),
}


class Ratio(NamedTuple):
    """Of two builds' times at one size, over the rounds."""

    median: float
    bound: float  # which the true median is below, with a confidence of 99%


def shipped() -> None:
    """On the model, each space as it ships with no rule, and with one by this size."""
    rows = []
    for name, (by, expression) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            tuner.init(".")
            file = Path(f"search_spaces/{name}.toml")
            space = tomlkit.parse(file.read_text())
            space.pop("rule", None)
            verdicts = []
            for rule in ({}, {"rule": {"by": by, "expression": expression}}):
                file.write_text(tomlkit.dumps(space.unwrap() | rule))
                verdicts += tuner.tune(name, workers=0)
        plain, ruled = verdicts
        changed = {k: new for k, new in ruled.chosen.items() if new != ruled.current[k]}
        speedups = (f"{each:.3f}" for each in (plain.speedup, plain.headroom or 1, ruled.speedup))
        rows.append([name, by, *speedups, "; ".join(f"{k}: {v}" for k, v in changed.items())])
    print_table(["space", "by", "one value", "headroom", "with a rule", "values"], rows)


def noise() -> None:
    rows = []
    for truth in _TRUTHS:
        found = Counter(on_all_cores(_outcome, ((truth, seed) for seed in range(_RUNS))))
        rows.append([truth, *(str(found[each]) for each in ("nothing", "a value", "a rule"))])
    print_table([f"truth, in {_RUNS} runs", "nothing", "a value", "a rule"], rows)


def _outcome(truth: str, seed: int) -> str:
    rng = random.Random(seed)

    def measure(values: dict[str, Any], workload: dict[str, Any]) -> float:
        hiccup = rng.uniform(1, 2) if rng.random() < _HICCUPS else 1
        true = (50 + workload["n"] / 100) * _TRUTHS[truth](values["X"], workload["n"])
        return float(true * rng.lognormvariate(0, _NOISE) * hiccup)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.toml").write_text(tomlkit.dumps(_NOISY_SPACE))
        run = Simulation(Path(folder, "x.toml"), Settings(seed=seed, measure=Measure(measure, "")))
        winner = run.confirm(run.search()).winner
    if winner is None:
        return "nothing"
    return "a rule" if is_rule(winner.finalist.values["X"]) else "a value"


def radix() -> None:
    with tempfile.TemporaryDirectory() as name:
        old, new, control = (RADIX.lay_out(Path(name, each)) for each in ("old", "new", "ctl"))
        (new / "radix.toml").write_text(_SPACE + RADIX.tables())
        flags = "--backend", "cpu", "--pairs", "2000", "--apply", "--json"
        verdict = json.loads(output_of(new, TUNER, "tune", "radix.toml", *flags))
        print(f"{verdict['verdict']}: {verdict['chosen']}, {verdict['speedup']:.3f}x measured\n")
        if not verdict["rule"]:
            raise SystemExit(f"no rule was written: {verdict['reason']}")
        logged = (Path(new, verdict["run"]) / "unlisted.jsonl").read_text()
        seen = {*RADIX.sizes, *map(int, re.findall(r"unlisted n=(\d+)", logged))}
        for tree in (old, new, control):
            output_of(tree, "make")
        patched, unchanged = {}, {}
        for n in _fresh_sizes(seen):
            patched[n], unchanged[n] = _ratios(old, (new, control), n)
    rows, low = [], 0
    for piece in verdict["rule"]["pieces"]:
        high = piece["up_to"] or max(patched)
        if own := [ratio for n, ratio in patched.items() if low < n <= high]:
            rows.append([str(piece["up_to"] or "above"), str(piece["values"]), *_cells(own)])
        low = high
    rows.append(["all, in the control", "", *_cells([*unchanged.values()])])
    header = "up to|values|fresh sizes|time over the old build's|least|most|highest bound"
    print_table(header.split("|"), rows)
    slower = [n for n, ratio in patched.items() if ratio.median > 1.03]
    print(f"{len(slower)} of {len(patched)} are over 3% slower.", *slower)


def _fresh_sizes(seen: set[int]) -> list[int]:
    """Evenly on a log scale, from 2 to four times the largest that is listed."""
    rng, sizes = random.Random(0), set[int]()
    while len(sizes) < _FRESH_SIZES:
        sizes |= {round(2 ** rng.uniform(1, log(4 * max(RADIX.sizes), 2)))} - seen
    return sorted(sizes)


def _ratios(old: Path, others: Sequence[Path], n: int) -> list[Ratio]:
    """Each round runs all builds back to back, so a busy spell slows them alike.

    No code is the verdict's.
    """
    rng, times = random.Random(n), {tree: list[float]() for tree in (old, *others)}
    for _ in range(_ROUNDS):
        for tree in rng.sample([*times], len(times)):
            times[tree] += map(
                float, re.findall(r"time_us=(.*)", output_of(tree, "./bench", str(n)))
            )
    rounds = (np.divide(times[tree], times[old]) for tree in others)
    rank = int(binom.ppf(0.99, _ROUNDS, 0.5))
    return [Ratio(median(own), sorted(own)[rank]) for own in rounds]


def _cells(ratios: Sequence[Ratio]) -> list[str]:
    medians, bounds = zip(*ratios, strict=True)
    figures = geometric_mean(medians), min(medians), max(medians), max(bounds)
    return [str(len(ratios)), *(f"{figure:.3f}" for figure in figures)]


if __name__ == "__main__":
    for part in (shipped, noise, radix):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
