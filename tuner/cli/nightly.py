"""Tune every space inside one budget, and leave patches, a summary and a report."""

import argparse
import time
from contextlib import closing
from pathlib import Path

from tuner.cli.common import Output, add_settings, add_spaces, complain, settings_of
from tuner.errors import TunerError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_settings(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="a new or empty folder for what the night leaves "
        "(default: a new one under nightly/ in the results folder)",
    )
    parser.add_argument(
        "--keep",
        type=int,
        metavar="N",
        help="delete all but the latest N runs of each space, and N nights' folders; "
        "accepted records, their runs and the history stay (default: delete nothing)",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    started = time.monotonic()
    from tuner.cli.progress import ProgressBar
    from tuner.report.night import (
        MAX_IN_FULL,
        night_result_json,
        night_result_line,
        night_result_text,
        night_totals_text,
    )
    from tuner.session.nightly import Nightly

    with ProgressBar():
        job = Nightly(options.spaces, settings_of(options), options.out, options.keep)
    options.begun = True
    left = {"summary": str(job.folder.summary), "report": str(job.folder.report)}
    status, bar, many = 0, ProgressBar(), job.count > MAX_IN_FULL
    failed = 0
    with closing(job.results(bar.show, started)) as results, bar:
        bar.count("spaces", job.count, 0, 0)
        for done, result in enumerate(results, start=1):
            failed += bool(result.night.error)
            bar.count("spaces", job.count, done, failed)
            bar.hide()
            if options.json:
                out.json(night_result_json(result) | left)
            elif many:
                out.text(night_result_line(result))
            else:
                out.text(night_result_text(result), "")
            if result.night.error:
                status = complain(TunerError(result.night.error))
    if not options.json:
        totals = ["", night_totals_text(job.done), ""] if many else []
        out.text(*totals, *(f"{name:<7}  {file}" for name, file in left.items()))
    return status
