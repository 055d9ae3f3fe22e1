"""Find the constants that are worth tuning in a library, and write a space for each operator."""

import argparse
import logging
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from tuner.cli.common import Output, add_include, add_workers

if TYPE_CHECKING:
    from tuner.session.discover.run import Discovered

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a library, a part of one, or an op")
    add(
        "--out",
        type=Path,
        default=Path("search_spaces"),
        metavar="DIR",
        help="the folder of the spaces (default: search_spaces)",
    )
    add_include(parser)
    add(
        "--soc",
        action="append",
        default=[],
        metavar="NAME",
        help="such as ascend910b2; repeat it for several (default: all of each operator's)",
    )
    add(
        "--profile",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a model's profile, whose launches become weighted workloads",
    )
    add("--no-rules", action="store_true", help="offer no [rule], so each constant has one value")
    add_workers(parser, "an operator")
    add("--address", metavar="HOST:PORT", help="spread the operators over this Ray cluster")


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.cli.progress import ProgressBar
    from tuner.errors import InputError
    from tuner.session.discover.examine import ExamineOptions
    from tuner.session.discover.run import Discover
    from tuner.store.discoveries import Status
    from tuner.timings.importing.profile import read_profile

    if options.address is not None and options.workers == 0:
        raise InputError("a cluster's work is done by workers, so workers cannot be 0")
    launches = read_profile(options.profile).launches if options.profile else ()
    socs = dict.fromkeys(soc.lower() for soc in options.soc)
    include = (tree.resolve() for tree in options.include)
    asked = ExamineOptions((*include,), (*socs,), (*launches,), rules=not options.no_rules)
    job = Discover(options.paths, options.out, asked)
    counts, bar = Counter[str](), ProgressBar()

    def progress(done: int, total: int) -> None:
        bar.count("operators", total, done, counts["failed"])

    with bar, closing(job.results(options.workers, options.address, progress)) as results:
        for result in results:
            counts[result.record.status] += 1
            bar.hide()
            for warning in result.warnings:
                _log.warning("%s", warning)
            if options.json:
                out.json(_fields(result))
            else:
                out.text(_line(result))
    if not options.json:
        out.text("", ", ".join(f"{counts[status]} {status}" for status in get_args(Status)))
        if counts["modelled"] or counts["device_only"]:
            where = "" if options.out == Path("search_spaces") else f" {options.out}/*.toml"
            out.text(f"The spaces are in {options.out}. To tune them: tuner nightly{where}")
            out.text("On NPUs, set TUNER_BUILD to the library's build, and add --backend npu")
    return int(counts["failed"] == counts.total())


def _fields(result: "Discovered") -> dict[str, object]:
    record = result.record
    return {
        "op": str(result.op),
        "status": record.status,
        "constants": record.constants,
        "space": result.space and str(result.space),
        "reason": record.reason,
        "left_alone": record.left_alone,
        "ruled_out": result.ruled_out,
        "warnings": result.warnings,
    }


def _line(result: "Discovered") -> str:
    record = result.record
    said = "; ".join(filter(None, [", ".join(record.constants), record.reason]))
    return f"{record.status:<12}  {record.name}: {said}"
