"""Write the accepted constants into the source, or accept a run's verdict."""

import argparse
import logging
from pathlib import Path

from tuner.cli.common import Output, add_allow_modelled, add_spaces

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
    add_allow_modelled(parser)
    add(
        "--allow-failed-test",
        action="store_true",
        help="with --run, accept a winner on which the space's test failed",
    )
    add("--dry-run", action="store_true", help="change nothing, and print a diff for `git apply`")
    add(
        "--results",
        type=Path,
        metavar="DIR",
        help="where the accepted records are (default: results, or the run's own)",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.report.fields import applied_json
    from tuner.report.summary import applied_text, left_behind_text
    from tuner.writeback.apply import apply

    flags = options.dry_run, options.allow_modelled, options.allow_failed_test
    for applied in apply(options.spaces, options.run_folder, options.results, *flags):
        if options.json:
            diff = {"diff": applied.diff.decode(errors="replace")} if options.dry_run else {}
            out.json({"space": applied.space, **applied_json(applied), **diff})
        elif options.dry_run:
            out.raw(applied.diff)
            if applied.left_behind:
                _log.warning("%s: %s", applied.space, left_behind_text(applied))
        else:
            out.text(f"{applied.space}:\n{applied_text(applied)}")
    return 0
