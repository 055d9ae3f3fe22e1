"""Time the plans and counts of the shipped Ascend C operator, each beside a floor."""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.builds_trees import TUNER
from benchmarks.speed import row
from tuner.plan.ascendc.defaults import Defaults
from tuner.plan.ascendc.definition import definition_of
from tuner.plan.ascendc.host import Host
from tuner.plan.ascendc.platforms import PlatformFields
from tuner.plan.cpp.trees import Trees
from tuner.plan.load import load_planner
from tuner.plan.planner import Job
from tuner.records import Site, Workload
from tuner.space.workspace import SHIPPED

COMPILED, PORT = SHIPPED / "ops/lerp_clamp", SHIPPED / "ops/apply_ftrl"
LEAST = {COMPILED: "MIN_ELEMENTS_PER_CORE", PORT: "MIN_ELEM_PER_CORE"}
SOC = "ascend910b1"
ROUNDS = 5


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def stream(op: Path, lines: int, per_candidate: int) -> float:
    """Plans a second through the command, with its start. No two lines are alike."""
    rng = random.Random(0)
    requests = (
        {
            "input": {"shape": [rng.randint(1, 10**7)], "dtype": "float32"},
            "constants": {LEAST[op]: 1 + line // per_candidate},
        }
        for line in range(lines)
    )
    stdin = "\n".join(map(json.dumps, requests)).encode()
    command = [TUNER, "plan", str(op), "--jsonl", "--soc", SOC]
    run = partial(subprocess.run, command, input=stdin, stdout=subprocess.DEVNULL, check=True)
    return lines / seconds(run)


def tiling_alone(per_candidate: int) -> float:
    """Plans a second as a run asks for them: many candidates on the same workloads."""
    trees, op = Trees(COMPILED), load_planner(COMPILED)
    definition = definition_of(trees)
    host, platform = Host(trees, definition, "a2"), PlatformFields(definition).record(SOC, {})
    calls = [Defaults(definition).call({"shape": (3**n,)}, platform) for n in range(per_candidate)]
    least = Site(op.file_of(LEAST[COMPILED], [Workload("", {}, SOC, {})]), LEAST[COMPILED])
    jobs = [({least: value}, calls) for value in range(1, 2001)]
    host.plans(jobs[:1], 1)
    return len(jobs) * per_candidate / seconds(partial(host.plans, jobs, 1))


def count(elements: int, tile_bytes: int) -> float:
    """Milliseconds for the work of one new plan, once the kernel is built."""
    op = load_planner(COMPILED)
    workloads = [Workload("", {"shape": (elements,), "dtype": "float32"}, SOC, {})]
    tile, least = (Site(op.file_of(n, workloads), n) for n in ("TILE_BYTES", LEAST[COMPILED]))
    shares = range(elements // 48, elements // 48 + 1024 * (ROUNDS + 1), 1024)
    jobs: list[Job] = [({tile: tile_bytes, least: share}, workloads) for share in shares]
    times = [seconds(partial(op.tiling_batch, [job], work=True, safety=True)) for job in jobs]
    return 1e3 * statistics.median(times[1:])


def first_plans() -> tuple[float, float]:
    """Seconds for a plan with its cost: from an empty cache, and again."""
    command = [TUNER, "plan", str(COMPILED), "shape=64,64", "--cost"]
    with tempfile.TemporaryDirectory() as cache:
        variables = {**os.environ, "TUNER_CACHE_DIR": cache}
        run = partial(subprocess.run, command, env=variables, capture_output=True, check=True)
        return seconds(run), seconds(run)


def main() -> None:
    print(f"Medians, on {len(os.sched_getaffinity(0))} cores.\n")
    print("| what | figure | beside | its figure | ratio |\n| --- | --- | --- | --- | --- |")
    row("a first `plan --cost`", "s", [first_plans() for _ in range(3)], "a second")
    stream(COMPILED, 1, 1)
    pairs = [(tiling_alone(25) / 1e3, tiling_alone(1) / 1e3) for _ in range(3)]
    row("the tiling in a run, 25 workloads a candidate", "thousand plans/s", pairs, "1 workload")
    for what, lines, per_candidate in (
        ("1,000 new shapes a candidate", 100_000, 1000),
        ("25 new shapes a candidate", 100_000, 25),
        ("a new candidate on each line", 5000, 1),
    ):
        pairs = [
            (stream(COMPILED, lines, per_candidate) / 1e3, stream(PORT, 5000, per_candidate) / 1e3)
            for _ in range(3)
        ]
        row(f"`plan --jsonl`, {what}", "thousand plans/s", pairs, "a Python port")
    for tile_bytes in (8192, 512):
        pair = count(10**8, tile_bytes), count(10**5, tile_bytes)
        row(
            f"counting 100 million elements, in tiles of {tile_bytes:,} bytes",
            "ms",
            [pair],
            "100,000",
        )


if __name__ == "__main__":
    main()
