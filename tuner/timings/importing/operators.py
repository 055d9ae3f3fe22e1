"""List a profile's operators by the time spent in them, and its pipes, with what to type next."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tuner.ascend import names
from tuner.ascend.launch import Launch, distinct
from tuner.ascend.names import printable
from tuner.ascend.pipes import Core, busiest
from tuner.errors import TunerError
from tuner.plan.load import load_planner
from tuner.report.text import columns, counted
from tuner.space.workspace import OPS
from tuner.timings.importing.profile import LeftOut, spent_us

_log = logging.getLogger(__name__)

_USUALLY_LISTED = 25
_MAX_PATHS = 3


@dataclass(frozen=True)
class Operator:
    """Its fields are those of `import --json`."""

    operator: str
    op: str | None  # the workspace's op for it
    launches: int
    total_us: float
    share: float
    first_us: float
    min_us: float
    median_us: float
    max_us: float
    shapes: int  # how many distinct inputs
    names: tuple[str, ...]
    blocks: tuple[int, ...]
    mix_blocks: tuple[int, ...]
    devices: tuple[int, ...]
    throttled: str | None


def list_operators(launches: Sequence[Launch]) -> list[Operator]:
    left_out = LeftOut()
    left_out.add(
        "communication is no kernel", [launch for launch in launches if launch.communication]
    )
    kernels = left_out.timed([launch for launch in launches if not launch.communication])
    left_out.warn()
    groups = defaultdict(list)
    for launch in kernels:
        groups[names.operator_of(launch)].append(launch)
    total = sum(launch.duration_us for launch in kernels)
    ops = _ops_for([group[0] for group in groups.values()])
    operators = [_summed(name, ops.get(name), group, total) for name, group in groups.items()]
    for slow in filter(lambda operator: operator.throttled, operators):
        _log.warning("%s was throttled: %s", names.printable(slow.operator), slow.throttled)
    return sorted(operators, key=lambda operator: -operator.total_us)


def operators_text(
    operators: Sequence[Operator], paths: Sequence[Path], top: int | None
) -> list[str]:
    most = top or _USUALLY_LISTED
    header = ("operator", "share", "total us", "launches", "median us", "shapes", "blocks", "op")
    lines = columns([header, *map(_row, operators[:most])])
    if rest := operators[most:]:
        share = sum(operator.share for operator in rest)
        lines.append(f"  and {len(rest):,} more, with {share:.1%}; --top N lists more")
    if not any(operator.shapes for operator in operators):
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


def _summed(name: str, op: str | None, group: Sequence[Launch], total: float) -> Operator:
    times = [launch.duration_us for launch in group]
    return Operator(
        operator=name,
        op=op,
        launches=len(group),
        total_us=spent_us(group),
        share=sum(times) / total,
        first_us=times[0],
        min_us=min(times),
        median_us=round(median(times), 6),
        max_us=max(times),
        shapes=len({launch.inputs for launch in group if launch.inputs}),
        names=tuple(dict.fromkeys(launch.name for launch in group)),
        blocks=distinct(launch.blocks for launch in group),
        mix_blocks=distinct(launch.mix_blocks for launch in group),
        devices=distinct(launch.device for launch in group),
        throttled=next((launch.throttled for launch in group if launch.throttled), None),
    )


def _ops_for(launches: Sequence[Launch]) -> Mapping[str, str]:
    """It only gives a hint, so an op that does not load is passed over."""
    ops: dict[str, str] = {}
    for file in sorted(OPS.glob("*/kernel.py")):
        with suppress(TunerError, names.Ambiguous):
            kernel = load_planner(file.parent).kernel_name
            for launch in names.pick(kernel or "", launches):
                ops.setdefault(names.operator_of(launch), file.parent.name)
    return ops


def _busy(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{pipe} {share:.0%}" for pipe, share in [*shares.items()][:2]) or "-"


def _row(operator: Operator) -> tuple[str, ...]:
    blocks = dict.fromkeys(map(str, operator.blocks[:1] + operator.blocks[-1:]))
    return (
        printable(operator.operator),
        f"{operator.share:.1%}",
        f"{operator.total_us:,.2f}",
        f"{operator.launches:,}",
        f"{operator.median_us:,.2f}",
        str(operator.shapes or "-"),
        " to ".join(blocks) or "-",
        operator.op or "",
    )


def _next_steps(operators: Sequence[Operator], paths: Sequence[Path]) -> list[tuple[str, str]]:
    files = shlex.join(map(str, paths)) if len(paths) <= _MAX_PATHS else "FILE..."
    shaped = [operator for operator in operators if operator.shapes]
    first = next((operator for operator in shaped if operator.op), (shaped or operators)[0])
    flag, name = ("--op", first.op) if first.op and shaped else ("--kernel", first.operator)
    command = f"tuner import {files} {flag} {shlex.quote(printable(name))}"
    steps = [(command, "# its workloads, for a space")] if shaped else []
    constants = "" if flag == "--op" else " --set NAME=VALUE"
    return [*steps, (f"{command} --timings{constants}", "# its timings, for replay")]
