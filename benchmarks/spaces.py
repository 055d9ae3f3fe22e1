"""Tune and apply 50 small spaces and 500, and compare wall time and peak memory.

It imports nothing of `tuner`: a child's peak starts from its parent's size.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

_OP = Path(__file__).parents[1] / "tests" / "data" / "table_op"
_COMMANDS = (["tune", "--apply"], ["nightly", "--apply"], ["check"])


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def lay_out(count: int) -> None:
    """Each has an op of its own and a gain, so each writes a source and a record."""
    Path("search_spaces").mkdir()
    for number in range(count):
        shutil.copytree(_OP, f"ops/op{number}")
        workloads = ", ".join(f"{{ costs = [{n + 9}, {n + 5}, {n + 7}, 99] }}" for n in range(4))
        Path(f"search_spaces/op{number}.toml").write_text(
            f'op = "../ops/op{number}"\nsoc = "host-1"\nworkloads = [{workloads}]\n'
            "constants.CHOICE = { low = 0, high = 3 }\n"
        )


def run(arguments: list[str], count: int) -> Cost:
    flags = ["--json", *(["--workers=0"] if "--apply" in arguments else [])]
    command, start = [sys.executable, "-m", "tuner", *arguments, *flags], time.perf_counter()
    with Path("out.json").open("w") as out:
        process = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    answers = map(json.loads, Path("out.json").read_text().splitlines())
    if (
        process.returncode
        or sum(bool(a.get("changes") or a.get("passed")) for a in answers) != count
    ):
        raise SystemExit(f"{' '.join(command)} did not serve every space")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


def cost(arguments: list[str], count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lay_out(count)
        if "--apply" not in arguments:
            run(_COMMANDS[0], count)
        return run(arguments, count)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spaces", description=__doc__)
    parser.add_argument("--spaces", type=int, default=50, help="and ten times as many")
    count = parser.parse_args().spaces
    print(f"| command | seconds for {count}, {10 * count} | ratio | peak MB | ratio |")
    print("| --- " * 5 + "|")
    for arguments in _COMMANDS:
        pairs = zip(cost(arguments, count), cost(arguments, 10 * count), strict=True)
        cells = (f"{few:.1f}, {many:.1f} | {many / few:.1f}" for few, many in pairs)
        print(f"| `{' '.join(arguments)}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
