"""A profile's operators and pipes for a person, with what to type next."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from tuner.ascend.names import printable
from tuner.ascend.pipes import Core, busiest
from tuner.report.summary import columns, counted
from tuner.timings.importing.operators import Operator

_USUALLY_LISTED = 25
_MAX_PATHS = 3


def operators_text(
    operators: Sequence[Operator], paths: Sequence[Path], top: int | None
) -> list[str]:
    most = top or _USUALLY_LISTED
    header = ("operator", "share", "total us", "launches", "median us", "shapes", "blocks", "op")
    lines = columns([header, *map(_row, operators[:most])])
    if rest := operators[most:]:
        share = sum(each.share for each in rest)
        lines.append(f"  and {len(rest):,} more, with {share:.1%}; --top N lists more")
    if not any(each.shapes for each in operators):
        lines += ["", "Workloads need shapes: profile with --task-time=l1, or torch_npu's Level1."]
    return [*lines, "", "next:", *columns(_next_steps(operators, paths))]


def pipes_text(cores_by_file: Mapping[Path, Sequence[Core]]) -> list[str]:
    lines = []
    for file, cores in cores_by_file.items():
        rows = [
            (
                printable(core.block),
                printable(core.sub_block),
                "-" if core.time_us is None else f"{core.time_us:,.2f}",
                _busy(busiest([core])),
            )
            for core in cores
        ]
        lines.append(f"{file}: {counted(len(cores), 'core')}; busiest: {_busy(busiest(cores))}")
        lines += columns([("block", "core", "us", "busiest pipes"), *rows])
    return lines


def _busy(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{pipe} {share:.0%}" for pipe, share in [*shares.items()][:2]) or "-"


def _row(each: Operator) -> tuple[str, ...]:
    blocks = dict.fromkeys(map(str, each.blocks[:1] + each.blocks[-1:]))
    return (
        printable(each.operator),
        f"{each.share:.1%}",
        f"{each.total_us:,.2f}",
        f"{each.launches:,}",
        f"{each.median_us:,.2f}",
        str(each.shapes or "-"),
        " to ".join(blocks) or "-",
        each.op or "",
    )


def _next_steps(operators: Sequence[Operator], paths: Sequence[Path]) -> list[tuple[str, str]]:
    files = shlex.join(map(str, paths)) if len(paths) <= _MAX_PATHS else "FILE..."
    shaped = [each for each in operators if each.shapes]
    first = next((each for each in shaped if each.op), (shaped or operators)[0])
    flag, name = ("--op", first.op) if first.op and shaped else ("--kernel", first.operator)
    command = f"tuner import {files} {flag} {shlex.quote(printable(name))}"
    steps = [(command, "# its workloads, for a space")] if shaped else []
    constants = "" if flag == "--op" else " --set NAME=VALUE"
    return [*steps, (f"{command} --timings{constants}", "# its timings, for replay")]
