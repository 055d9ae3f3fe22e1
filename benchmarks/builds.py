"""What the command and cpu back ends find and cost, on real builds and real processes."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import builds_gain, builds_layout, builds_noise, builds_once
from benchmarks.builds_trees import TUNER, output_of


def sharder() -> None:
    with tempfile.TemporaryDirectory() as name:
        output_of(Path(name), TUNER, "init", ".")
        print(output_of(Path(name), TUNER, "tune", "embedding_shard", "--backend", "cpu"))


PARTS: dict[str, Callable[[], None]] = {
    "transpose": builds_gain.report,
    "sort": builds_layout.report,
    "rebuild": builds_once.report,
    "luck": builds_noise.report_luck,
    "plan": builds_noise.report_plans,
    "sharder": sharder,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parts = parser.parse_args().parts or PARTS
    if unknown := [each for each in parts if each not in PARTS]:
        parser.error(f"no such part: {', '.join(unknown)}")
    for part in parts:
        start = time.perf_counter()
        PARTS[part]()
        print(f"`{part}` took {time.perf_counter() - start:.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()
