"""Search each space, confirm the best candidate, and print a verdict."""

import argparse
import shlex
import time
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from tuner.cli.common import Output, add_spaces, complain
from tuner.cli.settings import add_settings, settings_of

if TYPE_CHECKING:
    from tuner.run.spaces import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_settings(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    started = time.monotonic()
    from tuner.cli.progress import ProgressBar
    from tuner.run.spaces import tune_spaces

    settings = settings_of(options)
    status = 0
    bar = ProgressBar()
    begun = partial(setattr, options, "begun", True)
    with closing(tune_spaces(options.spaces, settings, bar.show, started, begun)) as outcomes, bar:
        for outcome in outcomes:
            bar.hide()
            (_print_json if options.json else _print_text)(outcome, out)
            if outcome.error:
                status = max(status, complain(outcome.error))
    return status


def _print_text(outcome: "Outcome", out: Output) -> None:
    from tuner.report.summary import applied_text, verdict_text

    if verdict := outcome.verdict:
        out.text(verdict_text(verdict))
        if outcome.applied:
            out.text("\n" + applied_text(outcome.applied))
        elif outcome.withheld:
            out.text(f"\n  not applied: {outcome.withheld}")
        elif verdict.verdict == "improved" and outcome.writable and not outcome.error:
            command = f"tuner apply --run {shlex.quote(str(verdict.run))}"
            if verdict.test == "failed":
                out.text(f"\n  to write it back all the same: {command} --allow-failed-test")
            else:
                out.text(f"\n  to write it back: {command}\n  for a patch, add --dry-run")
        out.text()


def _print_json(outcome: "Outcome", out: Output) -> None:
    from tuner.report.fields import applied_json, verdict_json

    fields = verdict_json(outcome.verdict) if outcome.verdict else {"space": outcome.space}
    if outcome.applied:
        fields |= applied_json(outcome.applied)
    if outcome.withheld:
        fields["withheld"] = outcome.withheld
    if outcome.error:
        fields["error"] = str(outcome.error)
    out.json(fields)
