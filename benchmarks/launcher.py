"""The device time of a run with the test kit, beside one that calls it once for each workload.

The kit is the tests' stand-in. Each call is charged a profiler's start-up, by counting and not
by waiting. So this measures how calls are shared, and says nothing of a kernel.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import tuner
from benchmarks.simulation import print_table
from tuner.backends.npu.ttk.backend import TtkBackend
from tuner.backends.protocol import BackendOptions
from tuner.records import Workload
from tuner.space.space import Space

_START_SECONDS = 7
_WORKLOADS = 25
_SPACE = """op = "library/blend/lerp_clamp"
soc = "ascend910b4"
backend = "npu"
constants.MIN_ELEMENTS_PER_CORE.values = [256, 512, 1024, 2048, 4096, 8192]
constants.TILE_BYTES.values = [2048, 4096, 8192, 16384, 24576]
workloads = [{}]
"""


class OneCallEach(TtkBackend):
    """The search then races: it drops a candidate after a few workloads."""

    def __init__(self, space: Space, options: BackendOptions) -> None:
        super().__init__(space, options)
        self.times_all = False

    def _in_call_of(self, workloads: Sequence[Workload], index: int) -> list[int]:
        return [index]


def tune(kind: type[TtkBackend], seed: int) -> tuple[int, int, str]:
    """The calls, their cases, and the verdict."""
    with tempfile.TemporaryDirectory() as name:
        folder, lay_out = Path(name), [sys.executable, "-m", "tests.toolchain.kit", name]
        variables = json.loads(subprocess.check_output(lay_out)) | {"TUNER_LOCK_DIR": name}
        sizes = (round(500 * 1.5**n) for n in range(_WORKLOADS))
        rows = (f'{{ shape = [{size}], dtype = "float32" }}' for size in sizes)
        (space := folder / "lerp.toml").write_text(_SPACE.format(", ".join(rows)))
        with patch.dict(os.environ, variables), patch("tuner.backends.registry.TtkBackend", kind):
            [verdict] = tuner.tune(space, workers=0, seed=seed, results=folder / "results")
        calls = [*map(json.loads, (folder / "kit" / "calls.jsonl").read_text().splitlines())]
    cases = sum(len(call["cases"]) for call in calls)
    return len(calls), cases, f"{verdict.verdict}, {verdict.speedup:.3f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    calls, cases, verdict = tune(TtkBackend, seed)
    runs = {
        "one call for all": (calls, cases, verdict),
        "the same cases, one call each": (cases, cases, ""),
        "a run with one call each": tune(OneCallEach, seed),
    }
    rows = [
        [name, str(own), str(timed), f"{own * _START_SECONDS:,} s", f"{own / calls:.1f}", said]
        for name, (own, timed, said) in runs.items()
    ]
    print_table(["", "calls", "cases", "device time", "ratio", "verdict"], rows)


if __name__ == "__main__":
    main()
