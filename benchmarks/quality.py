"""How well and how cheaply the search finds constants, and how far its verdict can be trusted."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks import coverage, luck, recorded, savings, verdicts

PARTS = [
    "recorded",
    "generated",
    "savings",
    "verdicts",
    "luck",
    "slow-runs",
    "slight",
    "coverage",
    "choice",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--seeds", type=int, default=10, help="the runs are a multiple of this")
    parser.add_argument("--out", type=Path, default=Path("results/plots/search.png"))
    options = parser.parse_args()
    parts = options.only or PARTS

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    if "recorded" in parts:
        recorded.report(options.seeds, left)
    if "generated" in parts:
        recorded.report_generated(options.seeds)
    if "savings" in parts:
        savings.report(4 * options.seeds, right)
    if "verdicts" in parts:
        verdicts.report(10 * options.seeds)
    if "luck" in parts:
        luck.report_builds(20 * options.seeds)
    if "slow-runs" in parts:
        luck.report_slow_runs(20 * options.seeds)
    if "slight" in parts:
        luck.report_slight_gains(5 * options.seeds)
    if "coverage" in parts:
        coverage.report(200 * options.seeds)
    if "choice" in parts:
        recorded.report_choice()
    if left.lines and right.lines:
        for axes in (left, right):
            axes.legend()
            axes.grid(alpha=0.25)
        options.out.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(options.out, dpi=100)
        print(f"Best so far against measurements: {options.out}")


if __name__ == "__main__":
    main()
