"""Read a profiler's own output as timings."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import prod
from statistics import median

from tuner import socs
from tuner.ascend import names
from tuner.ascend.launch import Launch, Tensor
from tuner.cost.terms import chip_of, family_of
from tuner.cost.timed import WIDTHS, Calls, ElementwiseKernel, Timed, work_of
from tuner.records import L2State
from tuner.timings.calibrating.described import Published
from tuner.timings.calibrating.planned import PlanTimes
from tuner.timings.importing.profile import LeftOut
from tuner.timings.importing.target import OpTarget
from tuner.timings.importing.workloads import sort_launches

_PROJECT = "profiles"

_log = logging.getLogger(__name__)


def add_op_launches(
    launches: Sequence[Launch],
    profile: Sequence[Launch],
    times: PlanTimes,
    soc: str,
    given: Mapping[str, str],
) -> None:
    """Add an op's launches, taken to be of a build with its current constants."""
    left_out = LeftOut()
    platform, target = socs.platform_of(soc), OpTarget(str(times.op.folder), given, soc)
    for workload in sort_launches(launches, target, timings=True, top=None, profile=profile):
        tiling = times.tiling({}, workload.fields, platform)
        for launch in workload.launches:
            if launch.blocks and launch.blocks != tiling.fields.get("block_dim", launch.blocks):
                cause = "its blocks are not those of the op's current constants"
                left_out.add(f"{cause}; give others to `tuner import --timings --set`", [launch])
            else:
                times.add(
                    tiling, soc, platform, _PROJECT, launch.duration_us, launch.place, launch.l2
                )
    left_out.warn()


def profiled_timings(
    launches: Sequence[Launch],
    ops: Iterable[PlanTimes],
    soc: str,
    given: Mapping[str, str],
    published: Published,
) -> list[Timed]:
    """Each op takes its own launches. Of the others, the element-wise ones are returned."""
    left_out, taken = LeftOut(), set[Launch]()
    for times in ops:
        with suppress(names.Ambiguous):
            if own := names.pick(times.op.kernel_key, launches):
                taken.update(own)
                add_op_launches(own, launches, times, soc, given)

    groups = defaultdict(list)
    for launch in left_out.timed([launch for launch in launches if launch not in taken]):
        calls = published.calls(operator := names.operator_of(launch))
        name = names.printable(operator)
        if calls is None:
            left_out.add(f"{name} is no op's KERNEL_NAME, and is not in published.toml", [launch])
        elif (described := _described(launch, calls)) is None:
            left_out.add(f"{name} needs the shapes and dtypes of its inputs and outputs", [launch])
        elif launch.throttled:
            left_out.add(launch.throttled, [launch])
        else:
            groups[operator, described, launch.l2].append(launch)
    left_out.warn()
    if groups and len(operators := {*map(names.operator_of, launches)}) > 1:
        _log.warning(
            "the profile has %d operators. If it is a model's trace, its kernels shared the chip "
            "and are fitted as if they had not; --op takes only one op's launches",
            len(operators),
        )
    return [_timed(*key, own, soc) for key, own in groups.items()]


def _described(launch: Launch, calls: Calls) -> ElementwiseKernel | None:
    inputs = [tensor for tensor in launch.inputs if tensor.dtype != "undefined"]
    tensors = [*inputs, *launch.outputs]
    if launch.core == "AI_CPU" or not (inputs and launch.outputs):
        return None
    if any(tensor.dtype not in WIDTHS or min(tensor.shape, default=1) < 1 for tensor in tensors):
        return None
    elements = max(prod(tensor.shape) for tensor in tensors)
    return ElementwiseKernel(
        elements=elements,
        dtype=str(max(inputs, key=_bytes).dtype),
        bytes=sum(map(_bytes, tensors)),
        written_bytes=sum(map(_bytes, launch.outputs)),
        calls=calls,
        blocks=launch.mix_blocks or launch.blocks,
        broadcast=any(1 < prod(tensor.shape) < elements for tensor in inputs),
    )


def _bytes(tensor: Tensor) -> int:
    return prod(tensor.shape) * WIDTHS[str(tensor.dtype)]


def _timed(
    operator: str, described: ElementwiseKernel, l2: L2State, launches: Sequence[Launch], soc: str
) -> Timed:
    platform = socs.platform_of(soc)
    chip = chip_of(platform)
    return Timed(
        work=work_of(described, int(chip.cores)),
        chip=chip,
        time_us=median(launch.duration_us for launch in launches),
        soc=soc,
        family=family_of(platform),
        project=_PROJECT,
        operator=operator,
        kernel=(_PROJECT, operator, described.broadcast),
        binary=described.dtype,
        size=described.elements,
        place=launches[0].place,
        l2=l2,
    )
