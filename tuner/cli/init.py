"""Lay out a workspace with the shipped ops and spaces.

A file that is there already stays as it is.
"""

import argparse
from pathlib import Path

from tuner.cli.common import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing")


def run(options: argparse.Namespace) -> int:
    from tuner.run.workspace import init

    written, kept = init(options.folder)
    if options.json:
        files = {"written": [*map(str, written)], "kept": [*map(str, kept)]}
        print_json({"workspace": str(options.folder), **files})
    else:
        note = f", and left {len(kept)} that were there already" if kept else ""
        print(f"Wrote {len(written)} files into {options.folder}{note}.")
        print("Next, in that folder: tuner tune --apply")
    return 0
