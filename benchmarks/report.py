"""Time `tuner report` over a year of nights for 20 spaces: with every run, and after pruning.

The year is simulated. Each space is really tuned once, which takes minutes, and its run's files
are linked into a folder for each night. Each night's line of history has every workload's time,
with noise and rare steps. The command is timed whole, with its files in the page cache.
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
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import tuner
from tuner.space.workspace import port_folders
from tuner.store import documents
from tuner.store.history import Night, Step, add_night, history_file
from tuner.store.results import StoredRun, read_run
from tuner.store.runs import finished_runs

NIGHTS, LEFT_BY_PRUNING = 365, 14
CASES = {
    "year": f"{NIGHTS} nights",
    "pruned": f"{NIGHTS} nights, pruned",
    "night": "1 night",
}
# Beside two copies of each shipped space: the workloads and constants of ten noisy tables.
TABLES = [(1, 1), (4, 2), (8, 3), (12, 2), (20, 3), (30, 2), (30, 3), (60, 2), (120, 2), (500, 1)]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    pictures: float


def tuned_runs() -> list[StoredRun]:
    tuner.init(".")
    shipped = [Path("search_spaces", f"{folder.name}.toml") for folder in port_folders()]
    copies = [shutil.copy(file, file.with_stem(f"{file.stem}_brief")) for file in shipped]
    verdicts = tuner.tune(*shipped, workers=0) + tuner.tune(*copies, workers=0, trials=15)
    for number, shape in enumerate(TABLES):
        verdicts += tuner.tune(noisy_space(number, *shape), workers=0, sampler="random")
    return [read_run(verdict.run) for verdict in verdicts]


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
        info = replace(run.info, started=started, commit=commit)
        (folder / "run.json").write_bytes(documents.encode(info))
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
            finalists=tuple(finalist.values for finalist in verdict.finalists),
            speedup=verdict.speedup,
            interval=verdict.interval,
            current_us={
                row.workload.label: row.current_us * level * rng.lognormvariate(0, noise)
                for row in verdict.comparisons
            },
            step=step,
        )
        # One line at a time, as adding to the whole file would take minutes.
        add_night(results, verdict.space, night)
        lines.append(history.read_bytes())
        history.unlink()
    history.write_bytes(b"".join(lines))


def store_pruned(year: Path, pruned: Path) -> None:
    for run in finished_runs(year)[:LEFT_BY_PRUNING]:
        shutil.copytree(run, pruned / run.name, copy_function=os.link)
    shutil.copy(history_file(year.parent, year.name), pruned)


def prepare() -> None:
    if (ready := Path("ready")).exists():
        return
    if any(Path().iterdir()):
        raise SystemExit(f"{Path.cwd()}: it holds no finished set of runs; name an empty folder")
    print("Tuning the spaces and storing their nights.", file=sys.stderr)
    for run in tuned_runs():
        store_nights(Path("night"), run, 1)
        store_nights(Path("year"), run, NIGHTS)
        store_pruned(Path("year", run.verdict.space), Path("pruned", run.verdict.space))
    ready.touch()


def report(results: str) -> Cost:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [sys.executable, "-m", "tuner", "report", "--results", results]
    start, used = time.perf_counter(), cpu()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds, cpu_seconds = time.perf_counter() - start, cpu() - used
    if done.returncode or done.stderr:  # a page that lacks a picture would be quicker
        raise SystemExit(f"tuner report did not run cleanly: {done.stderr}")
    page = Path(results, "report.html").read_bytes()
    return Cost(seconds, cpu_seconds, len(page) / 1e6, page.count(b"<img "))


def measure(repeats: int) -> None:
    prepare()
    rounds = [[report(folder) for folder in CASES] for _ in range(repeats)]
    print(f"Medians of {repeats}, with the slowest in brackets.\n")
    print("| report over | spaces | runs | seconds | CPU seconds | MB | pictures |")
    print("| --- " * 7 + "|")
    for (folder, what), costs in zip(CASES.items(), zip(*rounds, strict=True), strict=True):
        usual = Cost(*map(statistics.median, zip(*costs, strict=True)))
        runs = [len(finished_runs(path)) for path in Path(folder).iterdir() if path.is_dir()]
        print(
            f"| {what} | {len(runs)} | {sum(runs):,} "
            f"| {usual.seconds:.1f} ({max(cost.seconds for cost in costs):.1f}) "
            f"| {usual.cpu_seconds:.1f} | {usual.megabytes:.2f} | {usual.pictures:.0f} |"
        )


@contextmanager
def in_folder(description: str | None) -> Iterator[int]:
    """Work in the folder that the command line names, or in a new one. Gives the repeats."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs here, for reuse")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        with chdir(folder):
            yield options.repeats


def main() -> None:
    with in_folder(__doc__) as repeats:
        measure(repeats)


if __name__ == "__main__":
    main()
