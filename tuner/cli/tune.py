"""Search each space, confirm the best candidate, and print a verdict."""

import argparse
import shlex
import time
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from tuner.cli.common import Output, add_settings, add_spaces, complain, settings_of

if TYPE_CHECKING:
    from tuner.session.batch import TuneResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_settings(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    started = time.monotonic()
    from tuner.cli.progress import ProgressBar
    from tuner.session.batch import tune_spaces

    settings = settings_of(options)
    status = 0
    bar = ProgressBar()
    begun = partial(setattr, options, "begun", True)
    with closing(tune_spaces(options.spaces, settings, bar.show, started, begun)) as results, bar:
        for result in results:
            bar.hide()
            (_print_json if options.json else _print_text)(result, out)
            if result.error:
                status = max(status, complain(result.error))
    return status


def _print_text(result: "TuneResult", out: Output) -> None:
    from tuner.report.summary import applied_text, verdict_text

    if verdict := result.verdict:
        out.text(verdict_text(verdict))
        if result.applied:
            out.text("\n" + applied_text(result.applied))
        elif result.withheld:
            out.text(f"\n  not applied: {result.withheld}")
        elif verdict.changes_constants and result.writable and not result.error:
            command = f"tuner apply --run {shlex.quote(str(verdict.run))}"
            if verdict.evidence == "modelled" and (result.in_cpp or verdict.test == "failed"):
                command += " --allow-modelled"
            if verdict.test == "failed":
                out.text(f"\n  to write it back all the same: {command} --allow-failed-test")
            else:
                out.text(f"\n  to write it back: {command}\n  for a patch, add --dry-run")
        out.text()


def _print_json(result: "TuneResult", out: Output) -> None:
    from tuner.report.fields import applied_json, verdict_json

    fields = verdict_json(result.verdict) if result.verdict else {"space": result.space}
    if result.applied:
        fields |= applied_json(result.applied)
    if result.withheld:
        fields["withheld"] = result.withheld
    if result.error:
        fields["error"] = str(result.error)
    out.json(fields | {"warnings": result.warnings})
