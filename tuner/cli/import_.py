"""Read profiler output as a list of operators, an op's workloads, or timings."""

import argparse
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import Output, add_field, add_set
from tuner.errors import InputError
from tuner.records import Fields

if TYPE_CHECKING:
    from tuner.ascend.launch import Launch
    from tuner.timings.importing.profile import Profile
    from tuner.timings.importing.target import KernelTarget, OpTarget

_FILLED_TOP = 32  # each workload costs every candidate a measurement
_WOULD_REPLACE = "it is a space, which --out would replace; give another file"
_CONSTANTS = re.compile(rb"(?m)^(\xef\xbb\xbf)?[ \t\[]*constants\s*[.=\]]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="an op_summary, kernel_details or OpBasicInfo table, or a profiler's folder",
    )
    add("--op", metavar="OP", help="print this op's or space's workloads, weighted by their time")
    add("--kernel", metavar="NAME", help="the operator to take (default: the op's)")
    add("--timings", action="store_true", help="print a table for `tune --replay` instead")
    add_set(
        parser,
        "with --timings, a constant's value in the profiled build (default: the current one)",
    )
    add(
        "--calls",
        type=_count,
        metavar="N",
        help="with --timings, how often each workload was called; a call's launches are summed",
    )
    add_field(parser)
    add("--soc", metavar="NAME", help="the SoC that was profiled")
    add("--top", type=_count, metavar="N", help="only the N that took the most time")
    add("--out", type=Path, metavar="FILE", help="a file, or an operator's space to fill")


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.timings.importing.profile import read_profile

    if options.set and not options.timings:
        raise InputError("--set gives the constants of timings, so it needs --timings")
    if options.calls and not options.timings:
        raise InputError("--calls sums launches into timings, so it needs --timings")
    listing = options.op is None and options.kernel is None and not options.timings
    if listing and (options.field or options.soc):
        raise InputError("--field and --soc need --op, --kernel or --timings")
    profile = read_profile(options.paths)
    if options.op and options.out and not options.timings and _is_space(options.out):
        return _fill(profile, options, out)
    if listing:
        noun = "operator"
        records, text = _listing(profile, options)
    else:
        noun = "timing" if options.timings else "workload"
        records, text = _workloads_or_timings(profile, options)

    if options.out is None:
        out.raw(_encoded("".join(f"{json.dumps(r)}\n" for r in records) if options.json else text))
        return 0
    from tuner.report.text import counted

    _write(options.out, _encoded(text), profile.files)
    if options.json:
        out.json({"file": str(options.out), f"{noun}s": len(records)})
    else:
        out.text(f"wrote {options.out}: {counted(len(records), noun)}")
    return 0


def _listing(profile: "Profile", options: argparse.Namespace) -> tuple[Sequence[Fields], str]:
    from tuner.timings.importing.operators import list_operators, operators_text, pipes_text

    operators = list_operators(profile.launches)
    if not (operators or profile.cores):
        raise InputError("the profile has no timed launch of a kernel")
    lines = pipes_text(profile.cores)
    lines += operators_text(operators, options.paths, options.top) if operators else []
    cores = [{"file": str(f), **asdict(c)} for f, own in profile.cores.items() for c in own]
    return [*cores, *map(asdict, operators[: options.top])], "\n".join([*lines, ""])


def _workloads_or_timings(
    profile: "Profile", options: argparse.Namespace
) -> tuple[Sequence[Fields], str]:
    from tuner.timings.importing.workloads import (
        sort_launches,
        timing_records,
        timings_csv,
        workload_records,
        workloads_toml,
    )

    target, launches = _target_and_launches(profile, options)
    constants = target.constants(dict(options.set)) if options.timings else {}
    workloads = sort_launches(
        launches, target, options.timings, options.top, profile.launches, options.calls
    )
    if options.timings:
        records = timing_records(workloads, constants, target.defaults, options.soc)
        return records, timings_csv(records)
    records = workload_records(workloads)
    return records, workloads_toml(records)


def _fill(profile: "Profile", options: argparse.Namespace, out: Output) -> int:
    from tuner.report.text import counted
    from tuner.timings.importing.filling import fill
    from tuner.timings.importing.workloads import sort_launches

    target, launches = _target_and_launches(profile, options, file := options.out)
    if not target.compiled:
        raise InputError(f"{file}: {_WOULD_REPLACE}")
    found = sort_launches(launches, target, False, options.top or _FILLED_TOP)
    profiled, held_out, kept = fill(file, target.compiled, found, options.soc)
    if options.json:
        out.json({"file": str(file), "workloads": profiled, "held_out": held_out, "kept": kept})
    else:
        out.text(
            f"filled {file}: {counted(profiled, 'workload')} from the profile, "
            f"{held_out} held out, {kept} kept as before"
        )
    return 0


def _target_and_launches(
    profile: "Profile", options: argparse.Namespace, filled: Path | None = None
) -> "tuple[KernelTarget | OpTarget, list[Launch]]":
    from tuner import socs
    from tuner.timings.importing.target import KernelTarget, OpTarget
    from tuner.timings.importing.workloads import own_launches

    if options.soc:
        socs.platform_of(options.soc)
    texts = dict(options.field)
    target = (
        OpTarget(options.op, texts, options.soc, filled) if options.op else KernelTarget(texts)
    )
    kernel = target.kernel if options.kernel is None else options.kernel
    if options.op and kernel is None:
        raise InputError(f"the op {options.op} has no KERNEL_NAME, so give --kernel NAME")
    return target, own_launches(profile.launches, kernel)


def _is_space(file: Path) -> bool:
    from tuner.io import limits
    from tuner.source import edit

    is_small = file.is_file() and file.stat().st_size <= limits.TOML_BYTES
    return is_small and bool(_CONSTANTS.search(edit.read(file)))


def _write(file: Path, data: bytes, read: Sequence[Path]) -> None:
    from tuner.io import files

    if file.is_file() and any(map(file.samefile, read)):
        raise InputError(f"{file}: it is the profile itself; give --out another file")
    if _is_space(file):
        raise InputError(f"{file}: {_WOULD_REPLACE}")
    files.put_out(file, data)


def _encoded(text: str) -> bytes:
    """TOML and replay tables are UTF-8, whatever the locale."""
    return text.encode(errors="backslashreplace")


def _count(text: str) -> int:
    try:
        count = int(text, 0)
    except ValueError:
        cause = f"{text!r} should be an integer, like 512 or 0x200"
        raise argparse.ArgumentTypeError(cause) from None
    if count < 1:
        raise argparse.ArgumentTypeError(f"{text!r} should be 1 or more")
    return count
