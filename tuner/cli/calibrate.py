"""Fit the cost model to timings, and report its error on those that the fit did not see.

It writes a calibration into the workspace, which `tune` and `plan --cost` then use.
"""

import argparse
from pathlib import Path
from typing import get_args

from tuner.cli.common import Output, add_field, add_results
from tuner.errors import InputError
from tuner.records import L2State


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        default=[],
        type=Path,
        metavar="PATH",
        help="a table of timings, a run's folder, a profiler's output, or a folder of them "
        "(default: every stored run on the npu or cpu back end)",
    )
    add(
        "--soc",
        metavar="NAME",
        help="the SoC to calibrate, and that of timings which name none "
        "(default: the timings' one SoC, or else each of their families)",
    )
    add("--op", metavar="OP", help="whose timings a table holds (default: found by its columns)")
    add(
        "--l2",
        choices=get_args(L2State),
        help="fit only the timings with the L2 cache in this state, and those that do not tell",
    )
    add_field(parser)
    add(
        "--out",
        type=Path,
        default=Path("calibrations"),
        metavar="DIR",
        help="where to write; `tune` reads only the default, calibrations",
    )
    add_results(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.report.accuracy import outcome_json, outcome_text
    from tuner.timings.calibrating.job import calibrate
    from tuner.timings.calibrating.planned import runs_on_devices

    if not (paths := options.paths or runs_on_devices(options.results)):
        raise InputError(
            f"{options.results}: it holds no run on the npu or cpu back end; "
            "name a table of timings, a run's folder or a profile"
        )
    outcome = calibrate(
        paths, options.soc, options.op, dict(options.field), options.out, options.l2
    )
    if options.json:
        out.json(outcome_json(outcome))
    else:
        out.text(outcome_text(outcome))
    return 0
