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
    from tuner.report.night import night_result_json, night_result_text
    from tuner.session.nightly import Nightly

    with ProgressBar():  # loading the spaces may compile many operators
        job = Nightly(options.spaces, settings_of(options), options.out, options.keep)
    options.begun = True
    left = {"summary": str(job.folder.summary), "report": str(job.folder.report)}
    status, bar = 0, ProgressBar()
    with closing(job.results(bar.show, started)) as results, bar:
        for result in results:
            bar.hide()
            if options.json:
                out.json(night_result_json(result) | left)
            else:
                out.text(night_result_text(result), "")
            if result.night.error:
                status = complain(TunerError(result.night.error))
    if not options.json:
        out.text(*(f"{name:<7}  {file}" for name, file in left.items()))
    return status
