"""Search each space, confirm the best candidate, and print a verdict."""

import argparse
import shlex
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import (
    Output,
    add_address,
    add_allow_modelled,
    add_results,
    add_spaces,
    complain,
)

if TYPE_CHECKING:
    from tuner.run.spaces import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add = parser.add_argument
    add("--apply", action="store_true", help="write each verdict back, and record it")
    add_allow_modelled(parser)
    add(
        "--backend",
        metavar="NAME",
        help="model, replay, command, cpu or npu (default: the space's)",
    )
    add(
        "--replay",
        type=Path,
        metavar="FILE",
        help="take the times from this CSV, Kernel Tuner cache or T4 file",
    )
    add(
        "--soc",
        action="append",
        default=[],
        metavar="NAME",
        help="such as ascend910b2; repeat it for several (default: the space's)",
    )
    add(
        "--trials",
        type=int,
        metavar="N",
        help="the most candidates a space, the current one included "
        "(default: on the model, all of up to 20,000; otherwise 100)",
    )
    add("--measurements", type=int, metavar="N", help="the most measurements in a space's search")
    add("--time", type=float, metavar="SECONDS", help="for the whole command")
    add(
        "--pairs",
        type=int,
        default=200,
        metavar="N",
        help="the most pairs of runs for a finalist on a workload, if times are noisy "
        "(default: 200)",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the whole run (default: 0)")
    add(
        "--warm-start",
        action=argparse.BooleanOptionalAction,
        help="first try what earlier runs found (default: only where times are measured)",
    )
    add(
        "--sampler",
        default="auto",
        metavar="auto|gp|tpe|random|grid",
        help="auto is gp, a Gaussian process, for part of a space, and random for all of it",
    )
    add(
        "--workers",
        type=_workers,
        metavar="auto|0|N",
        help="Ray actors; 0 runs in this process, without Ray "
        "(default: auto, one a device or a core)",
    )
    add_address(parser)
    add_results(parser)


def _workers(text: str) -> int | None:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} should be auto, 0 or a number of workers")
    return None if text == "auto" else int(text)


def run(options: argparse.Namespace, out: Output) -> int:
    started = time.monotonic()
    from tuner.cli.progress import ProgressBar
    from tuner.run.settings import Settings
    from tuner.run.spaces import tune_spaces

    settings = Settings(
        backend=options.backend,
        replay=options.replay,
        socs=tuple(options.soc),
        trials=options.trials,
        measurements=options.measurements,
        time=options.time,
        pairs=options.pairs,
        seed=options.seed,
        warm_start=options.warm_start,
        sampler=options.sampler,
        workers=options.workers,
        address=options.address,
        results=options.results,
        apply=options.apply,
        allow_modelled=options.allow_modelled,
    )
    status = 0
    bar = ProgressBar()
    with closing(tune_spaces(options.spaces, settings, bar.show, started)) as outcomes, bar:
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
        elif verdict.verdict == "improved" and outcome.writable and not outcome.error:
            command = f"tuner apply --run {shlex.quote(str(verdict.run))}"
            if verdict.test == "failed":
                out.text(f"\n  to write it back all the same: {command} --allow-failed-test")
            else:
                out.text(f"\n  to write it back: {command}\n  for a patch, add --dry-run")
        out.text()


def _print_json(outcome: "Outcome", out: Output) -> None:
    from tuner.report.summary import applied_json, verdict_json

    fields = verdict_json(outcome.verdict) if outcome.verdict else {"space": outcome.space}
    if outcome.applied:
        fields |= applied_json(outcome.applied)
    if outcome.error:
        fields["error"] = str(outcome.error)
    out.json(fields)
