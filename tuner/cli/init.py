"""Lay out a workspace with the shipped ops and spaces.

A file that is there already stays as it is.
"""

import argparse
from pathlib import Path

from tuner.cli.common import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing")


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.workspace import init

    written, kept = init(options.folder)
    if options.json:
        files = {"written": [*map(str, written)], "kept": [*map(str, kept)]}
        out.json({"workspace": str(options.folder), **files})
    else:
        note = f", and left {len(kept)} that were there already" if kept else ""
        out.text(f"Wrote {len(written)} files into {options.folder}{note}.")
        out.text("Next, in that folder: tuner tune --apply")
    return 0
