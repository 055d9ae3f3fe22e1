"""Run `tuner tune` at a usual size and at ten times that, and compare CPU time and peak memory.

It imports nothing of `tuner`: a child's peak starts from its parent's size.
"""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

_OP = Path(__file__).parents[1] / "ops" / "apply_ftrl"
_TUNER = [sys.executable, "-m", "tuner"]
_DTYPES = ("float32", "float16", "bfloat16")
_SMALLEST, _LARGEST = 16, 2**27  # elements
_NOISE = 0.01


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    measurements: int  # of the search and of confirmation
    verdict: str


def on_the_model(workloads: int, trials: int) -> int:
    """ApplyFtrl, with 81,920 candidates. It starts from a poor one, so there is one to confirm."""
    lengths = (_SMALLEST * (_LARGEST / _SMALLEST) ** (n / workloads) for n in range(workloads))
    rows = (
        f'{{ shape = [{round(x)}], dtype = "{_DTYPES[n % 3]}" }}' for n, x in enumerate(lengths)
    )
    shutil.copytree(_OP, "op")
    poor = ["MIN_ELEM_PER_CORE=512", "TILE_ELEM_NUM_TARGET=256", "UB_FP32_SLOTS=24"]
    subprocess.run([*_TUNER, "set", "op/tiling.py", *poor], check=True, capture_output=True)
    Path("space.toml").write_text(f"""op = "op"
soc = "ascend910b4"
constraints = ["TILE_ELEM_NUM_TARGET * UB_FP32_SLOTS * 4 + shape[0] % 64 <= 2 * ub_bytes"]
workloads = [{", ".join(rows)}]
[constants]
MIN_ELEM_PER_CORE = {{ low = 64, high = 40960, step = 64 }}
TILE_ELEM_NUM_TARGET = {{ low = 64, high = 2048, step = 64 }}
UB_FP32_SLOTS = {{ low = 21, high = 24 }}
""")
    return trials


def in_replay(sides: tuple[int, int], workloads: int, samples: int, trials: int) -> int:
    """A rough bowl over two constants. Its lowest point differs a little by workload."""
    rng = random.Random(0)
    with Path("times.csv").open("w") as table:
        print("X,Y,n", *(f"us_{k}" for k in range(samples)), sep=",", file=table)
        for x, y, n in product(*map(range, sides), range(workloads)):
            off = (x / sides[0] - 0.6 - 0.05 * math.sin(n)) ** 2 + (y / sides[1] - 0.4) ** 2
            time = (10 + n) * (1 + off + 0.02 * math.sin(7 * x + 13 * y))
            drawn = (time * math.exp(rng.gauss(0, _NOISE)) for _ in range(samples))
            print(x, y, n, *(f"{each:.4f}" for each in drawn), sep=",", file=table)
    Path("tiling.py").write_text("X = 0\nY = 0\n")
    Path("space.toml").write_text(f"""replay = "times.csv"
workloads = [{", ".join(f"{{ n = {n} }}" for n in range(workloads))}]
[constants]
X = {{ low = 0, high = {sides[0] - 1}, file = "tiling.py" }}
Y = {{ low = 0, high = {sides[1] - 1}, file = "tiling.py" }}
""")
    return trials


# Each writes its space for a size, and returns the trials to take. Beside it is the usual size.
JOBS: dict[str, tuple[int, Callable[[int], int]]] = {
    "trials-model": (1_000, lambda size: on_the_model(24, size)),
    "trials-replay": (1_000, lambda size: in_replay((250, 200), 1, 1, size)),
    "trials-noisy": (1_000, lambda size: in_replay((250, 200), 1, 24, size)),
    "workloads-model": (100, lambda size: on_the_model(size, 100)),
    "workloads-noisy": (100, lambda size: in_replay((4, 3), size, 40, 10)),
    "rows": (100_000, lambda size: in_replay((size // 1000, 100), 10, 1, 100)),
}


def cost(write: Callable[[], int]) -> Cost:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        flags = ["--trials", str(write()), "--workers", "0", "--json"]
        command = [*_TUNER, "tune", "space.toml", *flags]
        with Path("out.json").open("w") as out:
            process = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed")
        result = json.loads(Path("out.json").read_text())
    measurements = result["measurements"] + result["confirmation_measurements"]
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    return Cost(seconds, megabytes, measurements, result["verdict"])


def grown(usual: float, large: float, floor: float) -> str:
    net = f"{(large - floor) / (usual - floor):.1f}" if usual > floor else "-"
    return f"{usual:.1f}, {large:.1f} | {large / usual:.1f} | {net}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    names = parser.parse_args().jobs or list(JOBS)
    if strangers := set(names) - set(JOBS):
        parser.error(f"unknown job {min(strangers)!r}; known: {', '.join(JOBS)}")

    floor = min(cost(partial(in_replay, (2, 1), 1, 1, 2)) for _ in range(3))
    print(f"A run of two trials takes {floor.seconds:.1f} s and {floor.megabytes:.0f} MB.\n")
    print("| job | size | verdict | measurements | CPU s | ratio | net | peak MB | ratio | net |")
    print("| --- " * 10 + "|")
    for name in names:
        size, write = JOBS[name]
        usual, large = (cost(partial(write, each)) for each in (size, 10 * size))
        print(
            f"| `{name}` | {size:,}, {10 * size:,} | {usual.verdict}, {large.verdict} "
            f"| {usual.measurements:,}, {large.measurements:,} "
            f"| {grown(usual.seconds, large.seconds, floor.seconds)} "
            f"| {grown(usual.megabytes, large.megabytes, floor.megabytes)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
