"""Tune the transpose, take its patch, and time the old and the new build without the tuner."""

import json
import random
import re
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.builds_trees import TRANSPOSE, TUNER, output_of
from benchmarks.simulation import print_table

_RUNS = 5
_ROUNDS = 100


def report() -> None:
    rows = [_row(seed) for seed in range(_RUNS)]
    print_table(["seed", "verdict", "kBlock", "reported", "without tuner", "inside"], rows)
    inside = [row[-1] for row in rows if row[-1]]
    print(f"The interval held it in {inside.count('yes')} of {len(inside)} improved runs.")


def _row(seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        tree = TRANSPOSE.drafted(Path(name, "tree"))
        old, new = (TRANSPOSE.lay_out(Path(name, each)) for each in ("old", "new"))
        flags = "--backend", "cpu", "--seed", str(seed), "--json"
        verdict = json.loads(output_of(tree, TUNER, "tune", "transpose.toml", *flags))
        head = [str(seed), verdict["verdict"], str(verdict["chosen"][TRANSPOSE.constant])]
        if verdict["verdict"] != "improved":
            return [*head, "", "", ""]
        patch = output_of(tree, TUNER, "apply", "--run", verdict["run"], "--dry-run")
        (new / "patch").write_text(patch)
        output_of(new, "git", "apply", "patch")
        speedup = _speedup(old, new, random.Random(seed))
    low, high = verdict["interval"]
    low, high = low or 0, high or float("inf")
    reported = f"{verdict['speedup']:.2f} ({low:.2f} to {high:.2f})"
    return [*head, reported, f"{speedup:.2f}", "yes" if low <= speedup <= high else "no"]


def _speedup(old: Path, new: Path, rng: random.Random) -> float:
    """A plain ratio of medians, which shares no code and no estimator with the verdict."""
    for tree in (old, new):
        output_of(tree, "make")
    times = {(tree, n): list[float]() for tree in (old, new) for n in TRANSPOSE.sizes}
    for _ in range(_ROUNDS):
        for tree, n in rng.sample(list(times), len(times)):
            samples = re.findall(r"time_us=(.*)", output_of(tree, "./bench", str(n)))
            times[tree, n].append(median(map(float, samples)))
    return geometric_mean(median(times[old, n]) / median(times[new, n]) for n in TRANSPOSE.sizes)
