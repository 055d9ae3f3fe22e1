"""Sort one operator's launches into workloads."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tuner.ascend import names
from tuner.ascend.launch import Launch
from tuner.errors import InputError, unknown
from tuner.plan.planner import Refusal
from tuner.records import Fields
from tuner.timings.importing.left_out import LeftOut, spent_us
from tuner.timings.importing.target import KernelTarget, OpTarget

_NO_SHAPES = (
    "no shapes were recorded; profile with --task-time=l1 or torch_npu's Level1, "
    "or give the workload with --field NAME=VALUE"
)


@dataclass(frozen=True)
class Imported:
    """A workload, and its launches in order."""

    fields: Fields
    launches: Sequence[Launch]

    @cached_property
    def total_us(self) -> float:
        return spent_us(self.launches)


def own_launches(launches: Sequence[Launch], kernel: str | None) -> list[Launch]:
    """With no name, there must be only one operator to take."""
    kernels = [each for each in launches if not each.communication]
    operators = dict.fromkeys(map(names.operator_of, kernels))
    if not kernels:
        raise InputError("the profile has no launch of a kernel")
    if kernel is None:
        if len(operators) > 1:
            raise InputError(f"pick an operator with --kernel NAME: {names.listed(operators)}")
        return kernels
    try:
        own = names.pick(kernel, kernels)
    except names.Ambiguous as error:
        raise InputError(f"{error}; pick one with --kernel NAME") from None
    if not own:
        cause = unknown("kernel", kernel, map(names.printable, operators))
        raise InputError(f"the profile has no such launch: {cause}")
    return own


def sort_launches(
    launches: Sequence[Launch], target: KernelTarget | OpTarget, timings: bool, top: int | None
) -> list[Imported]:
    """The workloads, by falling time. Warns of every launch that is in none of them."""
    left_out = LeftOut()
    launches = left_out.timed(launches)
    # One nameless workload is of use to replay, as long as no other has to be told from it.
    bare = timings and isinstance(target, KernelTarget) and not any(e.inputs for e in launches)
    known: dict[Hashable, tuple[tuple[str, Hashable], ...] | str] = {}
    groups = defaultdict(list)
    for each in launches:
        key = (each.name, each.core, each.inputs, each.outputs, each.unreadable)
        if key not in known:
            known[key] = _fields_or_cause(each, target, bare)
        if isinstance(fields := known[key], str):
            left_out.add(fields, [each])
        elif timings and each.throttled:
            left_out.add(each.throttled, [each])
        else:
            groups[fields].append(each)

    found = sorted((Imported(dict(f), g) for f, g in groups.items()), key=lambda w: -w.total_us)
    for workload in found[top or len(found) :]:
        left_out.add(f"not in the top {top}", workload.launches)
    found = [_warm(each, left_out) if timings else each for each in found[:top]]
    if not found:
        raise InputError(f"no launch can be used: left out {'; '.join(left_out.lines())}")
    left_out.warn()
    return found


def _fields_or_cause(
    launch: Launch, target: KernelTarget | OpTarget, bare: bool
) -> tuple[tuple[str, Hashable], ...] | str:
    if launch.unreadable:
        return launch.unreadable
    if not (launch.inputs or target.given or bare):
        return _NO_SHAPES
    try:
        return tuple(target.fields_of(launch).items())
    except Refusal as refusal:
        return f"the op refuses it: {refusal}"


def _warm(workload: Imported, left_out: LeftOut) -> Imported:
    by_device = defaultdict(list)
    for each in workload.launches:
        by_device[each.device].append(each)
    cold = [group.pop(0) for group in by_device.values() if len(group) > 1]
    left_out.add("a workload's first launch on a device is cold", cold)
    return Imported(workload.fields, [each for group in by_device.values() for each in group])
