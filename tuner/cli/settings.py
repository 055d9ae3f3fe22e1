"""The flags that say how to tune, which `tune` and `nightly` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import add_address, add_allow_modelled, add_results

if TYPE_CHECKING:
    from tuner.session.settings import Settings


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(begun=False)  # until there is something to resume
    add = parser.add_argument
    add("--apply", action="store_true", help="write each verdict back, and record it")
    add_allow_modelled(parser)
    add(
        "--resume",
        action="store_true",
        help="go on from each space's latest run, with those of its times that still hold",
    )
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
        help="first try what earlier runs found (default: in nightly, or if times are measured)",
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


def settings_of(options: argparse.Namespace) -> "Settings":
    from tuner.session.settings import Settings

    return Settings(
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
        resume=options.resume,
        apply=options.apply,
        allow_modelled=options.allow_modelled,
    )
