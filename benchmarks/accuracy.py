"""The cost model's error on timings that its fit did not see. `make calibrate` ships the fits."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.builds_trees import TUNER, output_of
from benchmarks.simulation import shared

_ROOT = Path(__file__).parents[1]


def npu(out: Path) -> str:
    return output_of(_ROOT, TUNER, "calibrate", str(shared("timings")), f"--out={out}")


def cpu(out: Path, runs: int) -> str:
    """One project is timed on this host, and the other was recorded on another."""
    recorded = str(shared("replay/embedding_shard_cpu.csv"))
    with tempfile.TemporaryDirectory() as results:
        for seed in range(1, runs + 1):
            flags = "--sampler=grid", "--pairs=12", f"--seed={seed}", f"--results={results}"
            output_of(_ROOT, TUNER, "tune", "calibrations/sharder.toml", *flags)
        flags = "--soc=host-2", "--field", "env_core_number=2", f"--out={out}"
        return output_of(_ROOT, TUNER, "calibrate", f"{results}/sharder", recorded, *flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["npu", "cpu"], help="default: both")
    parser.add_argument("--runs", type=int, default=7, help="of the sharder, on this host")
    parser.add_argument(
        "--out", type=Path, default=_ROOT / "results/plots", help="for the fits and their plots"
    )
    options = parser.parse_args()
    if options.only != "cpu":
        print(npu(options.out.resolve()), flush=True)
    if options.only != "npu":
        print(cpu(options.out.resolve(), options.runs))


if __name__ == "__main__":
    main()
