"""Time `tuner report` over a year of nights for 20 spaces, beside a report over one night.

Each space is tuned once, and its run's files are linked into a folder for each night.
"""

import argparse
import itertools
import math
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import tuner
from tuner.records import Step
from tuner.store import documents
from tuner.store.history import Night, add_night, history_file
from tuner.store.stored import StoredRun, read_run

TUNER = str(Path(sys.executable).with_name("tuner"))
NIGHTS = 365
# Beside two copies of each shipped space: the workloads and constants of ten noisy tables.
TABLES = [(1, 1), (4, 2), (8, 3), (12, 2), (20, 3), (30, 2), (30, 3), (60, 2), (120, 2), (500, 1)]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    size: float


def tuned_runs() -> list[StoredRun]:
    tuner.init(".")
    shipped = sorted(Path("search_spaces").glob("*.toml"))
    copies = [shutil.copy(file, file.with_stem(f"{file.stem}_brief")) for file in shipped]
    verdicts = tuner.tune(*shipped, workers=0) + tuner.tune(*copies, workers=0, trials=15)
    for number, shape in enumerate(TABLES):
        verdicts += tuner.tune(noisy_space(number, *shape), workers=0, sampler="random")
    return [read_run(each.run) for each in verdicts]


def noisy_space(number: int, workloads: int, constants: int) -> Path:
    rng, name, keys = random.Random(number), f"table_{number}", "XYZ"[:constants]
    lines = [",".join([*keys, "n", *(f"us_{k}" for k in range(40))])]
    for candidate in itertools.product(range(6), repeat=constants):
        slowness = 1 + 0.01 * sum((value - number % 6) ** 2 for value in candidate)
        for n in range(1, workloads + 1):
            times = [f"{(5 + n) * slowness * rng.lognormvariate(0, 0.01):.3f}" for _ in range(40)]
            failed = candidate[0] == 5 and sum(candidate) % 2
            lines.append(",".join(map(str, [*candidate, 64 * n, *([] if failed else times)])))
    Path(f"{name}.csv").write_text("\n".join(lines))
    Path(f"{name}.py").write_text("".join(f"{key} = 0\n" for key in keys))
    rows = ", ".join(f"{{ n = {64 * n} }}" for n in range(1, workloads + 1))
    ranges = "".join(f'[constants.{key}]\nlow = 0\nhigh = 5\nfile = "{name}.py"\n' for key in keys)
    (file := Path(f"{name}.toml")).write_text(
        f'replay = "{name}.csv"\nworkloads = [{rows}]\n{ranges}'
    )
    return file


def store_nights(results: Path, run: StoredRun, count: int) -> None:
    verdict, rng, level = run.verdict, random.Random(run.verdict.space), 1.0
    noise = 0 if verdict.evidence == "modelled" else 0.01
    history, lines = history_file(results, verdict.space), []
    for age in reversed(range(count)):
        moment = datetime.now(UTC) - timedelta(days=age)
        started, commit = moment.isoformat(timespec="seconds"), rng.randbytes(20).hex()
        folder = results / verdict.space / f"{moment:%Y%m%d-%H%M%S}-0000"
        ignored = shutil.ignore_patterns("run.json")
        shutil.copytree(verdict.run, folder, copy_function=os.link, ignore=ignored)
        origin = replace(run.origin, started=started, commit=commit)
        (folder / "run.json").write_bytes(documents.encode(origin))
        step = None
        if age < count - 1 and rng.random() < 0.01:
            step = Step(started, math.exp(rng.choice([-0.08, 0.08])), (), commit, {}, False)
            level *= step.ratio
        night = Night(
            started=started,
            verdict=verdict.verdict,
            reason=verdict.reason,
            run=folder.name,
            commit=commit,
            evidence=verdict.evidence,
            backend=verdict.backend,
            socs=verdict.socs,
            current=verdict.current,
            chosen=verdict.chosen,
            speedup=verdict.speedup,
            interval=verdict.interval,
            current_us={
                each.workload.label: each.current_us * level * rng.lognormvariate(0, noise)
                for each in verdict.comparisons
            },
            step=step,
        )
        # One line at a time, as adding to the whole file would take minutes.
        add_night(results, verdict.space, night)
        lines.append(history.read_bytes())
        history.unlink()
    history.write_bytes(b"".join(lines))


def report(results: str) -> Cost:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, used = time.perf_counter(), cpu()
    done = subprocess.run([TUNER, "report", "--results", results], capture_output=True, text=True)
    if done.returncode or done.stderr:  # a page that lacks a picture would be quicker
        raise SystemExit(f"tuner report did not run cleanly: {done.stderr}")
    size = Path(results, "report.html").stat().st_size
    return Cost(time.perf_counter() - start, cpu() - used, size)


def measure(repeats: int) -> None:
    if not Path("year").exists():
        for run in tuned_runs():
            store_nights(Path("night"), run, 1)
            store_nights(Path("year"), run, NIGHTS)
    rounds = [(report("year"), report("night")) for _ in range(repeats)]
    year, night = (
        Cost(*map(statistics.median, zip(*side, strict=True)))
        for side in zip(*rounds, strict=True)
    )
    print(f"Medians of {repeats}.\n")
    print("| report over | runs | seconds | CPU seconds | bytes |\n" + "| --- " * 5 + "|")
    for what, folder, cost in (f"{NIGHTS} nights", "year", year), ("1 night", "night", night):
        runs = sum(1 for _ in Path(folder).glob("*/*/verdict.json"))
        times = f"{cost.seconds:.1f} | {cost.cpu_seconds:.1f}"
        print(f"| {what} | {runs:,} | {times} | {cost.size:,.0f} |")
    ratios = " | ".join(f"{a / b:.2f}" for a, b in zip(year, night, strict=True))
    print(f"| ratio | | {ratios} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs here, for reuse")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        with chdir(folder):
            measure(options.repeats)


if __name__ == "__main__":
    main()
