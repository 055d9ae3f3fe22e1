"""A large job on the model, with one Ray worker and with two. Ray's start counts."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.builds_trees import TUNER
from benchmarks.simulation import print_table
from tuner.plan.load import is_compiled

_WORKERS = (0, 1, 2)


def lay_out(folder: Path, copies: int) -> None:
    """So many copies of each shipped port's space. Compiling would blur the comparison."""
    subprocess.run([TUNER, "init", folder], check=True, capture_output=True)
    for space in [*folder.glob("search_spaces/*.toml")]:
        if is_compiled(folder / "ops" / space.stem):
            space.unlink()
            continue
        for number in range(1, copies):
            shutil.copy(space, space.with_stem(f"{number}_{space.stem}"))


def tune(copies: int, workers: int) -> tuple[float, list[tuple[str, object, int]]]:
    """The seconds, and each space's choice and trials."""
    with tempfile.TemporaryDirectory() as folder:
        lay_out(Path(folder), copies)
        command, start = [TUNER, "tune", "--json", f"--workers={workers}"], time.perf_counter()
        done = subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
    answers = map(json.loads, done.stdout.splitlines())
    return seconds, [(answer["space"], answer["chosen"], answer["trials"]) for answer in answers]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.workers", description=__doc__)
    parser.add_argument("--copies", type=int, default=3, help="of each shipped space")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rounds = [{n: tune(options.copies, n) for n in _WORKERS} for _ in range(options.rounds)]
    verdicts = rounds[0][0][1]
    if any(found != verdicts for runs in rounds for _, found in runs.values()):
        raise SystemExit("the verdicts differ between runs")
    print(f"{len(verdicts)} spaces, {sum(trials for *_, trials in verdicts):,} trials.\n")
    rows = []
    for count in _WORKERS:
        ratios = [runs[1][0] / runs[count][0] for runs in rounds]
        seconds = median(runs[count][0] for runs in rounds)
        spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        rows.append([str(count), f"{seconds:.0f}", spread])
    print_table(["`--workers`", "seconds", "speed against one worker"], rows)


if __name__ == "__main__":
    main()
