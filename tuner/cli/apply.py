"""Write the accepted constants into the source, or accept a run's verdict."""

import argparse
import logging
import sys
from pathlib import Path

from tuner.cli.common import add_spaces, print_json

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add = parser.add_argument
    add(
        "--run",
        dest="run_folder",
        type=Path,
        metavar="DIR",
        help="accept this run's verdict; refused if the values have changed since",
    )
    add("--dry-run", action="store_true", help="change nothing, and print a diff for `git apply`")
    add(
        "--results",
        type=Path,
        metavar="DIR",
        help="where the accepted records are (default: results, or the run's own)",
    )


def run(options: argparse.Namespace) -> int:
    from tuner.report.summary import applied_json, applied_text, left_behind_text
    from tuner.run.apply import apply

    for applied in apply(options.spaces, options.run_folder, options.results, options.dry_run):
        if options.json:
            diff = {"diff": applied.diff.decode(errors="replace")} if options.dry_run else {}
            print_json({"space": applied.space, **applied_json(applied), **diff})
        elif options.dry_run:
            sys.stdout.buffer.write(applied.diff)
            if applied.left_behind:
                _log.warning("%s: %s", applied.space, left_behind_text(applied))
        else:
            print(f"{applied.space}:\n{applied_text(applied)}")
    return 0
