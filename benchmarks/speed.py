"""Time what users wait for, each beside the floor that Python or Ray sets on this machine."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import psutil

from benchmarks.builds_trees import TUNER

BARE_RAY = """
import os
from tuner.measure.ray.startup import local_ray
with local_ray(min(len(os.sched_getaffinity(0)), 8)):
    pass
"""


class Cost(NamedTuple):
    seconds: float
    driver_mb: float


def run(*command: str, folder: str | None = None, watch: bool = False) -> Cost:
    """`watch` samples the process's resident memory, which would blur a short time."""
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    with psutil.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        while watch and process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        if process.wait():
            raise SystemExit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, peak / 1e6)


def tune(*flags: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        run(TUNER, "init", folder)
        return run(TUNER, "tune", "--apply", *flags, folder=folder, watch=True)


def row(what: str, unit: str, pairs: list[tuple[float, float]], beside: str) -> None:
    ours, other = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"| {what} | {ours:.3g} {unit} | {beside} | {other:.3g} {unit} | {ours / other:.2f} |")


def main() -> None:
    helps = [(run(TUNER, "--help"), run(sys.executable, "-c", "pass")) for _ in range(21)]
    rounds = [
        (tune(), run(sys.executable, "-c", BARE_RAY, watch=True), tune("--workers", "2"))
        for _ in range(3)
    ]
    bare = "starting and stopping Ray"
    print(f"Medians, on {len(os.sched_getaffinity(0))} cores.\n")
    print("| what | cost | beside | its cost | ratio |\n| --- | --- | --- | --- | --- |")
    row("`tuner --help`", "s", [(a.seconds, b.seconds) for a, b in helps], "an empty Python")
    row("`make run`", "s", [(a.seconds, b.seconds) for a, b, _ in rounds], bare)
    row("`make run`", "s", [(a.seconds, c.seconds) for a, _, c in rounds], "`--workers 2`")
    row("its driver's peak", "MB", [(a.driver_mb, b.driver_mb) for a, b, _ in rounds], bare)


if __name__ == "__main__":
    main()
