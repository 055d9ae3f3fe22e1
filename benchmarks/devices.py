"""How busy the npu back end keeps 8 devices, and how much sooner it ends than on one.

The devices and the profiler are the tests' stand-ins, and a run is a sleep. So this measures
scheduling, and says nothing of any kernel.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.simulation import print_table

_TOOLCHAIN = Path(__file__).parents[1] / "tests" / "toolchain"
_SPACE = """
backend = "npu"
workloads = [{ n = 1 }, { n = 2 }, { n = 4 }, { n = 8 }]
[constants]
TILE = { low = 1, high = 32, file = "repo/tiling.h" }
CORES = { low = 1, high = 32, file = "repo/tiling.h" }
[command]
source = "repo"
build = 'cp tiling.h "$TUNER_PREFIX"'
run = "sh run.sh {n}"
[npu]
kernel = "Scale"
"""
_TILING = (
    "constexpr int TILE = 4;\nconstexpr int CORES = 4;\nint size() { return TILE * CORES; }\n"
)
# A bowl whose floor moves with the workload, and 1% of noise.
_PROGRAM = """
start=$(date +%s.%N)
sleep "$RUN_SECONDS"
awk -F'[ ;]' -v n="$1" -v seed=$$ '/^constexpr/ { value[$3] = $5 } END {
    srand(seed)
    far = log(value["TILE"] / (12 + n)) ^ 2 + log(value["CORES"] / 20) ^ 2
    print "Scale", 10 * n * (1 + far / 8) * (0.983 + 0.034 * rand()), 1, ENVIRON["TUNER_DEVICE"]
}' "$TUNER_PREFIX/tiling.h" >>"$STAND_IN_LAUNCHES"
echo "$start $(date +%s.%N)" >>"$RUNS"
"""


class Ran(NamedTuple):
    seconds: float
    verdict: str
    searched: int
    confirmed: int
    busy: float


def tune(devices: int, options: argparse.Namespace) -> Ran:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "repo").mkdir()
        for file, text in {
            "s.toml": _SPACE,
            "repo/tiling.h": _TILING,
            "repo/run.sh": _PROGRAM,
        }.items():
            (folder / file).write_text(text)
        environment = os.environ | {
            "PATH": f"{_TOOLCHAIN}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "STAND_IN_DEVICES": str(devices),
            "TUNER_LOCK_DIR": name,  # or the run beside this one would wait for its device 0
            "RUN_SECONDS": str(options.seconds),
            "RUNS": str(folder / "runs"),
        }
        budget = f"--measurements={options.measurements}"
        command = [sys.executable, "-m", "tuner", "tune", "s.toml", budget, "--json"]
        started = time.monotonic()
        printed = subprocess.check_output(command, cwd=folder, env=environment)
        seconds, answer = time.monotonic() - started, json.loads(printed)
        lines = (folder / "runs").read_text().splitlines()
    search = sorted([*map(float, line.split())] for line in lines)[: answer["measurements"]]
    span = max(end for _, end in search) - search[0][0]
    busy = sum(end - start for start, end in search) / span / devices
    counts = answer["measurements"], answer["confirmation_measurements"]
    return Ran(seconds, f"{answer['verdict']}, {answer['speedup']:.3f}x", *counts, busy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2, help="of one run")
    parser.add_argument("--measurements", type=int, default=600, help="of the search")
    options = parser.parse_args()
    # Both mostly sleep, so they can run at once.
    with ThreadPoolExecutor() as threads:
        one, eight = threads.map(tune, (1, 8), (options, options))
    rows = []
    for devices, ran in (("1", one), ("8", eight)):
        runs = f"{ran.searched}, {ran.confirmed}"
        rows.append([devices, f"{ran.seconds:.0f} s", runs, f"{ran.busy:.1%}", ran.verdict])
    header = "devices|whole command|runs: search, confirmation|busy in the search|verdict"
    print_table(header.split("|"), rows)
    print(f"8 devices end {one.seconds / eight.seconds:.2f} times sooner.")


if __name__ == "__main__":
    main()
