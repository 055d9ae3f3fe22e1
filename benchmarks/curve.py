"""Draw a measured curve: the manual's transpose, tuned on this host over a range of sizes."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.builds_trees import TRANSPOSE, TUNER, output_of

# A matrix that fits the first cache gains nothing from tiles, and the guard would keep kBlock.
_SIZES = [256, 384, 512, 768, 1024, 1536, 2048]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=_SIZES, metavar="N")
    parser.add_argument("--out", type=Path, default=Path("results/plots/transpose.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        tree = TRANSPOSE._replace(sizes=tuple(options.sizes)).drafted(Path(name, "tree"))
        print(output_of(tree, TUNER, "tune", "transpose.toml", "--backend=cpu"))
        print(output_of(tree, TUNER, "plot", "--kind=curve", f"--out={options.out.resolve()}"))


if __name__ == "__main__":
    main()
