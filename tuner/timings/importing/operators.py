"""List a profile's operators by the time spent in them."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from tuner.ascend import names
from tuner.ascend.launch import Launch, distinct
from tuner.errors import TunerError
from tuner.plan.python import load_planner
from tuner.space.workspace import OPS
from tuner.timings.importing.left_out import LeftOut, spent_us

_log = logging.getLogger(__name__)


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
    left_out.add("communication is no kernel", [each for each in launches if each.communication])
    kernels = left_out.timed([each for each in launches if not each.communication])
    left_out.warn()
    groups = defaultdict(list)
    for each in kernels:
        groups[names.operator_of(each)].append(each)
    total = sum(each.duration_us for each in kernels)
    ops = _ops_for([group[0] for group in groups.values()])
    operators = [_summed(name, ops.get(name), group, total) for name, group in groups.items()]
    for slow in filter(lambda operator: operator.throttled, operators):
        _log.warning("%s was throttled: %s", names.printable(slow.operator), slow.throttled)
    return sorted(operators, key=lambda each: -each.total_us)


def _summed(name: str, op: str | None, group: Sequence[Launch], total: float) -> Operator:
    times = [each.duration_us for each in group]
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
        shapes=len({each.inputs for each in group if each.inputs}),
        names=tuple(dict.fromkeys(each.name for each in group)),
        blocks=distinct(each.blocks for each in group),
        mix_blocks=distinct(each.mix_blocks for each in group),
        devices=distinct(each.device for each in group),
        throttled=next((each.throttled for each in group if each.throttled), None),
    )


def _ops_for(launches: Sequence[Launch]) -> Mapping[str, str]:
    """It only gives a hint, so an op that does not load is passed over."""
    ops: dict[str, str] = {}
    for file in sorted(OPS.glob("*/kernel.py")):
        with suppress(TunerError, names.Ambiguous):
            kernel = load_planner(file.parent).kernel_name
            for each in names.pick(kernel or "", launches):
                ops.setdefault(names.operator_of(each), file.parent.name)
    return ops
