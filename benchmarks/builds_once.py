"""Time a run with `rebuild = false` beside one that builds each candidate."""

import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.builds_trees import TRANSPOSE, TRIANGULAR, TUNER, Example, output_of
from benchmarks.simulation import print_table

_ROUNDS = 3
# With the current value, each has 50 candidates.
_RANGES = {TRANSPOSE: range(4, 200, 4), TRIANGULAR: range(1, 51)}


class Cost(NamedTuple):
    whole: float
    search: float  # from the command's start to the search's last measurement
    builds: int
    searched: int
    confirmed: int
    verdict: str


def report() -> None:
    rows = []
    for example in _RANGES:
        build = _build_seconds(example)
        for seed in range(_ROUNDS):
            order = (True, False) if seed % 2 else (False, True)
            costs = {rebuild: _cost(example, rebuild, seed) for rebuild in order}
            rows.append(_row(example, build, costs[True], costs[False]))
        ratios = (median(float(row[at]) for row in rows[-_ROUNDS:]) for at in (3, 5))
        rows.append([example.name, "median", "", *"{:.1f}||{:.1f}||||".format(*ratios).split("|")])
    header = "tree|a build|whole command|ratio|search|ratio|builds|search's runs|confirmation's"
    print("Each pair is for a build for each of 50 candidates / `rebuild = false`.\n")
    print_table([*header.split("|"), "verdicts"], rows)


def _row(example: Example, build: float, each: Cost, once: Cost) -> list[str]:
    return [
        example.name,
        f"{build:.2f} s",
        f"{each.whole:.1f} / {once.whole:.1f} s",
        f"{each.whole / once.whole:.1f}",
        f"{each.search:.1f} / {once.search:.1f} s",
        f"{each.search / once.search:.1f}",
        *(f"{a} / {b}" for a, b in zip(each[2:], once[2:], strict=True)),
    ]


def _build_seconds(example: Example) -> float:
    with tempfile.TemporaryDirectory() as name:
        tree, times = example.lay_out(Path(name, "tree")), []
        for _ in range(3):
            start = time.perf_counter()
            output_of(tree, "make", "--always-make")
            times.append(time.perf_counter() - start)
    return median(times)


def _cost(example: Example, rebuild: bool, seed: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        tree, tally = example.lay_out(Path(name, "tree")), Path(name, "builds")
        (tree / "space.toml").write_text(
            f'[constants.{example.constant}]\nfile = "{example.file}"\n'
            f"values = {list(_RANGES[example])}\nrebuild = {str(rebuild).lower()}\n"
            + example.tables(f'echo >> "{tally}"; make')
        )
        whole, search, printed = _followed(tree, seed)
        verdict = json.loads(printed)
        if verdict["trials"] != 50 or verdict["failures"]:
            raise SystemExit(f"{example.name}: not all 50 candidates ran: {printed}")
        counts = verdict["measurements"], verdict["confirmation_measurements"]
        return Cost(whole, search, len(tally.read_text()), *counts, verdict["verdict"])


def _followed(tree: Path, seed: int) -> tuple[float, float, str]:
    """The log has no times of day, so it is watched as it grows."""
    command = [TUNER, "tune", "space.toml", "--backend", "cpu", "--seed", str(seed), "--json"]
    start, search, seen = time.perf_counter(), 0.0, 0
    with (
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, cwd=tree, stdout=out, stderr=errors) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            logs = tree.glob("results/*/*/samples.jsonl")
            if (lines := sum(log.read_bytes().count(b'"search"') for log in logs)) > seen:
                search, seen = time.perf_counter() - start, lines
        whole = time.perf_counter() - start
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(errors.read())
        return whole, search, out.read()
